#pragma once

#include <optional>
#include <string_view>

#include <pixfuse/view.hpp>

namespace pixfuse::detail::cuda {

/// Throws unless the view's memory is of the kind that it claims, and its allocation holds every
/// pixel. Returns the GPU that device memory lies on. Starts CUDA.
std::optional<int> locate(const View& view, std::string_view role);

/// Throws if the CPU would fault on the view because it is a GPU's memory. Starts nothing.
void check_not_on_gpu(const View& view, std::string_view role);

}  // namespace pixfuse::detail::cuda
