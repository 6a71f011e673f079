// Linked into the programs with a window under AddressSanitizer. Mesa's globals hold memory, which
// would count as leaked once closing the window had unloaded its driver.

extern "C" [[gnu::visibility("default")]] int dlclose(void* /*library*/) {
  return 0;
}
