#pragma once

#include <cstdint>
#include <string_view>

#include <pixfuse/view.hpp>

namespace pixfuse::detail {

// Limits on an image's span in memory and on its sides. They are small enough that sums of offsets
// can't overflow. In a 32-bit process, neither can the size of a row in any format that steps use.
inline constexpr std::int64_t max_span_bytes =
    sizeof(void*) == 8 ? std::int64_t{1} << 56 : INT32_MAX;
inline constexpr std::int32_t longest_side = sizeof(void*) == 8 ? max_side : 1 << 20;

/// Throws unless an image can have this size and format. In this file, `role` is the name that an
/// error message starts with, such as "input".
void check_shape(std::int32_t width, std::int32_t height, Format format, std::string_view role);

void check_layout(Layout layout, std::string_view role);

/// Returns the view with its strides filled in. Throws unless every pixel lies within the caller's
/// buffer, and no two pixels overlap.
View checked_view(const View& view, std::string_view role);

/// Works like `checked_view`, and also throws if the view is read-only or its planes overlap.
View checked_destination(const View& view, std::string_view role);

}  // namespace pixfuse::detail
