// Labels connected pixels, by union and find among the runs of each row. A run's value is its
// parent: an earlier run of the same blob, or itself. A blob's root is therefore its first run.

#include <algorithm>
#include <utility>

#include "backend/cpu/objects/runs.hpp"
#include "base/integers.hpp"
#include "base/thread_pool.hpp"
#include "base/watch.hpp"

namespace pixfuse::detail::cpu {
namespace {

class Forest {
 public:
  Forest(const Runs& runs, bool joins_corners)
      : runs_(runs), parents_(runs.values().data()), reach_(joins_corners ? 1 : 0) {}

  void plant_row(std::int32_t y) const {
    for (std::int32_t i = runs_.first(y); i < runs_.first(y + 1); ++i) parents_[i] = i;
  }

  // Joins each run of a row to those that it touches in the row above.
  void join_to_row_above(std::int32_t y) const {
    const std::span<const PixelRun> above = runs_.row(y - 1);
    const std::int32_t first_above = runs_.first(y - 1);
    std::size_t next = 0;
    for (std::int32_t own = runs_.first(y); const PixelRun& run : runs_.row(y)) {
      while (next < above.size() && above[next].end + reach_ <= run.begin) ++next;
      std::int32_t root = root_of(own);
      for (std::size_t i = next; i < above.size() && above[i].begin < run.end + reach_; ++i) {
        const std::int32_t other = root_of(first_above + static_cast<std::int32_t>(i));
        const std::int32_t later = std::max(root, other);
        parents_[later] = root = std::min(root, other);
        next = i;
      }
      parents_[own++] = root;
    }
  }

  // Replaces each parent with its blob's number, counting from `first`. Returns the count of blobs.
  [[nodiscard]] std::int32_t number(std::int32_t first) const {
    std::int32_t next = first;
    for (std::int32_t i = 0; i < runs_.size(); ++i) {
      const std::int32_t parent = std::exchange(parents_[i], next);
      parents_[i] = parents_[parent];
      next += parent == i ? 1 : 0;
    }
    return next - first;
  }

 private:
  // It halves the path as it goes.
  [[nodiscard]] std::int32_t root_of(std::int32_t run) const {
    std::int32_t parent = parents_[run];
    while (parents_[parent] != parent) {
      run = parents_[run] = parents_[parent];
      parent = parents_[run];
    }
    return parent;
  }

  const Runs& runs_;
  std::int32_t* parents_;
  int reach_;
};

}  // namespace

StripMaker solve(const BoundStage& bound, const Labelling& labelling, int threads) {
  Runs runs = Runs::of_mask(bound, threads);
  const Forest forest(runs, labelling.joins_corners);
  const auto rows = static_cast<std::int32_t>(ceil_div(runs.height(), threads));
  parallel_ranges(runs.height(), rows, threads, [&](std::size_t top, std::size_t bottom) {
    WatchPoll poll(64);
    for (auto y = static_cast<std::int32_t>(top); std::cmp_less(y, bottom); ++y) {
      poll();
      forest.plant_row(y);
      if (std::cmp_greater(y, top)) forest.join_to_row_above(y);
    }
  });
  for (std::int32_t y = rows; y < runs.height(); y += rows) forest.join_to_row_above(y);

  const std::int32_t count = forest.number(labelling.test ? 0 : 1);
  if (labelling.test) {
    const std::vector<std::uint8_t> passes = runs.passing(*labelling.test, count);
    for (std::int32_t& value : runs.values()) value = 255 * passes[value];
  }
  return std::move(runs).painter();
}

StripMaker solve(const BoundStage& bound, const LabelSelection& selection, int threads) {
  Runs runs = Runs::of_labels(bound.source, threads);
  const std::vector<std::int32_t> labels = runs.rank_values();
  const std::vector<std::uint8_t> passes = runs.passing(selection.test, labels.size());
  for (std::int32_t& value : runs.values()) value = labels[value] * passes[value];
  return std::move(runs).painter();
}

}  // namespace pixfuse::detail::cpu
