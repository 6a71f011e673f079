/* Turns a picture gray, keeps its alpha, and checks the result against a plain loop:
 * png_to_gray in.png out.png [cuda] */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <pixfuse/pixfuse.h>

static void check(pxf_status status) {
  if (status == PXF_OK) return;
  fprintf(stderr, "%s\n", pxf_last_error());
  exit(1);
}

/* The loop truncates where pixfuse rounds, so the two may differ by 1. */
static int largest_difference(const pxf_view* color, const pxf_view* gray) {
  const uint8_t* rgba = color->planes[0].data;
  const uint8_t* graya = gray->planes[0].data;
  int largest = 0;
  for (size_t i = 0; i < (size_t)color->width * color->height; ++i, rgba += 4, graya += 2) {
    const int difference =
        abs(graya[0] - (int)(0.299 * rgba[0] + 0.587 * rgba[1] + 0.114 * rgba[2]));
    if (difference > largest) largest = difference;
  }
  return largest;
}

int main(int argc, char** argv) {
  if (argc < 3 || argc > 4 || (argc == 4 && strcmp(argv[3], "cuda") != 0)) {
    fputs("usage: png_to_gray INPUT OUTPUT [cuda]\n", stderr);
    return 2;
  }
  pxf_load_options loading = PXF_LOAD_OPTIONS_INIT;
  loading.format = PXF_RGBA8;
  pxf_options running = PXF_OPTIONS_INIT;
  if (argc == 4) running.device = PXF_DEVICE_CUDA;

  pxf_image* color = NULL;
  pxf_image* gray = NULL;
  pxf_pipeline* pipeline = NULL;
  check(pxf_load(argv[1], &color, &loading));
  check(pxf_pipeline_parse("gray", &pipeline));
  check(pxf_run_to_image(pipeline, pxf_image_view(color), &gray, &running));
  check(pxf_save(pxf_image_view(gray), argv[2], NULL));

  const int largest = largest_difference(pxf_image_view(color), pxf_image_view(gray));
  printf("the largest difference from the loop is %d\n", largest);
  pxf_pipeline_free(pipeline);
  pxf_image_free(gray);
  pxf_image_free(color);
  return largest <= 1 ? 0 : 1;
}
