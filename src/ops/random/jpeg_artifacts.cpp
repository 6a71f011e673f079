#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/constant_table.hpp"
#include "math/jpeg.hpp"
#include "ops/random/shared/drawing.hpp"

namespace pixfuse {
namespace detail {
namespace {

// The quantisation tables of the JPEG standard's Annex K. The rest of chroma's is 99.
constexpr std::array<int, 64> luma_steps{
    16, 11, 10, 16, 24,  40,  51,  61,  12, 12, 14, 19, 26,  58,  60,  55,
    14, 13, 16, 24, 40,  57,  69,  56,  14, 17, 22, 29, 51,  87,  80,  62,
    18, 22, 37, 56, 68,  109, 103, 77,  24, 35, 55, 64, 81,  104, 113, 92,
    49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98, 112, 100, 103, 99};
constexpr std::array<int, 16> chroma_steps{17, 18, 24, 47, 18, 21, 26, 66,
                                           24, 26, 56, 99, 47, 66, 99, 99};

// The steps for a quality, which scales the standard's as libjpeg does.
Coefficients steps_for(int quality) {
  constexpr int words = math::jpeg::step_table_words;
  const int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
  std::vector<std::int32_t> tables(std::size_t{2} * words);
  for (int k = 0; k < 64; ++k) {
    const int chroma = k / 8 < 4 && k % 8 < 4 ? chroma_steps[k / 8 * 4 + k % 8] : 99;
    for (const auto& [place, usual] : {std::pair{k, luma_steps[k]}, std::pair{words + k, chroma}}) {
      tables[place] = std::clamp((usual * percent + 50) / 100, 1, 255);
      tables[place + 64] = std::bit_cast<std::int32_t>(1 / static_cast<float>(8 * tables[place]));
    }
  }
  return shared_words(std::move(tables));
}

Reshaping drawn_round_trip(const Step& step, Size own) {
  const std::vector<double> ends = step.values("quality");
  const auto low = static_cast<int>(std::nearbyint(ends.front()));
  const auto high = static_cast<int>(std::nearbyint(ends.back()));
  const auto quality = static_cast<int>(low + step.draws().below(high - low + 1));
  return {JpegRoundTrip{{}, steps_for(quality), own.width > 4}, own, {}};
}

void lower_jpeg_artifacts(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.require_picture();
  pixel.unpremultiply();
  planner.prepare_to_filter();
  Pixel original = pixel;
  pixel.alpha.reset();
  pixel.order = Channels::rgb;
  pixel.convert(Sample::u8);
  planner.reshape(per_item(step, drawn_round_trip));
  pixel.convert_like(original);
  original.color = pixel.color;
  original.domain = pixel.domain;
  pixel = std::move(original);
}

}  // namespace

Operator define_jpeg_artifacts() {
  return {
      .name = "jpeg_artifacts",
      .summary = "Gives the picture the artifacts of JPEG compression.",
      .details =
          "The result is what a 4:2:0 JPEG of that quality decodes to, exactly as with "
          "libjpeg-turbo, and so as with torchvision's JPEG. Deeper samples pass through 8 bits.",
      .alpha = alpha_is_kept,
      .example = "jpeg_artifacts([5, 20])",
      .parameters = {{.name = "quality",
                      .kind = Parameter::Kind::numbers,
                      .help = "The quality, from 1 to 100, or a range that a whole quality is "
                              "drawn from, ends included.",
                      .positional = true,
                      .required = true,
                      .lowest = 1,
                      .highest = 100,
                      .counts = {1, 2}}},
      .is_random = true,
      .check = [](const Step& step) { check_ranges(step, "quality"); },
      .lower = lower_jpeg_artifacts,
  };
}

}  // namespace detail

Pipeline jpeg_artifacts(const NumberList& quality) {
  return detail::single_step("jpeg_artifacts", {detail::argument(quality)});
}

}  // namespace pixfuse
