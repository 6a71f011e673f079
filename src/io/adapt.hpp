#pragma once

#include "io/codec.hpp"

namespace pixfuse::detail::io {

/// A checked view as a packed host image in the format that the codec stores. Warns of each thing
/// that is lost.
Image adapt(const View& picture, const Codec& codec, const WarningHandler& warn);

}  // namespace pixfuse::detail::io
