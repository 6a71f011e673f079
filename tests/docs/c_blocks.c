#include "c_blocks.h"

#include <stdio.h>

void soften_in_c(void* pixels, size_t size_bytes, int width, int height, ptrdiff_t stride_bytes) {
#include "c/c.inc"
}

double count_motion_in_c(pxf_view last_frame, pxf_view frame) {
#include "c/options.inc"
  return changed;
}
