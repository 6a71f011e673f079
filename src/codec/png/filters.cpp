#include "codec/png/filters.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/png/filters.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::io::png::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using std::uint8_t;

// Whichever neighbour is nearest to left + above - corner. Call the lower of left and above `low`,
// and the other `high`. With the corner at or below low, that is high; at or above high, it is low.
// Between them it is high, the corner or low, as the corner lies in the first, second or last
// third. Ties go against the corner, and left and above tie only where they are equal or lose to
// it.
template <class V>
HWY_INLINE V paeth(V left, V above, V corner) {
  const V low = hn::Min(left, above);
  const V high = hn::Max(left, above);
  const V past_low = hn::SaturatedSub(corner, low);
  const V before_high = hn::SaturatedSub(high, corner);
  const auto is_within_half = [](V part, V rest) {
    const V excess = hn::SaturatedSub(part, hn::SaturatedSub(rest, part));
    return hn::Eq(excess, hn::Zero(hn::DFromV<V>()));
  };
  return hn::IfThenElse(is_within_half(past_low, before_high), high,
                        hn::IfThenElse(is_within_half(before_high, past_low), low, corner));
}

template <Filter filter, class D, class V>
HWY_INLINE V predict(D d, V left, V above, V corner) {
  if constexpr (filter == Filter::none) {
    return hn::Zero(d);
  } else if constexpr (filter == Filter::sub) {
    return left;
  } else if constexpr (filter == Filter::up) {
    return above;
  } else if constexpr (filter == Filter::average) {
    // The instruction rounds up, and PNG rounds down.
    return hn::Not(hn::AverageRound(hn::Not(left), hn::Not(above)));
  } else {
    return paeth(left, above, corner);
  }
}

struct Rows {
  explicit Rows(RowPair& pair)
      : row(pair.row()), above(pair.above()), size(pair.size), step(pair.step) {}

  template <Filter filter, class D>
  [[nodiscard]] HWY_INLINE auto prediction(D d, size_t i) const {
    return predict<filter>(d, hn::LoadU(d, row + i - step), hn::LoadU(d, above + i),
                           hn::LoadU(d, above + i - step));
  }

  template <Filter filter, class D>
  [[nodiscard]] HWY_INLINE auto residual(D d, size_t i) const {
    return hn::Sub(hn::LoadU(d, row + i), prediction<filter>(d, i));
  }

  uint8_t* row;
  const uint8_t* above;
  size_t size;
  size_t step;
};

template <Filter filter>
struct Cost {
  static std::uint64_t run(const Rows rows) {
    const hn::ScalableTag<uint8_t> d;
    const auto cost_at = [&](size_t i) {
      const auto residual = rows.residual<filter>(d, i);
      return hn::Min(residual, hn::Sub(hn::Zero(d), residual));
    };
    auto sums = hn::SumsOf8(hn::Zero(d));
    size_t i = 0;
    for (; i + hn::Lanes(d) <= rows.size; i += hn::Lanes(d))
      sums = hn::Add(sums, hn::SumsOf8(cost_at(i)));
    sums = hn::Add(sums, hn::SumsOf8(hn::IfThenElseZero(hn::FirstN(d, rows.size - i), cost_at(i))));
    return hn::GetLane(hn::SumOfLanes(hn::DFromV<decltype(sums)>(), sums));
  }
};

template <Filter filter>
struct Apply {
  static void run(const Rows rows, uint8_t* filtered) {
    const hn::ScalableTag<uint8_t> d;
    for (size_t i = 0; i < rows.size; i += hn::Lanes(d))
      hn::StoreU(rows.residual<filter>(d, i), d, filtered + i);
  }
};

template <Filter filter>
struct Undo {
  static void run(const Rows rows, const uint8_t* filtered) {
    if constexpr (filter == Filter::none || filter == Filter::up || HWY_TARGET == HWY_SCALAR) {
      const hn::ScalableTag<uint8_t> d;
      for (size_t i = 0; i < rows.size; i += hn::Lanes(d))
        hn::StoreU(hn::Add(hn::LoadU(d, filtered + i), rows.prediction<filter>(d, i)), d,
                   rows.row + i);
    } else {
      // Each pixel depends on the one before, so a vector holds just one. What its spare lanes
      // store is overwritten by the next pixel.
      const hn::CappedTag<uint8_t, 8> d;
      auto left = hn::Zero(d);
      auto corner = left;
      for (size_t i = 0; i < rows.size; i += rows.step) {
        const auto above = hn::LoadU(d, rows.above + i);
        left = hn::Add(hn::LoadU(d, filtered + i), predict<filter>(d, left, above, corner));
        hn::StoreU(left, d, rows.row + i);
        corner = above;
      }
    }
  }
};

template <template <Filter> class Work>
constexpr std::array by_filter{Work<Filter::none>::run, Work<Filter::sub>::run,
                               Work<Filter::up>::run, Work<Filter::average>::run,
                               Work<Filter::paeth>::run};

Filter choose(RowPair& rows) {
  std::array<std::uint64_t, 5> costs{};
  for (size_t filter = 0; filter < costs.size(); ++filter)
    costs[filter] = by_filter<Cost>[filter](Rows(rows));
  return static_cast<Filter>(std::ranges::min_element(costs) - costs.begin());
}

void apply(Filter filter, RowPair& rows, uint8_t* filtered) {
  by_filter<Apply>[static_cast<size_t>(filter)](Rows(rows), filtered);
}

void undo(Filter filter, const uint8_t* filtered, RowPair& rows) {
  by_filter<Undo>[static_cast<size_t>(filter)](Rows(rows), filtered);
}

}  // namespace
}  // namespace pixfuse::detail::io::png::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::io::png {

HWY_EXPORT(choose);
HWY_EXPORT(apply);
HWY_EXPORT(undo);

Filter likeliest_filter(RowPair& rows) {
  return HWY_DYNAMIC_DISPATCH(choose)(rows);
}

void apply_filter(Filter filter, RowPair& rows, std::uint8_t* filtered) {
  HWY_DYNAMIC_DISPATCH(apply)(filter, rows, filtered);
}

void undo_filter(Filter filter, const std::uint8_t* filtered, RowPair& rows) {
  HWY_DYNAMIC_DISPATCH(undo)(filter, filtered, rows);
}

}  // namespace pixfuse::detail::io::png
#endif
