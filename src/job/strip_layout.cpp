#include "job/strip_layout.hpp"

#include <algorithm>
#include <cmath>

#include "base/integers.hpp"
#include "base/thread_pool.hpp"
#include "ir/needs.hpp"

namespace pixfuse::detail::io {
namespace {

// A strip has this many times the rows that it shares with its neighbours, which are worked on
// twice.
constexpr double strip_to_overlap = 4;
// A strip this small stays in a core's cache from its reading to its writing.
constexpr double cached_bytes = 256 << 10;
// What the ring buffer may take when steps shrink the picture, unless one row of the result needs
// more.
constexpr double most_ring_bytes = 48 << 20;
// Memory below this isn't worth saving by holding the result.
constexpr std::uint64_t negligible_bytes = 8 << 20;

bool has_input(const Binding& binding) {
  return binding.plan->pictures[input_picture].kind == Picture::Kind::input;
}

std::uint64_t held_row_bytes(const Binding& binding, PictureId picture) {
  return std::uint64_t{1} * binding.values->held(picture).columns.length() *
         pixel_bytes(binding.views[picture].format);
}

// Measures how many rows of each picture a strip of the result needs.
class Pacing {
 public:
  explicit Pacing(const Binding& binding)
      : binding_(binding),
        height_(binding.result().whole.height),
        all_(needs_of(binding, {0, height_})),
        middle_(needs_of(binding, {height_ / 2, height_ / 2 + 1})) {}

  // How many more of a picture's rows each further row of the result needs.
  [[nodiscard]] double pace(PictureId picture) const {
    return 1.0 * all_[picture].rows.length() / height_;
  }
  // How many of a picture's rows a strip needs beyond its pace. It shares them with its neighbours.
  [[nodiscard]] double overlap(PictureId picture) const {
    return std::max(middle_[picture].rows.length() - std::ceil(pace(picture)), 0.0);
  }
  // The most that any filter's source overlaps, in rows of the result.
  [[nodiscard]] double filters_overlap() const {
    double most = 0;
    for (const Stage& stage : binding_.plan->stages) {
      if (!stage.is<Filter>() || reads_source_whole(stage)) continue;
      const PictureId source = binding_.plan->base_of(stage.source);
      most = std::max(most, overlap(source) / std::max(pace(source), 1.0));
    }
    return most;
  }
  [[nodiscard]] bool shrinks_input() const {
    return has_input(binding_) && pace(input_picture) >= 2;
  }

  // The bytes in the scratch pictures of one strip.
  [[nodiscard]] std::uint64_t scratch_bytes(std::int32_t strip_rows) const {
    double bytes = 0;
    for (const Stage& stage : binding_.plan->stages) {
      if (binding_.plan->pictures[stage.target].kind != Picture::Kind::scratch) continue;
      const double rows = std::min(strip_rows * pace(stage.target) + overlap(stage.target),
                                   1.0 * all_[stage.target].rows.length());
      bytes += rows * static_cast<double>(held_row_bytes(binding_, stage.target));
    }
    return static_cast<std::uint64_t>(bytes);
  }

