#pragma once

// libtiff, libwebp and Little CMS bring nine shared libraries, which take as long to load as the
// rest of start-up does. So each is opened when one of its functions is first called.

#include <cerrno>
#include <new>

namespace pixfuse::detail::io {

/// Throws if the library or the function is missing.
void* find_in_library(const char* file_name, const char* function);

template <class Function>
Function* with_errno_cleared(Function* function) {
  errno = 0;
  return function;
}

/// For when the latest call has failed. These libraries often report a lack of memory as they do a
/// damaged file, but malloc leaves its mark.
inline void throw_if_it_lacked_memory() {
  if (errno == ENOMEM) throw std::bad_alloc();
}

/// For a call that can be repeated, and that may lack memory and not say so. The mark is also left
/// by a malloc that succeeds in its second way, so it counts only if it comes again.
template <class Call>
auto with_enough_memory(const Call& call) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    auto result = call();
    if (errno != ENOMEM) return result;
  }
  throw std::bad_alloc();
}

}  // namespace pixfuse::detail::io

/// A pointer to a function, as in PIXFUSE_LAZY(tiff, TIFFClose). The build names each library.
/// It clears errno.
#ifdef PIXFUSE_LINK_CODECS
#define PIXFUSE_LAZY(library, function) pixfuse::detail::io::with_errno_cleared(&(function))
#else
#define PIXFUSE_LAZY(library, function)                                              \
  [] {                                                                               \
    static const auto lazy_##function = reinterpret_cast<decltype(&(function))>(     \
        pixfuse::detail::io::find_in_library(PIXFUSE_LIBRARY_##library, #function)); \
    return pixfuse::detail::io::with_errno_cleared(lazy_##function);                 \
  }()
#endif
