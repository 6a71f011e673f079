#include "plan/planner.hpp"

#include <utility>

#include "core/fail.hpp"
#include "core/format.hpp"

namespace pixfuse::detail {

namespace {

// read(slot) gives a sample.
template <class Read>
Pixel read_pixel(Format format, const Read& read) {
  const Slots slots = slots_of(format);
  Pixel pixel{.color = {}, .alpha = {}, .premultiplied = format.alpha == Alpha::premultiplied};
  for (int c = 0; c < (has_color(format) ? 3 : 1); ++c) pixel.color.push_back(read(slots.color[c]));
  if (has_alpha(format)) pixel.alpha = read(slots.alpha);
  return pixel;
}

}  // namespace

Planner::Planner(Format input, const NamedViews* named) : input_(input), named_(named) {
  stage_.input = input;
  open_program(input);
}

Value Planner::full() {
  return program_.constant(full_scale(sample()), sample());
}

void Planner::unpremultiply() {
  if (!pixel_.premultiplied) return;
  for (Value& color : pixel_.color) color = program_.unpremultiply(color, *pixel_.alpha);
  pixel_.premultiplied = false;
}

void Planner::convert(Sample type) {
  for (Value& color : pixel_.color) color = program_.convert(color, type);
  if (pixel_.alpha) pixel_.alpha = program_.convert(*pixel_.alpha, type);
}

void Planner::filter(const BoxFilter& box) {
  if (stage_.box || stage_.other) start_stage();
  const Format format = current_format();
  stage_.work = format;
  stage_.load = close_program(format);
  stage_.box = box;
  stage_.box->float_area = box.line_sum(box.line_sum(1));
  open_program(format);
}

Pixel Planner::named_input(std::string_view step, const std::string& name) {
  if (named_ == nullptr || !named_->contains(name)) {
    fail(ErrorCode::invalid_pipeline,
         "{0}: ${1} has no picture; give it one with --with {1}=FILE, or in the options' inputs",
         step, printable(name));
  }
  const Format format = named_->at(name).format;
  check_format(format, "$" + name);
  if (stage_.box || (stage_.other && stage_.other->name != name)) start_stage();
  stage_.other = {name, format};
  return read_pixel(format, [&](int slot) { return program_.other(slot, format.sample); });
}

void Planner::measure(const Measurement& measurement) {
  unpremultiply();
  if (stage_.box) start_stage();
  stage_.measurement = measurement;
}

Plan Planner::finish(std::optional<Format> destination) {
  if (stage_.measurement) {
    destination = nearest_format({Channels::rgb, sample()}, pixel_.color.size() == 3,
                                 pixel_.alpha.has_value());
  } else if (!destination) {
    destination = current_format();
    const bool had_ignored_slot = channel_count(input_) == 4 && !has_alpha(input_);
    if (had_ignored_slot && channel_count(*destination) == 3)
      destination->channels = input_.channels;
  }
  adapt_to(*destination);
  close_stage(*destination);
  return std::move(plan_);
}

Format Planner::current_format() const {
  const Format like{input_.channels, sample(),
                    pixel_.premultiplied ? Alpha::premultiplied : Alpha::straight};
  return nearest_format(like, pixel_.color.size() == 3, pixel_.alpha.has_value());
}

void Planner::start_stage() {
  const Format format = current_format();
  close_stage(format);
  stage_.input = format;
  open_program(format);
}

void Planner::open_program(Format format) {
  program_ = {};
  program_slots_ = channel_count(format);
  pixel_ = read_pixel(format, [&](int slot) { return program_.input(slot, format.sample); });
}

Program Planner::close_program(Format format) {
  const Slots slots = slots_of(format);
  std::vector<Value> outputs(channel_count(format), full());
  for (std::size_t c = 0; c < 3; ++c)
    outputs[slots.color[c]] = pixel_.color[c % pixel_.color.size()];
  if (pixel_.alpha) outputs[slots.alpha] = *pixel_.alpha;
  return program_.finish(std::move(outputs), program_slots_);
}

void Planner::close_stage(Format output) {
  stage_.output = output;
  if (!stage_.box) {
    stage_.work = output;
    stage_.load = close_program(output);
    program_ = {};
    std::vector<Value> slots(channel_count(output));
    for (int slot = 0; slot < std::ssize(slots); ++slot)
      slots[slot] = program_.input(slot, output.sample);
    stage_.store = program_.finish(std::move(slots), channel_count(output));
  } else {
    stage_.store = close_program(output);
  }
  plan_.push_back(std::exchange(stage_, {}));
}

void Planner::adapt_to(Format destination) {
  const Format result = current_format();
  if (has_color(result) && !has_color(destination)) {
    fail(ErrorCode::format_mismatch,
         "output: {} can't hold the colour of the {} result; add the step gray",
         to_string(destination), to_string(result));
  }
  if (has_alpha(result) && !has_alpha(destination)) {
    fail(ErrorCode::format_mismatch,
         "output: {} can't hold the alpha of the {} result; add the step drop_alpha",
         to_string(destination), to_string(result));
  }
  // Alpha is applied or removed in the deeper of the two types, where it loses least.
  if (sample_bytes(destination.sample) > sample_bytes(sample())) convert(destination.sample);
  if (destination.alpha == Alpha::straight) {
    unpremultiply();
  } else if (pixel_.alpha && !pixel_.premultiplied) {
    for (Value& color : pixel_.color) color = program_.premultiply(color, *pixel_.alpha);
  }
  convert(destination.sample);
}

}  // namespace pixfuse::detail
