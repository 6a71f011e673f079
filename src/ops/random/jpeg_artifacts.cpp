#include "base/integers.hpp"
#include "ir/constant_table.hpp"
#include "ops/random/shared/drawing.hpp"

namespace pixfuse {
namespace detail {
namespace {

constexpr int block_side = 8;
// Each weight is split at this power of two, so that both sums of a transform are exact in floats.
constexpr double weight_split = 128;

// libjpeg's integer DCT, as a matrix with 13 fraction bits. A row is a frequency. Each has only its
// first half here: the second mirrors it, and is negated in odd rows.
constexpr std::array<std::array<int, 4>, block_side> dct_halves{{{8192, 8192, 8192, 8192},
                                                                 {11363, 9633, 6437, 2260},
                                                                 {10703, 4433, -4433, -10703},
                                                                 {9633, -2259, -11362, -6436},
                                                                 {8192, -8192, -8192, 8192},
                                                                 {6437, -11362, 2261, 9633},
                                                                 {4433, -10704, 10704, -4433},
                                                                 {2260, -6436, 9633, -11363}}};

// The quantisation tables of the JPEG standard's Annex K. The rest of chroma's is 99.
constexpr std::array<int, 64> luma_steps{
    16, 11, 10, 16, 24,  40,  51,  61,  12, 12, 14, 19, 26,  58,  60,  55,
    14, 13, 16, 24, 40,  57,  69,  56,  14, 17, 22, 29, 51,  87,  80,  62,
    18, 22, 37, 56, 68,  109, 103, 77,  24, 35, 55, 64, 81,  104, 113, 92,
    49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98, 112, 100, 103, 99};
constexpr std::array<int, 16> chroma_steps{17, 18, 24, 47, 18, 21, 26, 66,
                                           24, 26, 56, 99, 47, 66, 99, 99};

// An 8×8 picture whose slots are a weight's high and low part, and the two quantisation steps.
std::shared_ptr<const ConstantTable> jpeg_constants() {
  // Never destroyed: threads may outlive statics.
  static const auto& table = *new std::shared_ptr<const ConstantTable>([] {
    std::vector<float> entries;
    for (int row = 0; row < block_side; ++row) {
      for (int column = 0; column < block_side; ++column) {
        const int weight = column < 4 ? dct_halves[row][column]
                                      : dct_halves[row][7 - column] * (row % 2 == 0 ? 1 : -1);
        const int chroma = row < 4 && column < 4 ? chroma_steps[4 * row + column] : 99;
        for (const int entry :
             {weight >> 7, weight & 127, luma_steps[block_side * row + column], chroma})
          entries.push_back(static_cast<float>(entry));
      }
    }
    return std::make_shared<const ConstantTable>(std::move(entries), block_side, rgba32f);
  }());
  return table;
}

// The percentage by which the item's quality scales the quantisation steps.
double drawn_step_scale(const Step& step) {
  const std::vector<double> ends = step.values("quality");
  const auto low = static_cast<int>(std::nearbyint(ends.front()));
  const auto high = static_cast<int>(std::nearbyint(ends.back()));
  const auto quality = static_cast<double>(low + step.draws().below(high - low + 1));
  return quality < 50 ? std::floor(5000 / quality) : 200 - 2 * quality;
}

// Writes libjpeg's compression and decompression as pixel programs. Every value is a whole number
// below 2^24, so floats give its very results.
class RoundTrip {
 public:
  RoundTrip(const Step& step, Planner& planner)
      : planner_(planner),
        constants_(planner.add_constants(jpeg_constants())),
        step_scale_(planner.number(per_item(step, drawn_step_scale))),
        x_(planner.position(Opcode::x)),
        y_(planner.position(Opcode::y)) {}

  // Returns the levels of the 8-bit picture's colour channels, as they are decoded.
  Reals of(Pixel picture) {
    Reals coded{picture.level(picture.color[0])};
    if (picture.has_color()) {
      const Triple rgb = picture.rgb_levels();
      constexpr double middle = (128 << 16) + 32767;
      coded = {shifted(dot(rgb, {19595, 38470, 7471}) + 32768, 16),
               shifted(dot(rgb, {-11059, -21709, 32768}) + middle, 16),
               shifted(dot(rgb, {32768, -27439, -5329}) + middle, 16)};
    }
    const Pixel source = held(coded, picture.domain, Sample::u8);
    const Real luma = at(through_dct(source, 1, 1), 0, x_, y_);
    if (!picture.has_color()) return {luma};
    const Pixel chroma = through_dct(halved(source), 2, 2);
    const Real blue = doubled(chroma, 0) - 128;
    const Real red = doubled(chroma, 1) - 128;
    return {luma + shifted(red * 91881 + 32768, 16),
            luma + shifted(32768 - blue * 22554 - red * 46802, 16),
            luma + shifted(blue * 116130 + 32768, 16)};
  }

 private:
  static Real shifted(Real value, int bits) { return round_down(value * std::ldexp(1, -bits)); }