 private:
  const Binding& binding_;
  std::int32_t height_;
  std::vector<Rect> all_;
  std::vector<Rect> middle_;
};

// Sets the strips' height and the number of workers. Where each row of the result takes many of the
// input's, strips are made shorter and then fewer, until the ring is small enough.
void choose_strips(const Binding& binding, const Pacing& pacing, std::int32_t multiple, int threads,
                   StripLayout& layout) {
  const std::int32_t height = binding.result().whole.height;
  double rows = strip_to_overlap * pacing.filters_overlap();
  double workers = threads;
  if (pacing.shrinks_input()) {
    const double overlap = pacing.overlap(input_picture);
    const double ring_rows =
        most_ring_bytes / static_cast<double>(held_row_bytes(binding, input_picture));
    // The rows of the result that may be in the making at once.
    const double at_once = std::max(ring_rows - overlap, 0.0) / pacing.pace(input_picture);
    rows = std::min(rows, std::max(at_once / workers, pacing.filters_overlap()));
    workers =
        std::min(workers, std::max(std::floor(at_once / std::max(rows, 1.0 * multiple)), 2.0));
    rows = std::min(rows, at_once / workers);
  }
  layout.strip_rows = static_cast<std::int32_t>(std::min<std::int64_t>(
      round_up(std::max<std::int64_t>(static_cast<std::int64_t>(rows), 1), multiple), height));
  layout.workers = static_cast<int>(
      std::min<std::int64_t>(static_cast<int>(workers), ceil_div(height, layout.strip_rows)));
}

// Sets the input rows that each strip needs, and the ring's height. A strip that goes to a writer
// includes the row above it, which PNG's filters read.
void find_input_rows(const Binding& binding, StripLayout& layout) {
  const std::int32_t height = binding.result().whole.height;
  const Interval held = binding.values->held(input_picture).rows;
  std::vector<Interval>& rows = layout.input_rows;
  for (std::int64_t top = 0; top < height; top += layout.strip_rows) {
    const Interval strip{
        static_cast<std::int32_t>(layout.holds_result || top == 0 ? top : top - 1),
        static_cast<std::int32_t>(std::min<std::int64_t>(top + layout.strip_rows, height))};
    const Interval needed = needs_of(binding, strip)[input_picture].rows;
    const std::int32_t read = rows.empty() ? held.begin + 1 : rows.back().end;
    rows.push_back({needed.is_empty() ? read - 1 : needed.begin, std::max(needed.end, read)});
  }
  for (std::size_t i = rows.size() - 1; i-- > 0;)
    rows[i].begin = std::min(rows[i].begin, rows[i + 1].begin);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t oldest = i - std::min<std::size_t>(i, layout.workers - 1);
    layout.ring_rows = std::max(layout.ring_rows, rows[i].end - rows[oldest].begin);
  }
}

StripLayout layout_for(const Binding& binding, const Pacing& pacing, std::int32_t writer_rows,
                       int threads) {
  const std::uint64_t result_row_bytes = held_row_bytes(binding, binding.plan->result());
  const std::uint64_t input_row_bytes =
      has_input(binding) ? held_row_bytes(binding, input_picture) : 0;
  const double row_bytes =
      std::max(static_cast<double>(result_row_bytes),
               static_cast<double>(input_row_bytes) * pacing.pace(input_picture));
  const auto cached_rows = static_cast<std::int32_t>(std::max(cached_bytes / row_bytes, 1.0));

  StripLayout layout{.holds_result = writer_rows == 0};
  choose_strips(binding, pacing, layout.holds_result ? cached_rows : writer_rows, threads, layout);
  if (has_input(binding)) find_input_rows(binding, layout);
  // A worker holds its strip twice: as it is made, and as it is encoded.
  const std::uint64_t result_rows =
      layout.holds_result ? binding.result().whole.height
                          : std::uint64_t{2} * layout.workers * (layout.strip_rows + 1);
  layout.size_bytes = layout.ring_rows * input_row_bytes + result_rows * result_row_bytes +
                      layout.workers * pacing.scratch_bytes(layout.strip_rows);
  return layout;
}

}  // namespace

std::string_view obstacle_in_steps(const Binding& binding) {
  const Plan& plan = *binding.plan;
  const auto wraps = [](const Stage& stage) {
    return stage.is<Filter>() && stage.around().border == math::Edge::wrap;
  };
  if (!can_run_in_strips(binding)) return "a step needs the whole picture";
  if (std::ranges::any_of(plan.stages, wraps)) return "a wrap border needs the whole picture";
  for (PictureId i = 0; i < std::ssize(plan.pictures); ++i) {
    if (plan.pictures[i].kind == Picture::Kind::subview && binding.values->regions[i].step_y < 0)
      return "a vertical flip needs the whole picture";
  }
  // So few strips would repeat much work, and save little memory.
  const Pacing pacing(binding);
  const double overlap = pacing.filters_overlap();
  if (!pacing.shrinks_input() && overlap > 0 &&
      2 * strip_to_overlap * overlap >= binding.result().whole.height)
    return "the radii add up to a sixteenth of the height or more";
  return {};
}

StripLayout lay_out_strips(const Binding& binding, std::int32_t writer_rows, int threads) {
  const Pacing pacing(binding);
  threads = thread_count(threads);
  StripLayout streamed = layout_for(binding, pacing, writer_rows, threads);
  if (streamed.holds_result || streamed.size_bytes <= negligible_bytes) return streamed;
  StripLayout gathered = layout_for(binding, pacing, 0, threads);
  return gathered.size_bytes < streamed.size_bytes ? std::move(gathered) : std::move(streamed);
}

}  // namespace pixfuse::detail::io
