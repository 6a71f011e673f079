/* A Windows program that finds pixfuse.dll at run time, and turns 0xAARRGGBB pixels gray. */

#include <stdio.h>
#include <windows.h>

#include <pixfuse/pixfuse.h>

typedef pxf_view(PXF_CALL* HostView)(void*, size_t, int32_t, int32_t, ptrdiff_t, pxf_format);
typedef pxf_status(PXF_CALL* Apply)(const char*, const pxf_view*);
typedef const char*(PXF_CALL* LastError)(void);
typedef void (*Function)(void);

int main(void) {
  HMODULE library = LoadLibraryW(L"pixfuse.dll");
  if (library == NULL) {
    fprintf(stderr, "can't load pixfuse.dll (error %lu); is it the %d-bit one?\n", GetLastError(),
            (int)sizeof(void*) * 8);
    return 1;
  }
  HostView host_view = (HostView)(Function)GetProcAddress(library, "pxf_host_view");
  Apply apply = (Apply)(Function)GetProcAddress(library, "pxf_apply");
  LastError last_error = (LastError)(Function)GetProcAddress(library, "pxf_last_error");
  if (host_view == NULL || apply == NULL || last_error == NULL) {
    fputs("pixfuse.dll lacks a function\n", stderr);
    return 1;
  }

  uint32_t pixels[] = {0x80ff0000, 0xff0a141e};
  const pxf_view view = host_view(pixels, sizeof pixels, 2, 1, 0, PXF_PACKED_ARGB32);
  if (apply("gray(average) | opaque", &view) != PXF_OK) {
    fprintf(stderr, "%s\n", last_error());
    return 1;
  }
  printf("%08x %08x\n", (unsigned)pixels[0], (unsigned)pixels[1]);
  FreeLibrary(library);
  return 0;
}
