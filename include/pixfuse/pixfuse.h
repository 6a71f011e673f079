/* pixfuse's C interface, in C99.
 *
 * Any thread may call any function, and a pipeline may be shared between threads. A function that
 * can fail returns a status; pxf_last_error then says what was wrong. Arguments are checked before
 * a pixel is written. Text and paths are UTF-8. Any pointer named `options` may be null. */

#ifndef PIXFUSE_PIXFUSE_H
#define PIXFUSE_PIXFUSE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */

#include <stddef.h>
#include <stdint.h>

#if !defined(_WIN32)
#define PXF_CALL
#define PXF_API __attribute__((visibility("default")))
#elif defined(PIXFUSE_BUILDING)
#define PXF_CALL __cdecl
#define PXF_API __declspec(dllexport)
#else
#define PXF_CALL __cdecl
#define PXF_API __declspec(dllimport)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors, the log and the version ---- */

typedef int32_t pxf_status;
enum {
  PXF_OK = 0,
  PXF_ERROR_INVALID_PIPELINE = 1,   /* Text that doesn't parse, or an argument out of range. */
  PXF_ERROR_INVALID_ARGUMENT = 2,   /* A pointer, view, size or option that can't be right. */
  PXF_ERROR_FORMAT_MISMATCH = 3,    /* The output can't hold the result's colour or alpha. */
  PXF_ERROR_DEVICE_UNAVAILABLE = 4, /* No driver, no such GPU, or no NVRTC. */
  PXF_ERROR_DEVICE_FAILURE = 5,     /* A CUDA call failed. */
  PXF_ERROR_OUT_OF_MEMORY = 6,
  PXF_ERROR_FILE_ACCESS = 7,
  PXF_ERROR_CORRUPT_FILE = 8,
  PXF_ERROR_UNSUPPORTED_FORMAT = 9,
  PXF_ERROR_LIMIT_EXCEEDED = 10,
  PXF_ERROR_INTERNAL = 11 /* A bug in pixfuse. */
};

/* The message of this thread's latest failure, or "". It lasts until the thread's next failure. */
PXF_API const char* PXF_CALL pxf_last_error(void);

typedef int32_t pxf_log_level;
enum {
  PXF_LOG_WARNING = 1, /* Something that a file held and was left unread, or can't hold. */
  PXF_LOG_INFO = 2     /* A GPU started; a kernel compiled or loaded. */
};

/* Called on the thread that called pixfuse. It must return, and must not call pixfuse. */
typedef void(PXF_CALL* pxf_log_callback)(pxf_log_level level, const char* message, void* context);

/* For the whole process; null turns the log off, as it is at first. A call that is under way on
 * another thread may still use the callback that this replaces. */
PXF_API pxf_status PXF_CALL pxf_set_log_callback(pxf_log_callback callback, void* context);

/* This header's release. */
#define PXF_VERSION_MAJOR 0
#define PXF_VERSION_MINOR 9

/* The library's, such as "0.9.0". */
PXF_API const char* PXF_CALL pxf_version(void);

/* ---- Pixels ---- */

/* Channels in memory order, then the sample type: 8 and 16 are unsigned, 16S signed, 32F and 16F
 * float, and 16BF bfloat16. X is ignored when read, and written as full scale. */
