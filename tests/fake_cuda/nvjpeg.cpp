// An nvJPEG over libjpeg, for the fake driver's memory. Its engines refuse pictures under 8 pixels
// wide, and its encoder those of one pixel.

#include <chrono>
#include <cstdio>  // jpeglib.h needs FILE.
#include <cstdlib>
#include <cstring>
#include <memory>
#include <thread>
#include <vector>

#include <jpeglib.h>

#include "codec/jpeg/nvjpeg_api.hpp"
#include "fake_cuda/machine.hpp"

using namespace fake_cuda;                      // NOLINT(google-build-using-namespace)
using namespace pixfuse::detail::cuda::nvjpeg;  // NOLINT(google-build-using-namespace)

namespace {

constexpr Result refused = 4;

// Each kind of handle uses some of these.
struct Object {
  int width = 0;
  int count = 0;
  Pixels pixels = Pixels::luma;
  int quality = 0;
  int optimizes = 0;
  Chroma chroma = {};
  std::vector<unsigned char> file;
};

Object& object(Handle handle) {
  return *static_cast<Object*>(handle);
}

Result create(const char* name, Handle* handle) {
  return call(name, needs_context, [&] {
    *handle = new Object();
    ++control().jpeg_handles;
  });
}

Result destroy(Handle handle) {
  const std::unique_ptr<Object> gone(&object(handle));
  const std::lock_guard lock(machine().mutex);
  --control().jpeg_handles;
  return success;
}

class Decoder {
 public:
  Decoder(const unsigned char* file, std::size_t size) {
    state.err = jpeg_std_error(&errors_);
    jpeg_create_decompress(&state);
    jpeg_mem_src(&state, file, size);
    jpeg_read_header(&state, TRUE);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(&state); }

  void read(Pixels pixels, const Planes& target) {
    state.out_color_space = pixels == Pixels::luma ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_start_decompress(&state);
    for (JSAMPROW row = target.data[0]; state.output_scanline < state.output_height;) {
      JSAMPROW next = row + state.output_scanline * target.pitch_bytes[0];
      jpeg_read_scanlines(&state, &next, 1);
    }
    ++control().decoded_jpegs;
  }

  jpeg_decompress_struct state{};  // NOLINT(misc-non-private-member-variables-in-classes)

 private:
  jpeg_error_mgr errors_{};
};

Result encode(Object& encoder, const Object& settings, const Planes& source, int width,
              int height) {
  if (width * height == 1) return refused;
  jpeg_compress_struct state{};
  jpeg_error_mgr errors{};
  state.err = jpeg_std_error(&errors);
  jpeg_create_compress(&state);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&state, &bytes, &size);
  state.image_width = width;
  state.image_height = height;
  state.input_components = settings.chroma == Chroma::none ? 1 : 3;
  state.in_color_space = settings.chroma == Chroma::none ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, settings.quality, TRUE);
  state.optimize_coding = settings.optimizes;
  state.comp_info[0].v_samp_factor = settings.chroma == Chroma::half_both_ways ? 2 : 1;
  state.comp_info[0].h_samp_factor =
      settings.chroma == Chroma::half_across ? 2 : state.comp_info[0].v_samp_factor;
  jpeg_start_compress(&state, TRUE);
  for (int y = 0; y < height; ++y) {
    JSAMPROW row = source.data[0] + y * source.pitch_bytes[0];
    jpeg_write_scanlines(&state, &row, 1);
  }
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  const std::unique_ptr<unsigned char, void (*)(void*)> owner(bytes, std::free);
  encoder.file.assign(bytes, bytes + size);
  ++control().encoded_jpegs;
  return success;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): nvJPEG's names.
