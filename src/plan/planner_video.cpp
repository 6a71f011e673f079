// Reads and writes 4:2:0 video frames. Each chroma sample is read for 2×2 pixels, and is written as
// their mean.

#include "image/format.hpp"
#include "plan/planner.hpp"
#include "plan/ycbcr.hpp"

namespace pixfuse::detail {
namespace {

using Part = Picture::Part;

// A 10-bit code lies in the top bits of a 16-bit sample, so its unit is 64.
constexpr double u10_step = 64;

}  // namespace

Pixel Planner::open_video(Picture picture) {
  const Format format = picture.format;
  const Sample type = work_sample(format.sample);
  picture.part = Part::luma;
  const PictureId luma = add_picture(picture);
  picture.part = Part::chroma;
  const PictureId chroma = add_picture(picture);

  Pixel pixel{&program_, luma, {program_.input(luma, 0, type)}};
  const auto code = [&](Value sample) {
    const Real level = pixel.level(sample);
    return type == Sample::u8 ? level : round_down(level * (1 / u10_step));
  };
  const auto chroma_code = [&](int slot) {
    return code(program_.fetch(program_.input(chroma, slot, type), math::Reach::halved,
                               math::Edge::replicate, no_value, no_value));
  };
  const Triple codes{code(pixel.color[0]), chroma_code(0), chroma_code(1)};
  if (options_.keeps_video_codes) pixel.video_codes = format;
  pixel.set_levels(options_.keeps_video_codes ? codes
                                              : Ycbcr(format).decode(codes, full_scale(type)));
  return pixel;
}

PictureId Planner::store_video(Format destination) {
  const Sample type = work_sample(destination.sample);
  const auto sample_of = [&](Real code) {
    if (type != Sample::u8) code = least(round_down(code + 0.5), 1023) * u10_step;
    return program_.round(code.in(program_), type);
  };

  std::vector<Value> luma;
  std::vector<Value> chroma;
  if (pixel_.channels() == as_opened_ && plan_.pictures[0].format == destination) {
    luma = {program_.input(0, 0, type)};
    chroma = {program_.input(1, 0, type), program_.input(1, 1, type)};
  } else {
    // Colours are clamped first, because one past white or below black would be coded as another
    // hue.
    if (sample() == Sample::s16 || sample() == Sample::f32)
      pixel_.change_levels([&](Real level) { return least(greatest(0, level), white()); });
    hold(pixel_);
    const Ycbcr coding(destination);
    // `levels` are the sums of `count` pixels.
    const auto codes_of = [&](const Triple& levels, double count) {
      if (!pixel_.video_codes) return coding.encode(levels, count * white());
      return Ycbcr(*pixel_.video_codes)
          .recode({levels[0] / count, levels[1] / count, levels[2] / count}, coding);
    };
    luma = {sample_of(codes_of(pixel_.rgb_levels(), 1)[0])};
    Triple sums;
    for (std::size_t c = 0; c < sums.size(); ++c) {
      const auto at = [&](double x, double y) {
        return pixel_.level(program_.fetch(pixel_.color[c % pixel_.color.size()],
                                           math::Reach::doubled, math::Edge::replicate,
                                           Real(x).in(program_), Real(y).in(program_)));
      };
      sums[c] = (at(0, 0) + at(1, 0)) + (at(0, 1) + at(1, 1));
    }
    const Triple codes = codes_of(sums, 4);
    chroma = {sample_of(codes[1]), sample_of(codes[2])};
  }

  const auto store_part = [&](Part part, const std::vector<Value>& samples) {
    const PictureId target =
        add_picture({Picture::Kind::output, destination, pixel_.domain, {}, part});
    add_stage({.domain = target,
               .load = samples,
               .work = plan_.pictures[target].stage_format(),
               .target = target},
              false);
    return target;
  };
  const PictureId result = store_part(Part::luma, luma);
  store_part(Part::chroma, chroma);
  return result;
}

}  // namespace pixfuse::detail
