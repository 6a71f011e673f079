#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <pixfuse/view.hpp>

#include "backend/cuda/runtime/gpu.hpp"
#include "base/bytes.hpp"
#include "codec/jpeg/nvjpeg_api.hpp"

namespace pixfuse::detail::cuda {

/// nvJPEG on one GPU, for any number of threads. What it can't do is left to the caller's CPU.
class Nvjpeg {
 public:
  struct Decoding {
    Bytes file;  ///< A JPEG that has one scan.
    /// Dense gray8 or rgb8 pixels on the GPU. No stream may have work pending on them.
    View target;
    bool is_done = false;
  };

  struct Encoding {
    int quality;
    nvjpeg::Chroma chroma;  ///< Ignored for a gray picture.
    bool fits_codes;
  };

  /// Without `uses_engines`, it works as it does on a GPU that lacks hardware JPEG decoders.
  explicit Nvjpeg(int gpu_index, bool uses_engines = true);
  Nvjpeg(const Nvjpeg&) = delete;
  Nvjpeg& operator=(const Nvjpeg&) = delete;
  ~Nvjpeg();

  /// Throws if the GPU has been reset.
  [[nodiscard]] Gpu& gpu() const;

  /// Decodes the files that nvJPEG can take, and marks them as done. Their pixels are complete on
  /// return.
  void decode(std::span<Decoding> files);
  /// Encodes dense gray8 or rgb8 pixels on the GPU as a whole file, or returns nothing if nvJPEG
  /// can't. No stream may have work pending on the pixels.
  std::optional<Blob> encode(const View& picture, const Encoding& how);

 private:
  struct Tools;
  class Loan;
  struct Waiting {
    Decoding* file;
    std::size_t* left;  // How many of its caller's files are still to be decoded.
  };

  bool can_take(Tools& tools, const Decoding& file) const;
  void decode_in_batches(const std::vector<Decoding*>& files);
  std::size_t take_batch(std::span<Waiting> batch);
  void decode_batch(std::span<const Waiting> batch);

  Gpu& gpu_;
  const nvjpeg::Functions& nv_ = nvjpeg::functions();
  Owned library_;
  std::size_t engines_ = 0;  // How many files the hardware decodes at once.

  std::mutex mutex_;
  // A decoder for the engines is slow to make, so only the thread that runs a batch has one.
  std::vector<std::unique_ptr<Tools>> spare_tools_;
  std::vector<std::unique_ptr<Tools>> spare_batch_tools_;
  std::deque<Waiting> waiting_;
  bool is_decoding_ = false;
  std::condition_variable batch_done_;
};

}  // namespace pixfuse::detail::cuda