typedef int32_t pxf_format;
/* clang-format off */
enum {
  PXF_GRAY8 = 0x0001, PXF_GRAYA8, PXF_RGB8, PXF_BGR8,
  PXF_RGBA8, PXF_BGRA8, PXF_ARGB8, PXF_RGBX8, PXF_BGRX8,
  PXF_GRAY16 = 0x1001, PXF_GRAYA16, PXF_RGB16, PXF_BGR16,
  PXF_RGBA16, PXF_BGRA16, PXF_ARGB16, PXF_RGBX16, PXF_BGRX16,
  PXF_GRAY16S = 0x2001, PXF_GRAYA16S, PXF_RGB16S, PXF_BGR16S,
  PXF_RGBA16S, PXF_BGRA16S, PXF_ARGB16S, PXF_RGBX16S, PXF_BGRX16S,
  PXF_GRAY32F = 0x3001, PXF_GRAYA32F, PXF_RGB32F, PXF_BGR32F,
  PXF_RGBA32F, PXF_BGRA32F, PXF_ARGB32F, PXF_RGBX32F, PXF_BGRX32F,
  PXF_GRAY16F = 0x4001, PXF_GRAYA16F, PXF_RGB16F, PXF_BGR16F,
  PXF_RGBA16F, PXF_BGRA16F, PXF_ARGB16F, PXF_RGBX16F, PXF_BGRX16F,
  PXF_GRAY16BF = 0x5001, PXF_GRAYA16BF, PXF_RGB16BF, PXF_BGR16BF,
  PXF_RGBA16BF, PXF_BGRA16BF, PXF_ARGB16BF, PXF_RGBX16BF, PXF_BGRX16BF,
  /* Video frames, for pxf_yuv420_view. Their range is limited unless the name says full, and 10
   * bits lie at the top of 16. */
  PXF_YUV420_BT601_8 = 0x000a, PXF_YUV420_BT601_FULL_8,
  PXF_YUV420_BT709_8, PXF_YUV420_BT709_FULL_8,
  PXF_YUV420_BT601_10 = 0x600a, PXF_YUV420_BT601_FULL_10,
  PXF_YUV420_BT709_10, PXF_YUV420_BT709_FULL_10,
  /* Each pixel is a uint32_t, 0xAARRGGBB, as Windows has it. */
  PXF_PACKED_ARGB32 = PXF_BGRA8,
  /* Join it to a format with alpha, as in PXF_BGRA8 | PXF_PREMULTIPLIED. */
  PXF_PREMULTIPLIED = 0x100000,
  /* Or join this: the two or four channels are then plain data, which steps treat alike. */
  PXF_DATA = 0x200000
};
/* clang-format on */

/* The bytes in a pixel, or 0 if there is no such format. */
PXF_API int32_t PXF_CALL pxf_pixel_bytes(pxf_format format);

typedef int32_t pxf_memory;
enum {
  PXF_MEMORY_HOST = 0,
  PXF_MEMORY_PINNED = 1, /* cudaMallocHost, cudaHostRegister */
  PXF_MEMORY_CUDA = 2    /* cudaMalloc, cudaMallocAsync */
};

typedef int32_t pxf_layout;
enum { PXF_INTERLEAVED = 0, PXF_PLANAR = 1 /* A plane a channel, in the format's order. */ };

typedef struct pxf_plane {
  void* data;             /* The first pixel of the top row. */
  size_t size;            /* The bytes that you own, from the pixel with the lowest address. */
  ptrdiff_t stride;       /* In bytes: negative for bottom-up rows, and 0 for packed ones. */
  ptrdiff_t pixel_stride; /* In bytes: negative for mirrored rows, and 0 for adjacent pixels. */
  int32_t subsample_x;    /* 0, for the format's own. */
  int32_t subsample_y;
} pxf_plane;

/* Borrowed pixels. A view is checked when it is used, so its fields may be set freely. Its size
 * never changes. */
typedef struct pxf_view {
  int32_t width;
  int32_t height;
  pxf_format format;
  pxf_layout layout;
  pxf_memory memory;
  int32_t reserved[5]; /* Zero. */
  pxf_plane planes[4];
} pxf_view;

/* Interleaved pixels in ordinary, page-locked and GPU memory. pxf_plane describes the arguments. */
PXF_API pxf_view PXF_CALL pxf_host_view(void* data, size_t size, int32_t width, int32_t height,
                                        ptrdiff_t stride, pxf_format format);
PXF_API pxf_view PXF_CALL pxf_pinned_view(void* data, size_t size, int32_t width, int32_t height,
                                          ptrdiff_t stride, pxf_format format);
PXF_API pxf_view PXF_CALL pxf_device_view(void* data, size_t size, int32_t width, int32_t height,
                                          ptrdiff_t stride, pxf_format format);
/* For planes that are alike. `planes` has `plane_count` pointers, one for each channel, each to
 * `plane_size` bytes. */
PXF_API pxf_view PXF_CALL pxf_planar_view(void* const* planes, size_t plane_count,
                                          size_t plane_size, int32_t width, int32_t height,
                                          ptrdiff_t stride, pxf_format format, pxf_memory memory);
