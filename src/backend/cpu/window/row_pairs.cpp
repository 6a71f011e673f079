#include "backend/cpu/window/row_pairs.hpp"

#include <algorithm>
#include <cstring>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/pixel_size.hpp"
#include "image/format.hpp"

namespace pixfuse::detail::cpu {
namespace {

using Make = std::function<void(const RowPair&)>;

// Calls use(pair) with each pair's whole rows, as `source` gives them.
template <class Source, class Row, class Use>
void walk_down(const StripTask& task, Source& source, const Row& row_at, const Use& use) {
  const int radius = task.stage.around().radius_y;
  RowWriter writer(task, 2);
  RowPair pair{.count = task.row_samples()};
  for (std::int32_t y = task.begin; y < task.end; y += 2) {
    const std::int32_t next = std::min(y + 1, task.end - 1);
    for (int k = 0; k < 2 * radius + 2; ++k)
      pair.rows[k] = row_at(std::min(y - radius + k, next + radius));
    pair.results = {writer.start(y), writer.start(next)};
    for (int k = 0; k < 2; ++k)
      pair.upcoming[k] = {source.upcoming(y + radius + 2 + k), writer.upcoming(y + 2 + k)};
    use(pair);
    for (std::int32_t own = y; own <= next; ++own) writer.finish(own);
  }
}

// Makes the pixels whose windows pass the left or the right edge. It copies those windows, so that
// the rest can be read where they lie. Each copied row has the left windows, and then the right.
class Ends {
 public:
  explicit Ends(const StripTask& task)
      : radius_(task.stage.around().radius_x),
        source_bytes_(pixel_bytes(task.stage.work)),
        result_bytes_(pixel_bytes(task.stage.result)),
        last_offset_((task.width() - radius_) * result_bytes_) {
    const Neighbourhood& around = task.stage.around();
    for (int i = 0; i < 6 * radius_; ++i) {
      const int x = i < 3 * radius_ ? i - radius_ : task.width() + i - 5 * radius_;
      columns_[i] = math::border_index(x, task.width(), around.border);
    }
    for (std::size_t k = 0; k < windows_.size(); ++k) {
      fill_constant(around, task.stage.work.sample, least_row_samples, windows_[k].data());
      copies_.rows[k] = windows_[k].data();
    }
    copies_.results = {results_[0].data(), results_[1].data()};
    copies_.count = std::size_t{4} * radius_ * channel_count(task.stage.work);
    copies_.upcoming.fill({windows_.data(), results_.data()});
  }

  void copy_windows(const RowPair& pair) {
    visit_pixel_size(source_bytes_, [&](auto size) {
      for (int i = 0; i < 6 * radius_; ++i) {
        const std::ptrdiff_t column = columns_[i];
        for (int k = 0; k < 2 * radius_ + 2 && column != math::outside; ++k)
          std::memcpy(&windows_[k][i * size], pair.rows[k] + column * size, size);
      }
    });
  }

  void make_results(const Make& make) const { make(copies_); }

  void copy_results(const RowPair& pair) const {
    visit_pixel_size(result_bytes_, [&](auto size) {
      for (const int k : {1, 0}) {
        for (int i = 0; i < radius_; ++i) {
          std::memcpy(pair.results[k] + i * size, &results_[k][i * size], size);
          std::memcpy(pair.results[k] + last_offset_ + i * size,
                      &results_[k][(3 * radius_ + i) * size], size);
        }
      }
    });
  }

 private:
  using Row = std::array<std::byte, sizeof(float) * 2 * least_row_samples>;

  alignas(64) std::array<Row, 2 * RowPair::widest_radius + 2> windows_{};
  alignas(64) std::array<Row, 2> results_{};
  int radius_;
  std::ptrdiff_t source_bytes_;
  std::ptrdiff_t result_bytes_;
  std::ptrdiff_t last_offset_;
  std::array<int, std::size_t{6} * RowPair::widest_radius> columns_{};
  RowPair copies_;
};

}  // namespace

void for_each_row_pair(const StripTask& task, bool as_keys, const Make& make) {
  const int radius = task.stage.around().radius_x;
  const std::size_t end_samples = std::size_t{2} * radius * channel_count(task.stage.work);
  as_keys = as_keys && task.stage.work.sample == Sample::f32;
  if (as_keys || task.row_samples() < end_samples + least_row_samples) {
    BorderedRows source = as_keys ? rows_of_keys(task, radius, 2 * radius + 2)
                                  : BorderedRows(task, radius, 2 * radius + 2);
    return walk_down(
        task, source, [&](std::int32_t y) { return source.row<std::byte>(y); }, make);
  }
  RowReader source(task, 2 * radius + 2);
  Ends ends(task);
  const int lead_bytes = radius * pixel_bytes(task.stage.result);
  walk_down(
      task, source, [&](std::int32_t y) { return source.row(y); },
      [&](const RowPair& whole) {
        RowPair inner = whole;
        inner.count -= end_samples;
        for (std::byte*& result : inner.results) result += lead_bytes;
        // The long stretch comes between, since a vector's load waits for small stores to complete.
        ends.copy_windows(whole);
        make(inner);
        ends.make_results(make);
        ends.copy_results(whole);
      });
}

}  // namespace pixfuse::detail::cpu
