#pragma once

#include "cpu/strip.hpp"

namespace pixfuse::detail::cpu {

void box_on_integers(const Band& band);
void box_on_floats(const Band& band);

}  // namespace pixfuse::detail::cpu