/* A video frame in one buffer. With Cb and Cr PXF_INTERLEAVED it is NV12 or P010, and PXF_PLANAR
 * I420. The stride is that of Y. The view has three planes, which may be pointed elsewhere. */
PXF_API pxf_status PXF_CALL pxf_yuv420_view(void* data, size_t size, int32_t width, int32_t height,
                                            ptrdiff_t stride, pxf_format format, pxf_layout chroma,
                                            pxf_memory memory, pxf_view* out);
/* A rectangle of the same pixels. Its edge is the image's edge to every step. */
PXF_API pxf_status PXF_CALL pxf_region(const pxf_view* view, int32_t x, int32_t y, int32_t width,
                                       int32_t height, pxf_view* out);

/* ---- Devices and options ---- */

typedef int32_t pxf_device;
enum {
  /* The GPU that holds the views. For host memory, the CPU, or a prepared GPU if that is faster. */
  PXF_DEVICE_AUTO = 0,
  PXF_DEVICE_CPU = 1,
  PXF_DEVICE_CUDA = 0x10000 /* The first GPU. Add n for another. */
};

/* PXF_OK if pipelines can run there; otherwise the message says what is missing. Starts CUDA, if
 * that is what it is asked about. */
PXF_API pxf_status PXF_CALL pxf_check_device(pxf_device device);

/* What $name stands for in a pipeline. The name has no $. */
typedef struct pxf_named_number {
  const char* name;
  double value;
} pxf_named_number;

typedef struct pxf_named_input {
  const char* name;
  const pxf_view* view;
} pxf_named_input;

/* Start from PXF_OPTIONS_INIT. In every struct of options, zero is a field's default. */
typedef struct pxf_options {
  uint32_t struct_size;
  pxf_device device;
  int32_t threads; /* The most CPU threads to use; 0 is one a core. */
  /* A cudaStream_t. If every view is GPU or pinned memory, the call queues its work there and
   * returns at once. For CUDA's null stream, leave it null and set `use_stream`. */
  int32_t use_stream;
  void* stream;
  const pxf_named_number* numbers;
  size_t number_count;
  const pxf_named_input* inputs;
  size_t input_count;
} pxf_options;

#define PXF_OPTIONS_INIT \
  { sizeof(pxf_options), PXF_DEVICE_AUTO, 0, 0, NULL, NULL, 0, NULL, 0 }

/* ---- Owned images ---- */

/* Packed pixels, and the metadata of the file that they came from. Any view of those pixels has
 * that metadata: a run brings it up to date for an image that receives the result, and saving
 * writes it. A function that makes a handle sets it to null if it fails. */
typedef struct pxf_image pxf_image;

/* All zero, in host memory unless `device` is a GPU. */
PXF_API pxf_status PXF_CALL pxf_image_create(int32_t width, int32_t height, pxf_format format,
                                             pxf_device device, pxf_image** out);
/* A copy of a view's pixels, likewise. */
PXF_API pxf_status PXF_CALL pxf_image_copy(const pxf_view* view, pxf_device device,
                                           pxf_image** out);
/* All zero, in page-locked host memory, which a GPU reads and writes at the bus's full speed. It
 * starts the GPU that `device` names, and lasts only until a reset of that. */
PXF_API pxf_status PXF_CALL pxf_image_create_pinned(int32_t width, int32_t height,
                                                    pxf_format format, pxf_device device,
                                                    pxf_image** out);
/* It lasts as long as the image. That of a null image is null. */
PXF_API const pxf_view* PXF_CALL pxf_image_view(const pxf_image* image);
/* Freeing null does nothing, here and below. */
PXF_API void PXF_CALL pxf_image_free(pxf_image* image);

/* ---- Pipelines ---- */

typedef struct pxf_pipeline pxf_pipeline;

/* Runs text such as "gray | box_blur(5)" in place. */
PXF_API pxf_status PXF_CALL pxf_apply(const char* pipeline, const pxf_view* image);

