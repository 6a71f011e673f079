#pragma once

#include <cstdint>

#include "ir/plan.hpp"

namespace pixfuse::detail {

/// A resize needs new tables of weights to make only a part of its result, and a GPU must be sent
/// them. That is worth it only if it saves about so many pixels.
inline constexpr std::int64_t least_pixels_worth_new_weights = 1 << 20;

/// Works out the part of each picture that an item's output depends on, so that the steps before a
/// crop compute only what it keeps. The bytes of the output stay the same.
Narrowing narrow(const Plan& plan, const ItemValues& values,
                 std::int64_t least_saved_pixels = least_pixels_worth_new_weights);

}  // namespace pixfuse::detail
