#pragma once

#include <cstdint>
#include <string_view>

#include "backend/cuda/kernels/arguments.hpp"
#include "backend/cuda/runtime/chip.hpp"
#include "backend/cuda/runtime/driver.hpp"

namespace pixfuse::detail::cuda {

struct Grid {
  std::int64_t blocks;
  int layers;
  int threads;
  std::int64_t shared_bytes;
};

/// One entry of a loaded kernel. Its context must be current.
class Function {
 public:
  Function(Handle module, std::string_view entry, const Chip& chip);

  /// Sets what the arguments say of the grid.
  void launch(const Grid& grid, Handle stream, kernels::LongArguments& arguments) const;

 private:
  [[nodiscard]] std::int64_t resident_blocks(const Grid& grid) const;

  const Driver* driver_ = &driver();
  Handle handle_ = nullptr;
  Chip chip_;
  int registers_ = 0;  // Of a thread.
  bool starts_early_ = false;
};

}  // namespace pixfuse::detail::cuda
