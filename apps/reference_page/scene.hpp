#pragma once

#include <pixfuse/image.hpp>

/// A 160x100 rgb8 landscape with something for each kind of step: ramps, many hues, hard edges,
/// thin lines, and light and dark specks.
pixfuse::Image draw_scene();