  // A size that is the picture's divided by `divisor`, and then rounded up to these multiples.
  PictureId domain(int divisor, int across, int down) {
    return planner_.add_domain([=](const Item& /*item*/, Size own) {
      return Size{static_cast<std::int32_t>(round_up(ceil_div(own.width, divisor), across)),
                  static_cast<std::int32_t>(round_up(ceil_div(own.height, divisor), down))};
    });
  }

  Pixel held(const Reals& levels, PictureId size, Sample sample) {
    ProgramBuilder& program = planner_.program();
    Pixel pixel{&program, size};
    for (const Real& level : levels)
      pixel.color.push_back(program.round(level.in(program), sample));
    planner_.hold(pixel);
    return pixel;
  }

  // Past its edges a picture repeats its last pixels, as libjpeg fills its blocks.
  [[nodiscard]] Real at(const Pixel& picture, std::size_t channel, Real column, Real row) const {
    ProgramBuilder& program = planner_.program();
    return picture.level(program.fetch(picture.color[channel], math::Reach::absolute,
                                       math::Edge::replicate, column.in(program), row.in(program)));
  }

  // One pass of the transform or its inverse, on the first `channels` channels less `centre`. The
  // sums are rounded to lose `bits` bits.
  Reals pass(const Pixel& from, std::size_t channels, bool is_across, bool is_inverse, int bits,
             double centre = 0) {
    const Real place = is_across ? x_ : y_;
    const Real start = shifted(place, 3) * block_side;
    Reals sums;
    for (std::size_t c = 0; c < channels; ++c) {
      std::array<Real, 2> parts{0, std::ldexp(1, bits - 1)};
      for (int k = 0; k < block_side; ++k) {
        const Real value =
            at(from, c, is_across ? start + k : x_, is_across ? y_ : start + k) - centre;
        for (const int slot : {0, 1}) {
          const Real weight = is_inverse ? planner_.entry(constants_, place - start, k, slot)
                                         : planner_.entry(constants_, k, place - start, slot);
          parts.at(slot) = parts.at(slot) + weight * value;
        }
      }
      sums.push_back(shifted(parts[0] + round_down(parts[1] / weight_split), bits - 7));
    }
    return sums;
  }

  // Luma has one channel and a `divisor` of 1, and chroma has two and 2.
  Pixel through_dct(const Pixel& samples, std::size_t channels, int divisor) {
    const PictureId blocks = domain(divisor, block_side, block_side);
    const Pixel rows = held(pass(samples, channels, true, false, 11, 128), blocks, Sample::s16);
    Reals coefficients = pass(rows, channels, false, false, 15);
    const Real usual = planner_.entry(constants_, x_ - shifted(x_, 3) * block_side,
                                      y_ - shifted(y_, 3) * block_side, 1 + divisor);
    const Real spacing = clamped(round_down((usual * step_scale_ + 50) / 100), 1, 255);
    // The forward transform leaves its results 8 times too large.
    for (Real& value : coefficients)
      value = round_down((magnitude(value) + spacing * 4) / (spacing * 8)) *
              choose(value < 0, -spacing, spacing);
    const Pixel quantised = held(coefficients, blocks, Sample::s16);
    const Pixel columns = held(pass(quantised, channels, false, true, 11), blocks, Sample::s16);
    Reals decoded = pass(columns, channels, true, true, 18);
    for (Real& level : decoded) level = level + 128;
    return held(decoded, domain(divisor, 1, 1), Sample::u8);
  }

  // The means of 2×2 pixels of chroma, whose rounding alternates from column to column.
  Pixel halved(const Pixel& source) {
    Reals means;
    for (const std::size_t c : {1, 2}) {
      Real sum = 1 + x_ - shifted(x_, 1) * 2;
      for (const int corner : {0, 1, 2, 3})
        sum = sum + at(source, c, x_ * 2 + (corner & 1), y_ * 2 + (corner >> 1));
      means.push_back(shifted(sum, 2));
    }
    return held(means, domain(2, block_side, 1), Sample::u8);
  }

  // Chroma at the picture's size, by a triangle filter. libjpeg only repeats the chroma of a
  // picture of four columns or fewer.
  [[nodiscard]] Real doubled(const Pixel& chroma, std::size_t channel) const {
    const Real column = shifted(x_, 1);
    const Real row = shifted(y_, 1);
    const Real is_odd = x_ - column * 2;
    const Real next_row = row + (y_ - row * 2) * 2 - 1;
    const auto down = [&](Real place) {
      return at(chroma, channel, place, row) * 3 + at(chroma, channel, place, next_row);
    };
    return choose(planner_.position(Opcode::width) > 4,
                  shifted(down(column) * 3 + down(column + is_odd * 2 - 1) + 8 - is_odd, 4),
                  at(chroma, channel, column, row));
  }

  Planner& planner_;
  PictureId constants_;
  Real step_scale_;
  Real x_;
  Real y_;
};

void lower_jpeg_artifacts(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.require_picture();
  pixel.unpremultiply();
  Pixel bytes = pixel;
  bytes.convert(Sample::u8);
  bytes.set_levels(RoundTrip(step, planner).of(bytes));
  bytes.convert_like(pixel);
  pixel.color = bytes.color;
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
