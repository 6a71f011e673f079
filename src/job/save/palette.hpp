#pragma once

#include <optional>

#include <pixfuse/image.hpp>

#include "codec/source_file.hpp"

namespace pixfuse::detail::io {

/// The picture as gray8 indices into its file's palette, which may be labels. Nothing if it has a
/// colour that the palette lacks. Throws if it has one that two indices stood for, since they can't
/// be told apart.
std::optional<Image> indices_into(const PaletteCoding& palette, const View& picture);

}  // namespace pixfuse::detail::io
