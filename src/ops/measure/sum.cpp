#include "ops/define.hpp"
#include "ops/measure/measuring.hpp"

namespace pixfuse {

namespace detail {

Operator define_sum() {
  return measuring<math::Statistic::sum>({
      .name = "sum",
      .summary = "Measures each channel's sum.",
      .details = "The sum is exact, of floats too, and is then rounded once to a double. A NaN, or "
                 "infinities of both signs, give NaN.",
      .alpha = alpha_is_measured,
      .example = "sum",
  });
}

}  // namespace detail

Pipeline sum() {
  return detail::single_step("sum");
}

}  // namespace pixfuse
