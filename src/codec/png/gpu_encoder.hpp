#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "backend/cuda/runtime/compiler/module.hpp"
#include "codec/gpu_codec.hpp"

namespace pixfuse::detail::io::png {

/// Filters and deflates pictures on a GPU, into the same bytes as the CPU's at effort 1. It
/// declines other efforts, and it doesn't decode.
class GpuEncoder : public GpuCodec {
 public:
  /// A picture goes through the kernels in strips of about `strip_bytes`, which bounds the memory
  /// that they need.
  explicit GpuEncoder(cuda::Gpu& gpu, std::int64_t strip_bytes = 64 << 20)
      : gpu_(gpu), strip_bytes_(strip_bytes) {}

  /// The CUDA source of the kernels.
  static std::string source();

  [[nodiscard]] cuda::Gpu& gpu() const override { return gpu_; }
  [[nodiscard]] bool may_encode(const Writer& writer) const override;
  void encode(std::span<EncodeItem> items, cuda::Handle stream, int threads) override;

 private:
  /// Compiles and loads the kernels on first use.
  const cuda::Module& load_kernels();

  cuda::Gpu& gpu_;
  std::int64_t strip_bytes_;
  std::mutex mutex_;
  std::optional<cuda::Module> kernels_;
};

}  // namespace pixfuse::detail::io::png
