#include "plan/planner.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/fail.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail {
namespace {

using Kind = Picture::Kind;

// A step adds a table or two, or up to four branches.
constexpr std::size_t most_pictures_in_a_chain = 8;
constexpr std::size_t most_pictures_in_a_branch = 2;
// The time that a kernel takes to compile grows faster than its size.
constexpr int most_cost_of_a_chain = 8192;
static_assert(most_pictures_in_a_chain + 4 * most_pictures_in_a_branch < most_fetched);

Format format_of(const ProgramBuilder& program, const std::vector<Value>& channels) {
  return nearest_format({Channels::rgb, program.type_of(channels[0])}, channels.size() > 2,
                        channels.size() % 2 == 0);
}

}  // namespace

Planner::Planner(std::optional<Format> input, std::optional<Size> input_size,
                 const NamedViews& named, bool keeps_video_codes)
    : keeps_video_codes_(keeps_video_codes), input_size_(input_size), named_(named) {
  if (input) pixel_ = open({Kind::input, *input});
  as_opened_ = pixel_.channels();
}

PictureId Planner::add_picture(Picture picture) {
  plan_.pictures.push_back(std::move(picture));
  return static_cast<PictureId>(plan_.pictures.size()) - 1;
}

PictureId Planner::add_numbers(Kind kind, int count) {
  const PictureId row =
      add_picture({kind, gray8, no_picture, count * static_cast<int>(sizeof(double)), 1});
  plan_.pictures[row].holds_numbers = true;
  if (kind == Kind::output) {
    plan_.result = row;
    plan_.value_count = count;
  }
  return row;
}

PictureId Planner::add_stage(PendingStage pending, PictureId target, bool is_for_step) {
  pending.target = target;
  pending.steps = std::exchange(steps_, {});
  if (!step_.empty() && (is_for_step || pending.steps.empty())) pending.steps.push_back(step_);
  pending_.push_back(std::move(pending));
  return target;
}

Pixel Planner::open(Picture picture) {
  const Format format = picture.format;
  if (is_yuv420(format)) return open_video(std::move(picture));
  return read_pixel(program_, add_picture(std::move(picture)), format);
}

void Planner::read_from(PictureId picture, Pixel& pixel) {
  pixel.set_channels(read_pixel(program_, picture, plan_.pictures[picture].format).channels());
}

void Planner::step(std::string text, const std::function<void()>& lower) {
  if (pixel_.program != nullptr) {
    const Reads reads = program_.reads_of(pixel_.channels());
    if (reads.pictures() > most_pictures_in_a_chain || reads.cost > most_cost_of_a_chain)
      hold(pixel_);
  }
  step_ = std::move(text);
  lower();
  if (pixel_.half) {
    std::vector<Value> channels = pixel_.channels();
    for (Value& value : channels)
      value = program_.unpack(program_.pack(value, *pixel_.half), *pixel_.half);
    pixel_.set_channels(channels);
  }
  program_.end_step();
  if (!step_.empty()) steps_.push_back(std::exchange(step_, {}));
}

Pixel Planner::branch(std::string_view step, const std::string& name,
                      const std::function<void()>& lower) {
  if (name.empty() && reads_a_filter()) hold(pixel_);
  const Pixel own = pixel_;
  if (!name.empty()) {
    const auto found = named_.find(name);
    if (found == named_.end()) {
      fail(ErrorCode::invalid_pipeline,
           "{0}: ${1} has no picture; give it one with --with {1}=FILE, or in the options' inputs",
           step, printable(name));
    }
    check_format(found->second.format, "$" + name);
    if (!opened_.contains(name)) {
      const bool has_8_bit_levels = found->second.has_8_bit_levels();
      opened_[name] = open({.kind = Kind::named,
                            .format = found->second.format,
                            .name = name,
                            .has_8_bit_levels = has_8_bit_levels});
      opened_[name].outcome.has_8_bit_levels = has_8_bit_levels;
    }
    pixel_ = opened_[name];
  }
  std::vector<std::string> steps = std::exchange(steps_, {});
  std::string text = std::exchange(step_, {});
  lower();
  std::vector<Value> both = own.channels();
  std::ranges::copy(pixel_.channels(), std::back_inserter(both));
  if (program_.reads_of(both).pictures() >
      program_.reads_of(own.channels()).pictures() + most_pictures_in_a_branch)
    hold(pixel_);
  steps_ = std::move(steps);
  step_ = std::move(text);
  return std::exchange(pixel_, own);
}

