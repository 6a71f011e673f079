#pragma once

#include <memory>

#include "codec/writer.hpp"

namespace pixfuse::detail::io::tiff {

std::unique_ptr<Writer> open_writer(const Destination& destination);

}  // namespace pixfuse::detail::io::tiff
