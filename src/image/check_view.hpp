#pragma once

#include <cstdint>
#include <string_view>

#include <pixfuse/view.hpp>

namespace pixfuse::detail {

// Small enough that sums of offsets can't overflow, nor, in a 32-bit process, the size of a row in
// any working format.
inline constexpr std::int64_t max_span_bytes =
    sizeof(void*) == 8 ? std::int64_t{1} << 56 : INT32_MAX;
inline constexpr std::int32_t longest_side = sizeof(void*) == 8 ? max_side : 1 << 20;

/// Throws unless an image can have this size and format. `role` leads the message.
void check_shape(std::int32_t width, std::int32_t height, Format format, std::string_view role);

void check_layout(Layout layout, std::string_view role);

/// The view with its strides filled in. Throws unless every pixel lies in the caller's buffer and
/// apart from the others.
View checked_view(const View& view, std::string_view role);

/// The same, for a view that will be written.
View checked_destination(const View& view, std::string_view role);

}  // namespace pixfuse::detail