extern "C" {

#define PIXFUSE_DECLARE(name, parameters) FAKE_API Result name parameters;
PIXFUSE_NVJPEG_FUNCTIONS(PIXFUSE_DECLARE)

Result nvjpegCreateEx(Backend backend, void* /*device_allocator*/, void* /*pinned_allocator*/,
                      unsigned /*flags*/, Handle* library) {
  if (backend == Backend::hardware && !control().has_jpeg_engines) return refused;
  return create(__func__, library);
}

Result nvjpegJpegStreamCreate(Handle /*library*/, Handle* parser) {
  return create(__func__, parser);
}

Result nvjpegJpegStateCreate(Handle /*library*/, Handle* decoder) {
  return create(__func__, decoder);
}

Result nvjpegEncoderStateCreate(Handle /*library*/, Handle* encoder, Handle /*stream*/) {
  return create(__func__, encoder);
}

Result nvjpegEncoderParamsCreate(Handle /*library*/, Handle* settings, Handle /*stream*/) {
  return create(__func__, settings);
}

Result nvjpegDestroy(Handle library) {
  return destroy(library);
}

Result nvjpegJpegStreamDestroy(Handle parser) {
  return destroy(parser);
}

Result nvjpegJpegStateDestroy(Handle decoder) {
  return destroy(decoder);
}

Result nvjpegEncoderStateDestroy(Handle encoder) {
  return destroy(encoder);
}

Result nvjpegEncoderParamsDestroy(Handle settings) {
  return destroy(settings);
}

Result nvjpegGetImageInfo(Handle /*library*/, const unsigned char* file, std::size_t size,
                          int* components, Chroma* chroma, int* widths, int* heights) {
  return call(__func__, needs_context, [&] {
    const Decoder decoder(file, size);
    *components = decoder.state.num_components;
    *chroma = Chroma::full;
    *widths = static_cast<int>(decoder.state.image_width);
    *heights = static_cast<int>(decoder.state.image_height);
  });
}

Result nvjpegJpegStreamParseHeader(Handle /*library*/, const unsigned char* file, std::size_t size,
                                   Handle parser) {
  return call(__func__, needs_context, [&] {
    object(parser).width = static_cast<int>(Decoder(file, size).state.image_width);
  });
}

Result nvjpegDecodeBatchedSupported(Handle /*library*/, Handle parser, int* is_refused) {
  return call(__func__, needs_context, [&] { *is_refused = object(parser).width < 8 ? 1 : 0; });
}

Result nvjpegDecode(Handle /*library*/, Handle /*decoder*/, const unsigned char* file,
                    std::size_t size, Pixels pixels, Planes* target, Handle stream) {
  return call(__func__, needs_context, [&] {
    stream_of(stream).queue.emplace_back(
        [=, to = *target] { Decoder(file, size).read(pixels, to); });
  });
}

Result nvjpegDecodeBatchedInitialize(Handle /*library*/, Handle decoder, int count, int /*threads*/,
                                     Pixels pixels) {
  return call(__func__, needs_context, [&] {
    object(decoder).count = count;
    object(decoder).pixels = pixels;
  });
}

Result nvjpegDecodeBatched(Handle /*library*/, Handle decoder, const unsigned char* const* files,
                           const std::size_t* sizes, Planes* targets, Handle stream) {
  std::this_thread::sleep_for(std::chrono::milliseconds(control().jpeg_batch_ms));
  return call(__func__, needs_context, [&] {
    ++control().jpeg_batches;
    for (int i = 0; i < object(decoder).count; ++i) {
      stream_of(stream).queue.emplace_back(
          [file = files[i], size = sizes[i], pixels = object(decoder).pixels, to = targets[i]] {
            Decoder(file, size).read(pixels, to);
          });
    }
  });
}

Result nvjpegEncoderParamsSetQuality(Handle settings, int quality, Handle /*stream*/) {
  return call(__func__, needs_context, [&] { object(settings).quality = quality; });
}

Result nvjpegEncoderParamsSetOptimizedHuffman(Handle settings, int optimizes, Handle /*stream*/) {
  return call(__func__, needs_context, [&] { object(settings).optimizes = optimizes; });
}

Result nvjpegEncoderParamsSetSamplingFactors(Handle settings, Chroma chroma, Handle /*stream*/) {
  return call(__func__, needs_context, [&] { object(settings).chroma = chroma; });
}

Result nvjpegEncodeYUV(Handle /*library*/, Handle encoder, Handle settings, const Planes* source,
                       Chroma /*chroma*/, int width, int height, Handle /*stream*/) {
  return call(__func__, needs_context,
              [&] { return encode(object(encoder), object(settings), *source, width, height); });
}

Result nvjpegEncodeImage(Handle library, Handle encoder, Handle settings, const Planes* source,
                         Pixels /*pixels*/, int width, int height, Handle stream) {
  return nvjpegEncodeYUV(library, encoder, settings, source, {}, width, height, stream);
}

Result nvjpegEncodeRetrieveBitstream(Handle /*library*/, Handle encoder, unsigned char* file,
                                     std::size_t* size, Handle /*stream*/) {
  return call(__func__, needs_context, [&] {
    const std::vector<unsigned char>& made = object(encoder).file;
    if (file != nullptr) std::memcpy(file, made.data(), made.size());
    *size = made.size();
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
