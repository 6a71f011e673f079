#include "ops/define.hpp"
#include "ops/measure/measuring.hpp"

namespace pixfuse {
namespace detail {

Operator define_histogram() {
  return {
      .name = "histogram",
      .summary = "Counts each channel's samples in equal bins.",
      .details =
          "The bins cover the whole range of an integer type, so by default each 8-bit level has "
          "its own. For floats they cover 0 to 1; the end bins also take what lies beyond them, "
          "and NaN isn't counted. After sobel of 8 bits, up to 256 bins likewise cover 0 to 255. "
          "All of one channel's bins come before the next channel's.",
      .alpha = alpha_is_measured,
      .example = "gray | histogram",
      .parameters = {{.name = "bins",
                      .kind = Parameter::Kind::whole_number,
                      .help = "Bins for each channel.",
                      .positional = true,
                      .lowest = 1,
                      .highest = max_bins,
                      .fallback = Number(256)}},
      .measures = true,
      .lower =
          [](const Step& step, Planner& planner) {
            if (planner.pixel().outcome.has_8_bit_levels && step.whole_number("bins") <= 256)
              planner.pixel().convert(Sample::u8);
            planner.measure({math::Statistic::histogram, step.whole_number("bins")});
          },
  };
}

}  // namespace detail

Pipeline histogram(const Number& bins) {
  return detail::single_step("histogram", {bins});
}

}  // namespace pixfuse
