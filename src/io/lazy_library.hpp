#pragma once

// libtiff, libwebp and Little CMS bring nine shared libraries, which take as long to load as the
// rest of start-up does. So each is opened when one of its functions is first called.

namespace pixfuse::detail::io {

/// Throws if the library or the function is missing.
void* find_in_library(const char* file_name, const char* function);

}  // namespace pixfuse::detail::io

/// A pointer to a function, as in PIXFUSE_LAZY(tiff, TIFFClose). The build names each library.
#ifdef PIXFUSE_LINK_CODECS
#define PIXFUSE_LAZY(library, function) (&(function))
#else
#define PIXFUSE_LAZY(library, function)                                              \
  [] {                                                                               \
    static const auto lazy_##function = reinterpret_cast<decltype(&(function))>(     \
        pixfuse::detail::io::find_in_library(PIXFUSE_LIBRARY_##library, #function)); \
    return lazy_##function;                                                          \
  }()
#endif
