// A library that uses pixfuse, for a test to load and unload.

#include <pixfuse/pixfuse.hpp>

/// Returns the first sample of a large black picture, inverted by several threads.
extern "C" __attribute__((visibility("default"))) int use_threads() {
  const pixfuse::Image black(1024, 1024, pixfuse::gray8);
  return *static_cast<const unsigned char*>(pixfuse::invert()(black, {.threads = 4}).data());
}
