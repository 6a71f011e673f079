/* Loads the library that its argument names, runs it on several threads, and unloads it, many more
 * times than a process has thread-local slots. It then ends as any program does. */

#include <stdio.h>

#include <pixfuse/pixfuse.h>

#if defined(_WIN32)
#include <windows.h>
#define OPEN(path) LoadLibraryA(path)
#define FIND(library, name) GetProcAddress(library, name)
#define CLOSE(library) FreeLibrary(library)
#else
#include <dlfcn.h>
#define OPEN(path) dlopen(path, RTLD_NOW | RTLD_LOCAL)
#define FIND(library, name) (__extension__(void (*)(void)) dlsym(library, name))
#define CLOSE(library) dlclose(library)
#endif

typedef pxf_status(PXF_CALL* Apply)(const char*, const pxf_view*);

static uint8_t pixels[1024 * 1024];

int main(int argc, char** argv) {
  const pxf_view view = {1024,
                         1024,
                         PXF_GRAY8,
                         PXF_INTERLEAVED,
                         PXF_MEMORY_HOST,
                         {0},
                         {{pixels, sizeof pixels, 0, 0, 0, 0}}};
  for (int round = 1; round <= 1200; ++round) {
    void* const library = argc == 2 ? OPEN(argv[1]) : NULL;
    if (library == NULL) return 2;
    Apply apply = (Apply)(void (*)(void))FIND(library, "pxf_apply");
    if (apply("invert", &view) != PXF_OK || apply("nothing", &view) != PXF_ERROR_INVALID_PIPELINE ||
        pixels[sizeof pixels - 1] != round % 2 * 255) {
      fprintf(stderr, "round %d went wrong\n", round);
      return 1;
    }
    CLOSE(library);
  }
  return 0;
}
