// The exact Euclidean distance transform. Each pixel first gets its distance to the nearest 0 in
// its column. Along a row, the squared distance is then the least of the columns' parabolas.
// Vectors try the nearby columns, which settles thin shapes. The rest take the parabolas' lower
// envelope, whose cost doesn't depend on the distance.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <vector>

#include "backend/cpu/objects/objects.hpp"
#include "backend/cpu/work_rows.hpp"
#include "base/integers.hpp"
#include "base/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/objects/distance.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

// A column with no 0 has this distance, which no picture's side reaches.
constexpr std::int32_t no_zero = 1 << 30;

// Takes the distances to the nearest 0 on one side, a row further from that side.
void step_rows(const std::uint8_t* mask, const std::int32_t* before, std::size_t count,
               std::int32_t* own) {
  for_each_vector<std::int32_t>(count, [=](auto d, std::size_t i) HWY_ATTR {
    const hn::Rebind<std::uint8_t, decltype(d)> bytes;
    const auto is_zero = hn::Eq(hn::PromoteTo(d, hn::LoadU(bytes, mask + i)), hn::Zero(d));
    const auto further =
        hn::Min(hn::Add(hn::LoadU(d, before + i), hn::Set(d, 1)), hn::Set(d, no_zero));
    hn::StoreU(hn::IfThenZeroElse(is_zero, further), d, own + i);
  });
}

// Finds the distances along one row at a time.
class RowDistances {
 public:
  explicit RowDistances(std::int32_t width)
      : width_(width), heights_(width + block), squares_(width + block + 2 * reach, too_far) {}

  // `above` and `below` are each column's distances to the nearest 0 on those sides.
  void make(const std::int32_t* above, const std::int32_t* below, float* row) {
    std::int32_t* const heights = heights_.data();
    float* const squares = squares_.data() + reach;
    for_each_vector<std::int32_t>(width_, [=](auto d, std::size_t i) HWY_ATTR {
      const hn::Rebind<float, decltype(d)> floats;
      const auto height = hn::Min(hn::LoadU(d, above + i), hn::LoadU(d, below + i));
      hn::StoreU(height, d, heights + i);
      const auto real = hn::ConvertTo(floats, height);
      hn::StoreU(hn::Mul(real, real), floats, squares + i);
    });
    for (std::int32_t x = 0; x < width_;) {
      const std::int32_t count = std::min(block, width_ - x);
      x = from_nearby(squares + x, count, row + x) ? x + count : by_envelope(x, x + count, row);
    }
  }

 private:
  using Floats = hn::CappedTag<float, 16>;
  static constexpr std::int32_t lanes = hn::MaxLanes(Floats());
  static constexpr std::int32_t block = 2 * lanes;
  static constexpr int reach = 8 * lanes;  // The furthest column that vectors try.
  static constexpr float too_far = 0x1p62F;

  // Returns false if a block's distances may come from columns out of reach. The sums that matter
  // are small, and so exact.
  static bool from_nearby(const float* squares, std::int32_t count, float* row) {
    const Floats d;
    const auto own = [&](std::int32_t first) HWY_ATTR {
      return hn::IfThenElseZero(hn::FirstN(d, std::max(count - first, 0)),
                                hn::LoadU(d, squares + first));
    };
    auto low = own(0);
    auto high = own(lanes);
    constexpr int together = 4;
    for (int gap = 1;
         !hn::AllTrue(d, hn::Le(hn::Max(low, high), hn::Set(d, static_cast<float>(gap * gap))));) {
      if (gap > reach) return false;
      for (const int end = gap + together; gap < end; ++gap) {
        const auto nearer = [&](const float* middle) HWY_ATTR {
          return hn::Add(hn::Min(hn::LoadU(d, middle - gap), hn::LoadU(d, middle + gap)),
                         hn::Set(d, static_cast<float>(gap * gap)));
        };
        low = hn::Min(low, nearer(squares));
        high = hn::Min(high, nearer(squares + lanes));
      }
    }
    HWY_ALIGN std::array<float, block> roots;
    hn::Store(hn::Sqrt(low), d, roots.data());
    hn::Store(hn::Sqrt(high), d, roots.data() + lanes);
    if (count == block) {
      std::memcpy(row, roots.data(), sizeof roots);
    } else {
      std::copy_n(roots.data(), count, row);
    }
    return true;
  }

  struct Parabola {
    std::int64_t column;
    std::int64_t offset;  // Its value at column 0.
    std::int64_t first;   // The first column at which it is the lowest.

    [[nodiscard]] std::int64_t at(std::int64_t x) const { return offset + x * (x - 2 * column); }
  };

