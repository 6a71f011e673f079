#include "codec/lazy_library.hpp"

#include "base/fail.hpp"
#include "base/shared_library.hpp"

namespace pixfuse::detail::io {

void* find_in_library(const char* file_name, const char* function) {
  errno = 0;
  const std::optional<SharedLibrary> library = SharedLibrary::open(file_name);
  void (*found)() = nullptr;
  if (!library || !library->bind(function, found)) {
    throw_if_it_lacked_memory();
    fail(ErrorCode::unsupported_format, "this file needs {}, which {}; install its package",
         file_name, library ? "is too old" : "can't be loaded");
  }
  return reinterpret_cast<void*>(found);
}

}  // namespace pixfuse::detail::io
