#include "codec/jpeg/nvjpeg_api.hpp"

#include "backend/cuda/runtime/compiler/toolkit_files.hpp"
#include "backend/cuda/runtime/driver.hpp"
#include "base/fail.hpp"
#include "base/shared_library.hpp"

namespace pixfuse::detail::cuda::nvjpeg {
namespace {

Functions open_nvjpeg() {
  const int major = driver().version / 1000;
  for (const std::filesystem::path& path : nvjpeg_candidates(major)) {
    const std::optional<SharedLibrary> library = SharedLibrary::open(path);
    if (!library) continue;
    Functions found;
    bool is_whole = true;
#define PIXFUSE_BIND(name, parameters) is_whole = library->bind(#name, found.name) && is_whole;
    PIXFUSE_NVJPEG_FUNCTIONS(PIXFUSE_BIND)
#undef PIXFUSE_BIND
    library->bind("nvjpegGetHardwareDecoderInfo", found.nvjpegGetHardwareDecoderInfo);
    if (is_whole) return found;
  }
  fail(ErrorCode::device_unavailable,
       "nvJPEG wasn't found; install version {}.x or an older one from 11.4, which comes with the "
       "CUDA toolkit, or set PIXFUSE_NVJPEG to the path of its library",
       major);
}

}  // namespace

const Functions& functions() {
  static const Functions table = open_nvjpeg();
  return table;
}

}  // namespace pixfuse::detail::cuda::nvjpeg
