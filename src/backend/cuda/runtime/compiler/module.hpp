#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cuda/runtime/gpu.hpp"

namespace pixfuse::detail::cuda {

/// The shape of one launch.
struct Grid {
  std::int64_t blocks;
  int layers;  ///< The grid's height.
  int threads;
  std::int64_t shared_bytes;
};

/// Kernels that were compiled from one source, and loaded on one GPU. That GPU's context must be
/// current in every call.
class Module {
 public:
  /// When a kernel's blocks may be placed on the GPU.
  enum class Start {
    after_last_kernel,
    /// From Hopper on, while the stream's last kernel is still ending. Every thread must call
    /// `follow_last_launch` before it touches global memory.
    early,
  };

  /// Takes the compiled code from the disk cache, or else compiles it. The source must define
  /// `extern "C"` kernels with the names that `entry_symbol` gives for `entries`, each with one
  /// parameter. `title` names the module in the log.
  Module(const Gpu& gpu, std::string_view title, const std::string& source,
         std::span<const std::string_view> entries, Start start = Start::after_last_kernel);

  /// Queues the kernel whose index among the entries is `entry`.
  template <class Args>
  void launch(std::size_t entry, const Grid& grid, Handle stream, const Args& arguments) const {
    launch_with(entries_[entry], grid, stream, &arguments);
  }

  /// An estimate of how many of the launch's blocks the GPU holds at once.
  [[nodiscard]] std::int64_t resident_blocks(std::size_t entry, const Grid& grid) const;
  [[nodiscard]] const Chip& chip() const { return chip_; }

 private:
  struct Entry {
    Handle handle = nullptr;
    int thread_registers = 0;
    bool starts_early = false;
  };

  [[nodiscard]] Entry find_entry(std::string_view name, Start start) const;
  void launch_with(const Entry& entry, const Grid& grid, Handle stream,
                   const void* arguments) const;

  const Driver& driver_ = driver();
  Chip chip_;
  Owned code_;
  std::vector<Entry> entries_;
};

/// The name that a module's source must give to the kernel of an entry.
std::string entry_symbol(std::string_view entry);

}  // namespace pixfuse::detail::cuda
