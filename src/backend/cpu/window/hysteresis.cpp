// Canny's hysteresis. Each thread flood-fills its own strip from every weak edge that touches a
// strong one. One thread then does the same from the rows where strips meet, and its fills may
// cross the whole picture.

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "backend/cpu/objects/objects.hpp"
#include "backend/cpu/work_rows.hpp"
#include "base/integers.hpp"
#include "base/thread_pool.hpp"
#include "math/edge.hpp"

namespace pixfuse::detail::cpu {
namespace {

class Flood {
 public:
  Flood(const View& marks, std::int32_t top, std::int32_t bottom)
      : marks_(marks), top_(top), bottom_(bottom) {}

  void from_row(std::int32_t y) {
    math::u8* const first = row(y);
    math::u8* const end = first + marks_.width;
    for (math::u8* mark = first; mark != end; ++mark) {
      mark = static_cast<math::u8*>(std::memchr(mark, math::weak_edge, end - mark));
      if (mark == nullptr) return;
      const auto x = static_cast<std::int32_t>(mark - first);
      int highest = 0;
      around(x, y, [&](math::u8& other, int /*x*/, int /*y*/) { highest |= other; });
      if (highest == math::strong_edge) spread(x, y);
    }
  }

 private:
  [[nodiscard]] math::u8* row(std::int32_t y) const {
    return reinterpret_cast<math::u8*>(address_of(marks_.planes[0], 0, y));
  }

  template <class Visit>
  void around(std::int32_t x, std::int32_t y, const Visit& visit) const {
    const std::int32_t left = std::max(x - 1, 0);
    const std::int32_t right = std::min(x + 1, marks_.width - 1);
    for (const std::int32_t down : {std::max(y - 1, top_), y, std::min(y + 1, bottom_ - 1)}) {
      math::u8* const marks = row(down);
      for (const std::int32_t across : {left, x, right}) visit(marks[across], across, down);
    }
  }

  void spread(std::int32_t first_x, std::int32_t first_y) {
    row(first_y)[first_x] = math::strong_edge;
    for (waiting_.emplace_back(first_x, first_y); !waiting_.empty();) {
      const auto [x, y] = waiting_.back();
      waiting_.pop_back();
      around(x, y, [&](math::u8& mark, std::int32_t across, std::int32_t down) {
        if (mark != math::weak_edge) return;
        mark = math::strong_edge;
        waiting_.emplace_back(across, down);
      });
    }
  }

  const View marks_;
  std::int32_t top_;
  std::int32_t bottom_;
  std::vector<std::pair<std::int32_t, std::int32_t>> waiting_;
};

// Marks as strong each weak edge that is joined to a strong one, in place.
void join_edges(const View& marks, int threads) {
  const auto rows = static_cast<std::int32_t>(ceil_div(marks.height, threads));
  parallel_for(ceil_div(marks.height, rows), threads, [&](std::int64_t task) {
    const auto top = static_cast<std::int32_t>(task * rows);
    const std::int32_t bottom = std::min(top + rows, marks.height);
    Flood flood(marks, top, bottom);
    for (std::int32_t y = top; y < bottom; ++y) flood.from_row(y);
  });
  Flood flood(marks, 0, marks.height);
  for (std::int32_t y = rows; y < marks.height; y += rows) {
    flood.from_row(y - 1);
    flood.from_row(y);
  }
}

void keep_strong_edges(const StripTask& task) {
  RowWriter writer(task);
  const std::int32_t width = task.width();
  for (std::int32_t y = task.begin; y < task.end; ++y) {
    const auto* const marks =
        reinterpret_cast<const math::u8*>(address_of(task.input.planes[0], 0, y));
    std::transform(marks, marks + width, writer.start<math::u8>(y),
                   [](math::u8 mark) { return mark == math::strong_edge ? mark : math::u8{0}; });
    writer.finish(y);
  }
}

}  // namespace

StripMaker solve(const BoundStage& bound, const Hysteresis& /*hysteresis*/, int threads) {
  join_edges(bound.source, threads);
  return keep_strong_edges;
}

}  // namespace pixfuse::detail::cpu