PXF_API pxf_status PXF_CALL pxf_pipeline_parse(const char* text, pxf_pipeline** out);
/* Text that parses to the same pipeline. It lasts as long as the pipeline; that of null is "". */
PXF_API const char* PXF_CALL pxf_pipeline_text(const pxf_pipeline* pipeline);
PXF_API void PXF_CALL pxf_pipeline_free(pxf_pipeline* pipeline);

/* Stores the result in the format of `out`. The views may overlap in any way. */
/* Here and below, `in` may be null if the first step is a source with a size. */
PXF_API pxf_status PXF_CALL pxf_run(const pxf_pipeline* pipeline, const pxf_view* in,
                                    const pxf_view* out, const pxf_options* options);
/* Runs into a new image, in GPU memory if the input is, and in host memory if the input is. */
PXF_API pxf_status PXF_CALL pxf_run_to_image(const pxf_pipeline* pipeline, const pxf_view* in,
                                             pxf_image** out, const pxf_options* options);

/* Runs a pipeline that ends with a measuring step. The numbers are those of each channel in turn:
 * gray, or red, green and blue; then any alpha. `count`, unless it is null, receives how many there
 * are, even if `capacity` is too small. */
PXF_API pxf_status PXF_CALL pxf_measure(const pxf_pipeline* pipeline, const pxf_view* in,
                                        double* values, size_t capacity, size_t* count,
                                        const pxf_options* options);
/* The same, into any kind of memory. With a stream, and no ordinary memory, it doesn't wait. */
PXF_API pxf_status PXF_CALL pxf_measure_into(const pxf_pipeline* pipeline, const pxf_view* in,
                                             double* values, pxf_memory memory, size_t capacity,
                                             size_t* count, const pxf_options* options);

/* A picture, whose value_count is 0; or numbers, whose other fields are. */
typedef struct pxf_shape {
  int32_t width;
  int32_t height;
  pxf_format format;
  pxf_layout layout;
  uint32_t value_count;
  int32_t reserved[3];
} pxf_shape;

/* What a run would make. It reads no pixel, so the views' data may be null. */
PXF_API pxf_status PXF_CALL pxf_output_shape(const pxf_pipeline* pipeline, const pxf_view* in,
                                             pxf_shape* out, const pxf_options* options);

/* Starts the GPU and compiles the kernels that a run would, and touches no pixel. A view's data may
 * be null, for memory that is still to be allocated. With a null `out`, the run is that of
 * pxf_run_to_image or pxf_measure. */
PXF_API pxf_status PXF_CALL pxf_prepare(const pxf_pipeline* pipeline, const pxf_view* in,
                                        const pxf_view* out, const pxf_options* options);

/* ---- Batches ---- */

enum { PXF_FLIP_HORIZONTAL = 1 /* Swaps left and right. */, PXF_FLIP_VERTICAL = 2 };

/* One picture of a batch. Start from {0}. The pipeline gets the input cropped, and then mirrored.
 * Its size never changes. */
typedef struct pxf_batch_item {
  const pxf_view* in;
  const pxf_view* out;
  /* All 0 for the whole input. */
  int32_t crop_x;
  int32_t crop_y;
  int32_t crop_width;
  int32_t crop_height;
  int32_t flip;        /* PXF_FLIP_ constants, joined by |. */
  int32_t reserved[3]; /* Zero. */
  /* These add to the options' own, and take the place of any of the same name. */
  const pxf_named_number* numbers;
  size_t number_count;
  const pxf_named_input* inputs;
  size_t input_count;
} pxf_batch_item;

/* Gives the bytes that pxf_run would for each item's stored values in turn, and checks all of them
 * first. If every view is one GPU's memory, each stage of all the items is one launch. */
PXF_API pxf_status PXF_CALL pxf_run_batch(const pxf_pipeline* pipeline, const pxf_batch_item* items,
                                          size_t count, const pxf_options* options);

/* The same work, prepared once for memory whose pixels change. Only that memory need outlive it. */
typedef struct pxf_prepared_batch pxf_prepared_batch;

PXF_API pxf_status PXF_CALL pxf_prepare_batch(const pxf_pipeline* pipeline,
                                              const pxf_batch_item* items, size_t count,
                                              pxf_prepared_batch** out, const pxf_options* options);