void Planner::require_same_size(const Pixel& second, std::string role) {
  if (second.domain != pixel_.domain)
    plan_.size_checks.push_back({second.domain, pixel_.domain, std::move(role)});
}

void Planner::start_picture(Sample type, std::int32_t width, std::int32_t height) {
  const PictureId domain =
      width == 0 ? pixel_.domain : add_picture({Kind::blank, gray8, no_picture, width, height});
  pixel_ = {&program_, domain, std::vector(3, program_.constant(0, Sample::f32))};
  pixel_.convert(type);
  pixel_.outcome.space = ColorSpace::other;
}

bool Planner::reads_a_filter() const {
  const std::vector<PictureId> streamed = program_.reads_of(pixel_.channels()).streamed;
  return streamed.size() == 1 && std::ranges::any_of(pending_, [&](const PendingStage& pending) {
           return pending.filter && pending.target == base_of(plan_, streamed[0]);
         });
}

void Planner::hold(Pixel& pixel) {
  const std::vector<Value> channels = pixel.channels();
  const auto is_held = [&](Value value) {
    const Instruction& instruction = program_.code()[value];
    return instruction.opcode == Opcode::input &&
           instruction.picture == program_.code()[channels[0]].picture;
  };
  if (std::ranges::all_of(channels, is_held)) return;
  const Format format = pixel.format();
  const PictureId held = add_picture({Kind::scratch, format, pixel.domain});
  read_from(add_stage({pixel.domain, pixel.slots(format), format}, held, false), pixel);
}

void Planner::prepare_to_filter() {
  const Reads reads = program_.reads_of(pixel_.channels());
  if (reads.position || !fits_a_filter(reads, 1) || reads_a_filter()) hold(pixel_);
}

void Planner::filter(Filter filter, std::optional<Sample> result) {
  Format format = pixel_.format();
  format.sample = result.value_or(format.sample);
  add_filter(std::move(filter), {Kind::scratch, format, pixel_.domain});
}

void Planner::add_filter(Filter filter, Picture result, std::vector<PictureId> maps) {
  prepare_to_filter();
  const Format format = pixel_.format();
  PendingStage pending{pixel_.domain, pixel_.slots(format), format,
                       no_picture,    std::move(filter),    std::move(maps)};
  const bool has_own_size = result.like == no_picture;
  const PictureId target = add_stage(std::move(pending), add_picture(std::move(result)), true);
  read_from(target, pixel_);
  if (has_own_size) pixel_.domain = target;
  step_.clear();
}

PictureId Planner::add_table(std::shared_ptr<const ConstantTable> table) {
  const View& view = table->view();
  return add_picture({Kind::table, view.format, no_picture, view.width, view.height,
                      Picture::Part::whole, "", std::move(table)});
}

PictureId Planner::reduce(const std::vector<Value>& channels, const Measurement& measurement,
                          Kind kind) {
  PendingStage pending{pixel_.domain, channels, format_of(program_, channels)};
  pending.measurement = measurement;
  const int count = measurement.values_per_slot * static_cast<int>(channels.size());
  return add_stage(std::move(pending), add_numbers(kind, count), true);
}

void Planner::tabulate_numbers(PictureId numbers, const math::Tabulation& how, PictureId target) {
  PendingStage pending{numbers, {program_.input(numbers, 0, Sample::u8)}, gray8};
  pending.tabulation = how;
  add_stage(std::move(pending), target, true);
}

