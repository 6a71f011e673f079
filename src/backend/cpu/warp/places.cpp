#include "backend/cpu/warp/places.hpp"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/warp/places.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using std::int32_t;

// `starts` are the first pixel's places, with 32 fraction bits.
void affine_taps(std::array<math::u64, 2> starts, std::size_t count, bool has_fractions,
                 const std::array<Taps, 2>& moves, std::array<Taps, 2>& taps) {
  const hn::ScalableTag<int32_t> d;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto whole = hn::Set(d, static_cast<int32_t>(starts[axis] >> 32));
    // A fraction is raised by half of its range, so that signed lanes can tell when it carries.
    const auto fraction = hn::Set(d, static_cast<int32_t>(starts[axis] ^ 1U << 31));
    for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
      const auto sum = hn::Add(fraction, hn::Load(d, &moves[axis].fractions[i]));
      const auto first = hn::Add(whole, hn::Load(d, &moves[axis].firsts[i]));
      hn::Store(hn::IfThenElse(hn::Lt(sum, fraction), hn::Add(first, hn::Set(d, 1)), first), d,
                &taps[axis].firsts[i]);
      if (has_fractions)
        hn::Store(hn::Add(hn::ShiftRight<16>(sum), hn::Set(d, 1 << 15)), d,
                  &taps[axis].fractions[i]);
    }
  }
}

// This is `math::place_of` on floats. A float less its whole part is exact.
void taps_at(const void* positions, std::size_t count, int32_t to_first, Taps& taps) {
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> whole;
  const auto farthest = hn::Set(d, math::farthest_place);
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto given = load_bytes(d, static_cast<const float*>(positions) + i);
    const auto position = hn::IfThenElse(hn::Gt(given, hn::Neg(farthest)), hn::Min(given, farthest),
                                         hn::Neg(farthest));
    const auto pixel = hn::ConvertTo(whole, position);
    const auto rest = hn::Add(hn::NearestInt(hn::Mul(hn::Sub(position, hn::ConvertTo(d, pixel)),
                                                     hn::Set(d, 1 << math::place_bits))),
                              hn::Set(whole, to_first));
    hn::Store(hn::Add(pixel, hn::ShiftRight<math::place_bits>(rest)), whole, &taps.firsts[i]);
    hn::Store(hn::And(rest, hn::Set(whole, 0xffff)), whole, &taps.fractions[i]);
  }
}

// This is `math::ProjectiveRun::at`, for a tile's row from the whole result's pixel (left, y) on.
void projective_taps(const double* matrix, int left, int y, int count, int32_t to_first,
                     std::array<Taps, 2>& taps) {
  using Run = math::ProjectiveRun;
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> whole;
  constexpr int lanes = hn::MaxLanes(d);
  const auto put = [&](std::size_t axis, int i, math::i64 place) HWY_ATTR {
    taps[axis].firsts[i] = static_cast<int32_t>((place + to_first) >> math::place_bits);
    taps[axis].fractions[i] = static_cast<int32_t>((place + to_first) & 0xffff);
  };
  for (int begin = 0, end = 0; begin < count; begin = end) {
    const int middle = Run::middle_of(left + begin);
    end = std::min(middle + Run::length / 2 - left, count);
    const Run run(matrix, middle, y);
    int i = begin;
    for (; run.is_gentle && i + lanes <= end; i += lanes) {
      const auto steps = hn::Add(hn::Iota(d, 0), hn::Set(d, static_cast<float>(left + i - middle)));
      const auto reach =
          hn::Div(steps, hn::Add(hn::Set(d, 1), hn::Mul(steps, hn::Set(d, run.bend))));
      for (std::size_t axis = 0; axis < 2; ++axis) {
        const math::i64 start = (axis == 0 ? run.middle.x : run.middle.y) + to_first;
        const auto offsets = hn::Add(
            hn::NearestInt(hn::Mul(hn::Set(d, axis == 0 ? run.slope_x : run.slope_y), reach)),
            hn::Set(whole, start & 0xffff));
        hn::StoreU(hn::Add(hn::ShiftRight<math::place_bits>(offsets),
                           hn::Set(whole, start >> math::place_bits)),
                   whole, &taps[axis].firsts[i]);
        hn::StoreU(hn::And(offsets, hn::Set(whole, 0xffff)), whole, &taps[axis].fractions[i]);
      }
    }
    for (; i < end; ++i) {
      const math::Places places = run.at(matrix, left + i, y);
      put(0, i, places.x);
      put(1, i, places.y);
    }
  }
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(affine_taps);
HWY_EXPORT(taps_at);
HWY_EXPORT(projective_taps);

// An affine place is summed without a sign, because it may wrap around past the row's end.
PlaceFinder::PlaceFinder(const StripTask& task, const Warp& warp)
    : task_(task), warp_(warp), to_first_(warp.taps == 1 ? 1 << 15 : -((warp.taps / 2 - 1) << 16)) {
  for (std::size_t axis = 0; axis < 2; ++axis) {
    for (math::u64 i = 0; i < warp_tile_width; ++i) {
      const math::u64 move = i * warp.mapping.fixed[3 * axis];
      moves_[axis].firsts[i] = static_cast<std::int32_t>(move >> 32);
      moves_[axis].fractions[i] = static_cast<std::int32_t>(move);
    }
  }
}

void PlaceFinder::find(std::int32_t left, std::int32_t y, int count) {
  const math::Mapping& mapping = warp_.mapping;
  if (mapping.kind == math::Mapping::Kind::projective)
    return HWY_DYNAMIC_DISPATCH(projective_taps)(mapping.matrix, left + mapping.origin_x,
                                                 y + mapping.origin_y, count, to_first_, taps);
  if (mapping.kind == math::Mapping::Kind::maps) {
    for (int axis = 0; axis < 2; ++axis) find_in_map(axis, left, y, count);
    return;
  }
  const auto start = [&](const math::i64* m) {
    const math::i64 row_start = m[1] * y + m[2] + (1 << 15) + math::i64{to_first_} * 65536;
    return static_cast<math::u64>(m[0]) * left + row_start;
  };
  HWY_DYNAMIC_DISPATCH(affine_taps)
  ({start(mapping.fixed), start(mapping.fixed + 3)}, count, warp_.taps > 1, moves_, taps);
}

void PlaceFinder::find_in_map(int axis, std::int32_t left, std::int32_t y, int count) {
  const PlacedView& map = task_.bound.maps[axis];
  const int slot = warp_.map_slots[axis];
  const std::byte* const first = sample_address(map, left, map.row(y), slot);
  const std::ptrdiff_t step =
      map.planes[map.layout == Layout::planar ? slot : 0].pixel_stride_bytes;
  for (int i = 0; i < count; i += 16) prefetch_past(first, (warp_tile_width + i) * step);
  if (step == sizeof(float) && count == warp_tile_width)
    return HWY_DYNAMIC_DISPATCH(taps_at)(first, count, to_first_, taps[axis]);
  TileRow<float> positions;
  for (int i = 0; i < count; ++i) std::memcpy(&positions[i], first + i * step, sizeof(float));
  std::fill(positions.begin() + count, positions.end(), positions[count - 1]);
  HWY_DYNAMIC_DISPATCH(taps_at)(positions.data(), count, to_first_, taps[axis]);
}

}  // namespace pixfuse::detail::cpu
#endif
