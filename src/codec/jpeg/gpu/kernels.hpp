#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <string>

#include "backend/cuda/runtime/compiler/module.hpp"

namespace pixfuse::detail::io::jpeg {

enum class DecoderEntry {
  make_lookups,
  guess_states,
  mend_seams,
  place_blocks,
  index_blocks,
  sum_dc,
  reconstruct_blocks,
  convert_colors,
};

enum class EncoderEntry {
  split_components,
  quantize_blocks,
  count_symbols,
  code_runs,
  measure_runs,
  write_scans,
};

/// The decoder's or the encoder's kernels on one GPU, which are compiled on first use.
template <class Entry>
class Kernels {
 public:
  explicit Kernels(cuda::Gpu& gpu) : gpu_(gpu) {}

  /// The CUDA source of the kernels.
  static std::string source();

  /// Compiles and loads the kernels, unless that has been done. The GPU's context must be current.
  void load();

  /// Launches a loaded kernel, with the threads and the shared memory that it needs.
  template <class Args>
  void launch(Entry entry, std::int64_t blocks, cuda::Handle stream, const Args& arguments,
              int layers = 1) const {
    if (blocks == 0) return;
    module_.value().launch(static_cast<std::size_t>(entry), grid_for(entry, blocks, layers), stream,
                           arguments);
  }

 private:
  static cuda::Grid grid_for(Entry entry, std::int64_t blocks, int layers);

  cuda::Gpu& gpu_;
  std::mutex mutex_;
  std::optional<cuda::Module> module_;
};

using DecoderKernels = Kernels<DecoderEntry>;
using EncoderKernels = Kernels<EncoderEntry>;

}  // namespace pixfuse::detail::io::jpeg
