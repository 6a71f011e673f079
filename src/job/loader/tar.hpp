#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/file/input.hpp"

namespace pixfuse::detail::io {

/// A regular file within a tar archive.
struct TarMember {
  std::string name;
  std::uint64_t offset;
  std::uint64_t size_bytes;  ///< It may pass the end of an archive that is cut short.
};

/// Calls `visit` for each regular file of a ustar, pax or GNU archive, reading only the headers.
/// Throws at the first header that is damaged or missing.
void for_each_tar_member(Input& archive, const std::function<void(TarMember)>& visit);

}  // namespace pixfuse::detail::io
