/* Compiled for Microsoft's conventions, with no C library, and linked with pixfuse.lib. Its exit
 * status is a mean, by way of a struct that is returned, a callback and the last error. */

#include <pixfuse/pixfuse.h>

/* The linker asks for it where floats are used. */
int _fltused; /* NOLINT(bugprone-reserved-identifier,readability-identifier-naming) */

static void PXF_CALL count_line(pxf_log_level level, const char* message, void* lines) {
  *(int*)lines += level == PXF_LOG_WARNING && *message != 0;
}

int start(void) {
  static uint32_t pixels[] = {0x800a141e, 0xff3c4650};
  const pxf_view view = pxf_host_view(pixels, sizeof pixels, 2, 1, 0, PXF_PACKED_ARGB32);
  pxf_pipeline* pipeline = NULL;
  double mean = 0;
  int lines = 0;
  void* file = NULL;
  size_t size = 0;
  pxf_set_log_callback(count_line, &lines);
  if (pxf_encode(&view, PXF_FILE_JPEG, &file, &size, NULL) != PXF_OK || lines != 1) return 1;
  if (pxf_apply("grey", &view) != PXF_ERROR_INVALID_PIPELINE || *pxf_last_error() == 0) return 2;
  if (pxf_pipeline_parse("gray(average) | drop_alpha | mean", &pipeline) != PXF_OK) return 3;
  if (pxf_measure(pipeline, &view, &mean, 1, NULL, NULL) != PXF_OK) return 4;
  return (int)mean;
}