/* Of the options, only the stream counts. On one, and with all views in one GPU's memory, it
 * allocates nothing and waits for nothing, so a CUDA graph can capture it. */
PXF_API pxf_status PXF_CALL pxf_prepared_batch_run(const pxf_prepared_batch* batch,
                                                   const pxf_options* options);
PXF_API void PXF_CALL pxf_prepared_batch_free(pxf_prepared_batch* batch);

/* ---- OpenGL textures ---- */

/* Level 0 of a GL_TEXTURE_2D. Use and free it while the context that it was made in is current:
 * OpenGL 3.0 or later, through EGL, GLX or WGL. Each call leaves that context's state as it was. */
typedef struct pxf_gl_texture pxf_gl_texture;

/* Which of a picture's rows lies at t = 0. OpenGL itself draws the bottom one there. */
typedef int32_t pxf_gl_row_order;
enum { PXF_GL_BOTTOM_FIRST = 0, PXF_GL_TOP_FIRST = 1 };

typedef int32_t pxf_gl_path;
enum {
  PXF_GL_PATH_NONE = 0,        /* No pixels have gone in or out yet. */
  PXF_GL_PATH_CUDA = 1,        /* They stayed on the GPU. */
  PXF_GL_PATH_PIXEL_BUFFER = 2 /* Through host memory. */
};

/* As of the latest call that used the texture. */
typedef struct pxf_gl_info {
  uint32_t name; /* For glBindTexture. It never changes. */
  int32_t width;
  int32_t height;
  pxf_format format;
  pxf_gl_path path;
  int32_t reserved[3];
} pxf_gl_info;

/* All zero. It is gray, RGBX or RGBA, whichever holds `format`, of 8, 16, 16F or 32F. */
PXF_API pxf_status PXF_CALL pxf_gl_texture_create(int32_t width, int32_t height, pxf_format format,
                                                  pxf_gl_row_order rows, pxf_gl_texture** out);
/* A texture of yours, which pixfuse never resizes or deletes. */
PXF_API pxf_status PXF_CALL pxf_gl_texture_adopt(uint32_t name, pxf_gl_row_order rows,
                                                 int32_t is_premultiplied, pxf_gl_texture** out);
PXF_API pxf_status PXF_CALL pxf_gl_texture_info(const pxf_gl_texture* texture, pxf_gl_info* out);
/* Why the path wasn't CUDA's, or "". It lasts until the next call that is given the texture. */
PXF_API const char* PXF_CALL pxf_gl_texture_path_reason(const pxf_gl_texture* texture);
PXF_API void PXF_CALL pxf_gl_texture_free(pxf_gl_texture* texture);

/* These are as pxf_run, but are always complete on return. An output that pixfuse created takes the
 * result's size; an adopted one must have it. */
PXF_API pxf_status PXF_CALL pxf_gl_run_to_texture(const pxf_pipeline* pipeline, const pxf_view* in,
                                                  pxf_gl_texture* out, const pxf_options* options);
PXF_API pxf_status PXF_CALL pxf_gl_run_from_texture(const pxf_pipeline* pipeline,
                                                    pxf_gl_texture* in, const pxf_view* out,
                                                    const pxf_options* options);
/* The two may be the same. */
PXF_API pxf_status PXF_CALL pxf_gl_run_between_textures(const pxf_pipeline* pipeline,
                                                        pxf_gl_texture* in, pxf_gl_texture* out,
                                                        const pxf_options* options);
/* As pxf_prepare, for a run into a texture made with `format`. It needs no context. */
PXF_API pxf_status PXF_CALL pxf_gl_prepare(const pxf_pipeline* pipeline, const pxf_view* in,
                                           pxf_format format, const pxf_options* options);

/* ---- Files ---- */

typedef int32_t pxf_file_format;
enum {
  PXF_FILE_AUTO = 0, /* By the file name's extension. */
  PXF_FILE_PNG = 1,
  PXF_FILE_JPEG = 2,
  PXF_FILE_TGA = 3,
  PXF_FILE_PNM = 4, /* PGM or PPM, whichever fits. */
  PXF_FILE_PGM = 5,
  PXF_FILE_PPM = 6,
  PXF_FILE_PAM = 7,
  PXF_FILE_PBM = 8,
  PXF_FILE_PFM = 9,
  PXF_FILE_BMP = 10,
  PXF_FILE_TIFF = 11,
  PXF_FILE_WEBP = 12,
  PXF_FILE_NPY = 13
};

