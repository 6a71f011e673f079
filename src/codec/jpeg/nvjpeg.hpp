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
    Bytes file;   ///< Of one scan.
    View target;  ///< Dense gray8 or rgb8 on the GPU, which no stream has work waiting for.
    bool is_done = false;
  };

  struct Encoding {
    int quality;
    nvjpeg::Chroma chroma;  ///< Unless the picture is gray.
    bool fits_codes;
  };

  /// Without `uses_engines`, it works as it does on a GPU that has no hardware for JPEG.
  explicit Nvjpeg(int gpu_index, bool uses_engines = true);
  Nvjpeg(const Nvjpeg&) = delete;
  Nvjpeg& operator=(const Nvjpeg&) = delete;
  ~Nvjpeg();

  /// Throws if it has been reset.
  [[nodiscard]] Gpu& gpu() const;

  /// Is complete on return.
  void decode(std::span<Decoding> files);
  /// A whole file, of dense gray8 or rgb8 on the GPU, which no stream has work waiting for.
  std::optional<Blob> encode(const View& picture, const Encoding& how);

 private:
  struct Tools;
  class Loan;
  struct Waiting {
    Decoding* file;
    std::size_t* left;  // Of its caller's files.
  };

  bool can_take(Tools& tools, const Decoding& file) const;
  void decode_in_batches(const std::vector<Decoding*>& files);
  std::size_t take_batch(std::span<Waiting> batch);
  void decode_batch(std::span<const Waiting> batch);

  Gpu& gpu_;
  const nvjpeg::Functions& nv_ = nvjpeg::functions();
  Owned library_;
  std::size_t engines_ = 0;  // The files that its hardware decodes at once.

  std::mutex mutex_;
  // A decoder for the engines is slow to make, so only the thread that runs a batch has one.
  std::vector<std::unique_ptr<Tools>> spare_tools_;
  std::vector<std::unique_ptr<Tools>> spare_batch_tools_;
  std::deque<Waiting> waiting_;
  bool is_decoding_ = false;
  std::condition_variable batch_done_;
};

}  // namespace pixfuse::detail::cuda
