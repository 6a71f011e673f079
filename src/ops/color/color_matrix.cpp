#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_color_matrix(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  const std::size_t count = step.find<List>("matrix")->items.size();
  const std::size_t rows = count > 12 ? 4 : 3;
  const std::size_t columns = count / rows;
  if (rows == 3 || pixel.color.size() != 4) pixel.require_picture();
  pixel.unpremultiply();
  const double white = pixel.white();
  const auto level = [&](int letter) { return pixel.level(pixel.channel(letter)); };
  const Reals terms{level(0), level(1), level(2),
                    rows == 3         ? white
                    : pixel.is_data() ? level(3)
                                      : pixel.alpha_share() * white,
                    white};
  std::vector<Value> channels;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto weight = [&](std::size_t i) {
      return list_number(step, "matrix", row * columns + i, planner);
    };
    // The offset comes first, so that its product is the same for every pixel.
    Real sum = terms[columns - 1] * weight(columns - 1);
    for (std::size_t i = 0; i + 1 < columns; ++i) sum = times_plus(terms[i], weight(i), sum);
    channels.push_back(row < 3 || pixel.is_data() ? pixel.from_level(sum)
                                                  : pixel.from_alpha_share(sum / white));
  }
  if (rows == 3 && pixel.alpha) channels.push_back(*pixel.alpha);
  pixel.set_channels(channels);
}

}  // namespace

Operator define_color_matrix() {
  return {
      .name = "color_matrix",
      .summary = "Makes each channel a weighted sum of all the channels.",
      .details =
          "The matrix's rows give the new red, green, blue and alpha in turn, with values on a "
          "scale of 0 to 1. It has 3 rows of 3 weights, or 4 rows of 4 to include alpha. Every row "
          "may end in one more number, an offset, as in SVG's feColorMatrix. The result is in "
          "colour even if the input is gray, and is within 1 of cv::transform.",
      .alpha =
          "Set by the fourth row if there is one, which adds alpha to a picture that has none; "
          "otherwise kept. Premultiplied colour is made straight first.",
      .example = "color_matrix([0, 0, 1, 0, 1, 0, 0.8, 0.2, 0])",
      .parameters =
          {{.name = "matrix",
            .kind = Parameter::Kind::numbers,
            .help = "The weights and any offsets, row by row. Each row may have its own brackets.",
            .positional = true,
            .required = true,
            .counts = {9, 12, 16, 20}}},
      .lower = lower_color_matrix,
  };
}

}  // namespace detail

Pipeline color_matrix(const NumberList& matrix) {
  return detail::single_step("color_matrix", {detail::List{matrix.items()}});
}

}  // namespace pixfuse
