#include "ops/define.hpp"
#include "ops/tone/histograms.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_equalize(const Step& /*step*/, Planner& planner) {
  const Counted counted(planner);
  const PictureId table = planner.tabulate(counted.pixel.color, math::Statistic::histogram,
                                           {math::Rule::equalize, counted.bins});
  for (int c = 0; c < std::ssize(counted.pixel.color); ++c)
    counted.store(c, planner.entry(table, counted.bin(c), c), planner);
}

}  // namespace

Operator define_equalize() {
  return {
      .name = "equalize",
      .summary = "Spreads each colour channel's values evenly.",
      .details =
          "Each channel is remapped so that its histogram is roughly flat. For 8-bit samples the "
          "result equals cv::equalizeHist of each channel. Other sample types are counted as u16, "
          "in 65536 bins, so values below 0 and above full scale are clipped.",
      .alpha = alpha_is_not_counted,
      .example = "gray | equalize",
      .lower = lower_equalize,
  };
}

}  // namespace detail

Pipeline equalize() {
  return detail::single_step("equalize");
}

}  // namespace pixfuse