PictureId Planner::tabulate(const std::vector<Value>& channels, math::Statistic statistic,
                            const math::Tabulation& how) {
  const int entries = how.rule <= math::Rule::clahe ? how.bins : 2;
  const int rows = how.tiles_across * how.tiles_down * static_cast<int>(channels.size());
  const PictureId table = add_picture({Kind::scratch, gray32f, no_picture, entries, rows});
  if (how.rule != math::Rule::clahe) {
    tabulate_numbers(reduce(channels, {statistic, how.bins}, Kind::scratch), how, table);
    return table;
  }
  PendingStage pending{pixel_.domain, channels, format_of(program_, channels)};
  pending.tabulation = how;
  return add_stage(std::move(pending), table, true);
}

Real Planner::entry(PictureId table, Real column, Real row, int slot) {
  return {program_, program_.fetch(program_.input(table, slot, Sample::f32), math::Reach::absolute,
                                   math::Edge::replicate, column.in(program_), row.in(program_))};
}

void Planner::measure(const Measurement& measurement) {
  pixel_.unpremultiply();
  if (reads_a_filter()) hold(pixel_);
  reduce(pixel_.channels(), measurement, Kind::output);
}

void Planner::measure_mean(Real value, const math::Tabulation& how) {
  const PictureId mean = reduce({value.in(program_)}, {math::Statistic::mean}, Kind::scratch);
  tabulate_numbers(mean, how, add_numbers(Kind::output, 1));
}

Plan Planner::finish(std::optional<Format> destination) {
  if (plan_.value_count == 0) {
    Format format = pixel_.format();
    const bool had_ignored_slot = pixel_.order == Channels::rgbx || pixel_.order == Channels::bgrx;
    if (had_ignored_slot && channel_count(format) == 3) format.channels = pixel_.order;
    format.sample = pixel_.half.value_or(format.sample);
    format = destination.value_or(format);
    adapt_to(format);
    plan_.layout = pixel_.layout;
    plan_.outcome = pixel_.outcome;
    if (is_yuv420(format)) {
      store_video(format);
    } else {
      plan_.result = add_picture({Kind::output, format, pixel_.domain});
      add_stage({pixel_.domain, pixel_.slots(format), plan_.pictures.back().stage_format()},
                plan_.result, false);
    }
  }
  make_stages(program_, std::move(pending_), plan_);
  return std::move(plan_);
}

void Planner::adapt_to(Format destination) {
  Format result = pixel_.format();
  result.sample = pixel_.half.value_or(result.sample);
  if (is_data(result) &&
      (channel_count(result) != channel_count(destination) || !has_alpha_slot(destination))) {
    fail(ErrorCode::format_mismatch,
         "output: {} can't hold the {} result, whose {} channels are plain data; {}",
         to_string(destination), to_string(result), channel_count(result), how_to_name_channels);
  }
  if (has_color(result) && !has_color(destination)) {
    fail(ErrorCode::format_mismatch,
         "output: {} can't hold the colour of the {} result; add the step gray",
         to_string(destination), to_string(result));
  }
  if (has_alpha(result) && !has_alpha_slot(destination)) {
    fail(ErrorCode::format_mismatch,
         "output: {} can't hold the alpha of the {} result; add the step drop_alpha or flatten",
         to_string(destination), to_string(result));
  }
  if (is_yuv420(destination)) return;
  // Alpha is applied or removed in the deeper of the two types, where it loses least.
  const Sample type = work_sample(destination.sample);
  if (sample_bytes(type) > sample_bytes(sample())) pixel_.convert(type);
  plan_.stays_premultiplied = pixel_.stays_premultiplied;
  if (destination.alpha != Alpha::premultiplied && !pixel_.stays_premultiplied) {
    pixel_.unpremultiply();
  } else {
    pixel_.premultiply();
  }
  pixel_.convert(type);
}

}  // namespace pixfuse::detail