/* What a second or fourth channel is, where the file may not say: the spare bits of a TGA's or a
 * BMP's pixels, and the last channel of an NPY array. */
typedef int32_t pxf_file_alpha;
enum {
  PXF_FILE_ALPHA_AUTO = 0,
  PXF_FILE_ALPHA_KEEP = 1,
  PXF_FILE_ALPHA_IGNORE = 2,
  PXF_FILE_ALPHA_DATA = 3
};

/* Page, frame or band n, counted from 0. */
#define PXF_PAGE(n) (0x100 + (n))

typedef struct pxf_load_options {
  uint32_t struct_size;
  pxf_format format; /* What to store the pixels as, as pxf_run would; by default, the file's. */
  pxf_file_alpha alpha;
  int32_t threads;
  uint64_t max_pixels;         /* Larger pictures are refused; by default 2^32. */
  uint64_t max_metadata_bytes; /* Likewise; by default 64 MiB. */
  int32_t srgb;                /* Converts the colours to sRGB. */
  int32_t lenient;             /* Reads what there is of a cut or damaged file, with a warning. */
  int32_t page; /* PXF_PAGE(n). By default the first is read, with a warning if there are more. */
  int32_t require_whole; /* Refuses a file whose pages or bands of data would be left out. */
} pxf_load_options;

#define PXF_LOAD_OPTIONS_INIT \
  { sizeof(pxf_load_options), 0, PXF_FILE_ALPHA_AUTO, 0, 0, 0, 0, 0, 0, 0 }

/* For a JPEG's colour. With the first, the default, a JPEG that is replaced keeps its own. */
typedef int32_t pxf_subsampling;
enum { PXF_SUBSAMPLING_420 = 0, PXF_SUBSAMPLING_422 = 1, PXF_SUBSAMPLING_444 = 2 };

/* Effort n, from 0, the fastest, to 9, the smallest file. */
#define PXF_EFFORT(n) (0x100 + (n))

typedef struct pxf_save_options {
  uint32_t struct_size;
  pxf_file_format format; /* For pxf_save, in place of the extension's. */
  int32_t quality;        /* 1 to 100. A new JPEG has 90 by default, and a WebP is lossless. */
  int32_t effort;         /* PXF_EFFORT(n). */
  pxf_subsampling subsampling;
  int32_t threads;
  const pxf_image* metadata_from; /* Whose metadata to write, for pixels that lie elsewhere. */
  int32_t keep_metadata; /* A new file also gets location, serial numbers, owner and maker notes. */
  int32_t strip;         /* Writes no metadata, and converts the colours to sRGB. */
} pxf_save_options;

#define PXF_SAVE_OPTIONS_INIT \
  { sizeof(pxf_save_options), PXF_FILE_AUTO, 0, 0, PXF_SUBSAMPLING_420, 0, NULL, 0, 0 }

/* Reads a picture, whose file format is found from its content. */
PXF_API pxf_status PXF_CALL pxf_load(const char* path, pxf_image** out,
                                     const pxf_load_options* options);
PXF_API pxf_status PXF_CALL pxf_decode(const void* bytes, size_t size, pxf_image** out,
                                       const pxf_load_options* options);

/* Writes a picture, adapted to what the format can hold. A failure leaves an existing file whole.
 * Onto the file that the picture was read from, it keeps all that the file holds, or else fails. */
PXF_API pxf_status PXF_CALL pxf_save(const pxf_view* image, const char* path,
                                     const pxf_save_options* options);
/* The bytes that pxf_save would write. Give them back with pxf_bytes_free. */
PXF_API pxf_status PXF_CALL pxf_encode(const pxf_view* image, pxf_file_format format, void** bytes,
                                       size_t* size, const pxf_save_options* options);
PXF_API void PXF_CALL pxf_bytes_free(void* bytes);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
