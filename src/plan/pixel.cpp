#include "plan/pixel.hpp"

#include <utility>

#include "core/format.hpp"

namespace pixfuse::detail {

Format Pixel::format() const {
  const Format like{order, sample(), premultiplied ? Alpha::premultiplied : Alpha::straight};
  return nearest_format(like, has_color(), alpha.has_value());
}

std::vector<Value> Pixel::channels() const {
  std::vector<Value> values = color;
  if (alpha) values.push_back(*alpha);
  return values;
}

void Pixel::set_channels(const std::vector<Value>& values) {
  color = values;
  alpha.reset();
  if (values.size() % 2 != 0) return;
  alpha = values.back();
  color.pop_back();
}

Value Pixel::full() const {
  return program->constant(full_scale(sample()), sample());
}

std::vector<Value> Pixel::slots(Format stored) const {
  const Slots places = slots_of(stored);
  std::vector<Value> values(channel_count(stored), full());
  for (std::size_t c = 0; c < 3; ++c) values[places.color[c]] = color[c % color.size()];
  if (alpha) values[places.alpha] = *alpha;
  if (is_half(stored.sample)) {
    for (Value& value : values) value = program->pack(value, stored.sample);
  }
  return values;
}

void Pixel::unpremultiply() {
  if (!premultiplied || !alpha) return;
  for (Value& value : color) value = program->unpremultiply(value, *alpha);
  premultiplied = stays_premultiplied = false;
}

void Pixel::premultiply() {
  if (premultiplied || !alpha) return;
  for (Value& value : color) value = program->premultiply(value, *alpha);
  premultiplied = true;
}

void Pixel::convert(Sample type) {
  half = is_half(type) ? std::optional(type) : std::nullopt;
  for (Value& value : color) value = program->convert(value, work_sample(type));
  if (alpha) alpha = program->convert(*alpha, work_sample(type));
}

void Pixel::spread() {
  color.resize(3, Value{color.front()});
}

Value Pixel::from_level(Real level) const {
  return program->round(level.in(*program), sample());
}

Value Pixel::from_share(Real share) const {
  return sample() == Sample::f32 ? from_level(share)
                                 : program->convert(share.in(*program), sample());
}

Real Pixel::alpha_share() const {
  return share(alpha.value_or(program->constant(1, Sample::f32)));
}

Triple Pixel::rgb_levels() {
  unpremultiply();
  return {level(color.front()), level(color[color.size() / 2]), level(color.back())};
}

Triple Pixel::rgb_shares() {
  unpremultiply();
  return {share(color.front()), share(color[color.size() / 2]), share(color.back())};
}

void Pixel::set_levels(std::span<const Real> levels) {
  std::vector<Value> values;
  for (const Real& real : levels) values.push_back(from_level(real));
  color = std::move(values);
}

void Pixel::set_shares(std::span<const Real> shares) {
  std::vector<Value> values;
  for (const Real& real : shares) values.push_back(from_share(real));
  color = std::move(values);
}

Pixel read_pixel(ProgramBuilder& program, PictureId picture, Format format) {
  Pixel pixel{.program = &program,
              .frame = picture,
              .premultiplied = format.alpha == Alpha::premultiplied,
              .order = format.channels};
  if (is_half(format.sample)) pixel.half = format.sample;
  const auto read = [&](int slot) {
    if (!pixel.half) return program.input(picture, slot, format.sample);
    return program.unpack(program.input(picture, slot, Sample::u16), format.sample);
  };
  const Slots slots = slots_of(format);
  for (int c = 0; c < (has_color(format) ? 3 : 1); ++c) pixel.color.push_back(read(slots.color[c]));
  if (has_alpha(format)) pixel.alpha = read(slots.alpha);
  return pixel;
}

}  // namespace pixfuse::detail
