#pragma once

#include <pixfuse/arguments.hpp>
#include <pixfuse/catalog.hpp>
#include <pixfuse/device.hpp>
#include <pixfuse/error.hpp>
#include <pixfuse/format.hpp>
#include <pixfuse/image.hpp>
#include <pixfuse/io.hpp>
#include <pixfuse/map.hpp>
#include <pixfuse/metadata.hpp>
#include <pixfuse/number.hpp>
#include <pixfuse/ops.hpp>
#include <pixfuse/pipeline.hpp>
#include <pixfuse/run_file.hpp>
#include <pixfuse/system.hpp>
#include <pixfuse/video.hpp>
#include <pixfuse/view.hpp>
