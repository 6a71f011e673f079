#pragma once

namespace pixfuse::detail::cuda {

/// What a schedule needs to know of a GPU. It changes no result. The defaults are an H100's.
struct Chip {
  int multiprocessors = 132;
  int shared_bytes = 227 << 10;  ///< The most that a block may have.
  /// Whether it has the 16-row matrix products of bytes that came with Ampere.
  bool has_tensor_cores = true;
};

}  // namespace pixfuse::detail::cuda
