/* The blocks of docs/c.md, each as a function. */
#pragma once

#include <pixfuse/pixfuse.h>

#ifdef __cplusplus
extern "C" {
#endif

void soften_in_c(void* pixels, size_t size_bytes, int width, int height, ptrdiff_t stride_bytes);
double count_motion_in_c(pxf_view last_frame, pxf_view frame);

#ifdef __cplusplus
}
#endif
