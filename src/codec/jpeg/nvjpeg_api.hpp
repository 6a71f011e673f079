#pragma once

// The part of nvJPEG's interface that pixfuse uses, so that it builds without a toolkit. All of it
// is in nvJPEG 11.4, except where a comment says otherwise.

#include <array>
#include <cstddef>

#include "backend/cuda/runtime/driver_api.hpp"

namespace pixfuse::detail::cuda::nvjpeg {

enum class Backend : int { any = 0, hardware = 3 };
enum class Pixels : int {
  luma = 2,
  interleaved_rgb = 5
};  // These are output formats. 5 also means interleaved RGB as an input format.
enum class Chroma : int { full = 0, half_across = 1, half_both_ways = 2, none = 6 };

inline constexpr Result allocation_failed = 5;
/// A flag of `nvjpegCreateEx` that old releases lack. Without it, Cb and Cr are upsampled by
/// repetition.
inline constexpr unsigned interpolates_chroma = 1 << 5;

struct Planes {
  std::array<unsigned char*, 4> data = {};
  std::array<std::size_t, 4> pitch_bytes = {};
};

// X(name, parameters). Each returns a Result, which is 0 for success.
#define PIXFUSE_NVJPEG_FUNCTIONS(X)                                                             \
  X(nvjpegCreateEx, (Backend backend, void* device_allocator, void* pinned_allocator,           \
                     unsigned flags, Handle* library))                                          \
  X(nvjpegDestroy, (Handle library))                                                            \
  X(nvjpegGetImageInfo, (Handle library, const unsigned char* file, std::size_t size,           \
                         int* components, Chroma* chroma, int* widths, int* heights))           \
  X(nvjpegJpegStreamCreate, (Handle library, Handle * parser))                                  \
  X(nvjpegJpegStreamDestroy, (Handle parser))                                                   \
  X(nvjpegJpegStreamParseHeader,                                                                \
    (Handle library, const unsigned char* file, std::size_t size, Handle parser))               \
  X(nvjpegDecodeBatchedSupported, (Handle library, Handle parser, int* is_refused))             \
  X(nvjpegJpegStateCreate, (Handle library, Handle * decoder))                                  \
  X(nvjpegJpegStateDestroy, (Handle decoder))                                                   \
  X(nvjpegDecode, (Handle library, Handle decoder, const unsigned char* file, std::size_t size, \
                   Pixels pixels, Planes* target, Handle stream))                               \
  X(nvjpegDecodeBatchedInitialize,                                                              \
    (Handle library, Handle decoder, int count, int threads, Pixels pixels))                    \
  X(nvjpegDecodeBatched, (Handle library, Handle decoder, const unsigned char* const* files,    \
                          const std::size_t* sizes, Planes* targets, Handle stream))            \
  X(nvjpegEncoderStateCreate, (Handle library, Handle * encoder, Handle stream))                \
  X(nvjpegEncoderStateDestroy, (Handle encoder))                                                \
  X(nvjpegEncoderParamsCreate, (Handle library, Handle * settings, Handle stream))              \
  X(nvjpegEncoderParamsDestroy, (Handle settings))                                              \
  X(nvjpegEncoderParamsSetQuality, (Handle settings, int quality, Handle stream))               \
  X(nvjpegEncoderParamsSetOptimizedHuffman, (Handle settings, int optimizes, Handle stream))    \
  X(nvjpegEncoderParamsSetSamplingFactors, (Handle settings, Chroma chroma, Handle stream))     \
  X(nvjpegEncodeYUV, (Handle library, Handle encoder, Handle settings, const Planes* source,    \
                      Chroma chroma, int width, int height, Handle stream))                     \
  X(nvjpegEncodeImage, (Handle library, Handle encoder, Handle settings, const Planes* source,  \
                        Pixels pixels, int width, int height, Handle stream))                   \
  X(nvjpegEncodeRetrieveBitstream,                                                              \
    (Handle library, Handle encoder, unsigned char* file, std::size_t* size, Handle stream))

struct Functions {
  // NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): nvJPEG's names.
#define PIXFUSE_MEMBER(name, parameters) Result(*name) parameters = nullptr;
  PIXFUSE_NVJPEG_FUNCTIONS(PIXFUSE_MEMBER)
#undef PIXFUSE_MEMBER
  /// Null in an old release.
  Result (*nvjpegGetHardwareDecoderInfo)(Handle library, unsigned* engines,
                                         unsigned* cores) = nullptr;
  // NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)
};

/// Opens the library on first use. Throws if there is none that the driver can run.
const Functions& functions();

}  // namespace pixfuse::detail::cuda::nvjpeg
