#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "backend/cuda/kernel_cache.hpp"
#include "backend/cuda/runtime/gpu.hpp"
#include "backend/cuda/runtime/graphics.hpp"
#include "backend/cuda/runtime/memory.hpp"
#include "backend/cuda/schedule.hpp"
#include "ir/binding.hpp"

namespace pixfuse::detail::cuda {

/// A plan's work on one stream. Everything that can be refused, allocated or compiled is, by
/// `prepare`, before a pixel moves. The GPU's context must be current throughout.
class Run {
 public:
  enum class Rehearsal {
    loads,  ///< Kernels and tables.
    looks,  ///< For the kernels, and needs no context.
  };

  Run(const Binding& binding, Gpu& gpu, Handle stream);
  /// A run that can only be prepared.
  Run(const Binding& binding, Gpu& gpu, Rehearsal rehearsal);

  /// Kernels are compiled side by side, on as many `threads` as a caller's options allow.
  void prepare(int threads, const std::optional<TextureTarget>& texture = {});
  [[nodiscard]] bool lacks_kernel() const { return lacks_kernel_; }
  /// Where a picture of the caller's host memory lies on the GPU.
  [[nodiscard]] const View& device_copy_of(PictureId picture) const;

  void upload();
  /// May be called again, once the device copies have other pixels.
  void launch();
  void download();
  /// Does the destructor's work, and reports a failure.
  void release() { scratch_.release(); }

 private:
  // Some of the caller's host memory, and where it lies on the GPU.
  struct DeviceCopy {
    PictureId picture;  // `no_picture` for a table.
    View host;
    View device;
    bool is_output;
  };

  struct Ready {
    Schedule schedule;
    const Module* kernel;  // Null until it is loaded.
  };

  [[nodiscard]] bool is_texture(PictureId picture) const {
    return texture_ && picture == given_.plan->result();
  }
  void make_device_copies(Binding& binding);
  void add(const BoundStage& bound, bool into_texture);
  void load_kernels(int threads);
  void* zeroed_cells();

  const Driver& driver_ = driver();
  const Binding& given_;
  Gpu& gpu_;
  KernelCache& kernels_ = gpu_.attached<KernelCache>();
  Handle stream_ = nullptr;
  Scratch scratch_;
  bool only_looks_ = false;
  bool lacks_kernel_ = false;
  std::optional<TextureTarget> texture_;
  std::vector<DeviceCopy> device_copies_;
  std::vector<Ready> ready_;
  std::int64_t zeroed_bytes_ = 0;
  std::int64_t shared_scratch_bytes_ = 0;
  unsigned char* shared_scratch_ = nullptr;
};

}  // namespace pixfuse::detail::cuda