  // Makes the columns from `begin` on, at least up to `end` and as far as the next 0, which it
  // returns. No column beyond a 0 of the row can be nearer than that 0.
  std::int32_t by_envelope(std::int32_t begin, std::int32_t end, float* row) {
    std::int32_t left = begin;
    while (left > 0 && heights_[left] != 0) --left;
    while (end < width_ && heights_[end] != 0) ++end;
    envelope_.clear();
    for (std::int64_t column = left; column < std::min(end + 1, width_); ++column) {
      const std::int64_t height = heights_[column];
      if (height == no_zero) continue;
      Parabola own{column, column * column + height * height, begin};
      while (!envelope_.empty() &&
             own.at(envelope_.back().first) <= envelope_.back().at(envelope_.back().first))
        envelope_.pop_back();
      if (!envelope_.empty()) {
        const Parabola& last = envelope_.back();
        if (own.at(end - 1) >= last.at(end - 1)) continue;
        own.first = (own.offset - last.offset) / (2 * (column - last.column)) + 1;
      }
      envelope_.push_back(own);
    }
    if (envelope_.empty())
      std::fill(row + begin, row + end, std::numeric_limits<float>::infinity());
    std::int64_t x = end;
    for (; !envelope_.empty(); envelope_.pop_back()) {
      const auto& own = envelope_.back();
      for (; x > own.first; --x) row[x - 1] = static_cast<float>(own.at(x - 1));
    }
    const Floats d;
    for (x = begin; x + lanes <= end; x += lanes)
      hn::StoreU(hn::Sqrt(hn::LoadU(d, row + x)), d, row + x);
    for (; x < end; ++x) row[x] = std::sqrt(row[x]);
    return end;
  }

  std::int32_t width_;
  std::vector<std::int32_t> heights_;
  std::vector<float> squares_;
  std::vector<Parabola> envelope_;
};

// The distances down each column are kept only at every `band_rows` rows. A strip works out those
// between from the mask, while they fit the cache.
class Columns {
 public:
  static constexpr std::int32_t band_rows = 32;

  Columns(const BoundStage& bound, int threads)
      : width_(bound.source.width),
        height_(bound.source.height),
        bands_(static_cast<std::int32_t>(ceil_div(height_, band_rows))),
        mask_(width_, height_, gray8),
        above_(width_, bands_, gray32f),
        below_(width_, bands_, gray32f) {
    const StripTask all{bound.stage, bound, bound.source, bound.target, 0, height_};
    parallel_ranges(height_, ceil_div(height_, threads), threads,
                    [&](std::size_t top, std::size_t bottom) {
                      RowReader reader(all, 1);
                      for (auto y = static_cast<std::int32_t>(top); std::cmp_less(y, bottom); ++y)
                        std::memcpy(mask_.row(y), reader.row(y), width_);
                    });
    parallel_for(2, threads, [&](std::int64_t side) { sweep(side == 0); });
  }

  void make_strip(const StripTask& task) const {
    RowWriter writer(task);
    RowDistances distances(width_);
    const ScratchImage below(width_, std::min(band_rows, height_), gray32f);
    const ScratchImage above(width_, 2, gray32f);
    for (std::int32_t band = task.begin / band_rows; band * band_rows < task.end; ++band) {
      const std::int32_t top = band * band_rows;
      const std::int32_t bottom = std::min(top + band_rows, height_);
      const auto* last = below_.row<const std::int32_t>(band);
      for (std::int32_t y = bottom; y-- > top;) last = step(y, last, below, y - top);
      last = above_.row<const std::int32_t>(band);
      for (std::int32_t y = top; y < std::min(bottom, task.end); ++y) {
        last = step(y, last, above, y % 2);
        if (y < task.begin) continue;
        distances.make(last, below.row<std::int32_t>(y - top), writer.start<float>(y));
        writer.finish(y);
      }
    }
  }

 private:
  const std::int32_t* step(std::int32_t y, const std::int32_t* before, const ScratchImage& rows,
                           std::int32_t row) const {
    step_rows(mask_.row<std::uint8_t>(y), before, width_, rows.row<std::int32_t>(row));
    return rows.row<std::int32_t>(row);
  }

  // Gives each band the distances of the row just above it, or of the row just below it.
  void sweep(bool goes_down) const {
    const ScratchImage& kept = goes_down ? above_ : below_;
    const ScratchImage latest(width_, 2, gray32f);
    std::fill_n(latest.row<std::int32_t>(1), width_, no_zero);
    const auto* last = latest.row<const std::int32_t>(1);
    WatchPoll poll(64);
    for (std::int32_t i = 0; i < height_; ++i) {
      poll();
      const std::int32_t y = goes_down ? i : height_ - 1 - i;
      if (i == 0 || y % band_rows == (goes_down ? 0 : band_rows - 1))
        std::copy_n(last, width_, kept.row<std::int32_t>(y / band_rows));
      last = step(y, last, latest, i % 2);
    }
  }

  std::int32_t width_;
  std::int32_t height_;
  std::int32_t bands_;
  ScratchImage mask_;
  ScratchImage above_;
  ScratchImage below_;
};

StripMaker solve_distances(const BoundStage& bound, int threads) {
  return [columns = std::make_shared<const Columns>(bound, threads)](const StripTask& task) {
    columns->make_strip(task);
  };
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(solve_distances);

StripMaker solve(const BoundStage& bound, const DistanceTransform& /*transform*/, int threads) {
  return HWY_DYNAMIC_DISPATCH(solve_distances)(bound, threads);
}

}  // namespace pixfuse::detail::cpu
#endif
