// The warp filter. It works in tiles, whose source pixels stay in the cache. For each row of a
// tile, one loop finds the places in the source, and another interpolates the pixels there.

#include <algorithm>
#include <cstring>

#include "backend/cpu/filters.hpp"
#include "backend/cpu/warp/warp_source.hpp"
#include "backend/cpu/work_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/warp/warp.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::u8;
using std::int32_t;
using std::size_t;

constexpr int tile_width = 128;
constexpr int tile_height = 32;

template <class T>
using Line = std::array<T, tile_width>;

// For each pixel of a tile's row, along one axis: its first tap, and the fraction of its place.
struct Taps {
  Line<int> firsts;
  Line<int> fractions;

  HWY_INLINE void set(int i, math::i64 place) {
    firsts[i] = static_cast<int>(place >> math::place_bits);
    fractions[i] = static_cast<int>(place & 0xffff);
  }
};

class Warper {
 public:
  Warper(const StripTask& task, const Warp& warp) : task_(task), warp_(warp), source_(task, warp) {}

  void make_row(int32_t left, int32_t y, int count, std::byte* result) {
    find_places(left, y, count);
    fetch_next_tile(count, result);
    if (warp_.taps == 1)
      return source_.pick(across_.firsts.data(), down_.firsts.data(), count, result);
#if HWY_TARGET != HWY_SCALAR
    if (task_.stage.work.sample == Sample::u8) {
      if (warp_.taps == 4) {
        interpolate_bytes<4>(count);
      } else if (!blend_inner_bytes(count)) {
        interpolate_bytes<2>(count);
      }
      std::memcpy(result, bytes_.data(), count * source_.slots);
      return;
    }
#endif
    const int bytes = pixel_bytes(task_.stage.work);
    for (int i = 0; i < count; ++i) interpolate(i, result + i * bytes);
  }

 private:
  // Finds the taps for a row of a tile. It fills whole lines even if `count` is less, so that the
  // loops have a fixed length.
  void find_places(int32_t left, int32_t y, int count) {
    const math::Mapping mapping = warp_.mapping;
    const math::i64 to_first = warp_.taps == 1 ? 1 << 15 : -((warp_.taps / 2 - 1) << 16);
    const auto each = [&](const auto places_at) HWY_ATTR {
      for (int i = 0; i < tile_width; ++i) {
        const math::Places places = places_at(i);
        across_.set(i, places.x + to_first);
        down_.set(i, places.y + to_first);
      }
    };
    if (mapping.kind == math::Mapping::Kind::affine) {
      // The sum is unsigned, because it may wrap around for pixels past the row's end.
      const auto along = [=](const math::i64* m, int i) HWY_ATTR {
        return static_cast<math::i64>(static_cast<math::u64>(m[0]) * (left + i) +
                                      (m[1] * y + m[2] + (1 << 15))) >>
               16;
      };
      return each([&](int i) HWY_ATTR {
        return math::Places{along(mapping.fixed, i), along(mapping.fixed + 3, i)};
      });
    }
    if (mapping.kind == math::Mapping::Kind::projective)
      return each([&](int i) HWY_ATTR { return math::projective_places(mapping, left + i, y); });
    const Line<float> columns = read_map(0, left, y, count);
    const Line<float> rows = read_map(1, left, y, count);
    each([&](int i) HWY_ATTR {
      return math::Places{math::place_of(columns[i]), math::place_of(rows[i])};
    });
  }

  // Prefetches for the same row of the next tile, whose source pixels are likely to continue in
  // this row's direction.
  void fetch_next_tile(int count, const std::byte* result) const {
    const Plane& plane = source_.view.planes[0];
    const auto offset_of = [&](int i) HWY_ATTR {
      return static_cast<std::uintptr_t>(down_.firsts[i]) * plane.row_stride_bytes +
             static_cast<std::uintptr_t>(across_.firsts[i]) * plane.pixel_stride_bytes;
    };
    const std::uintptr_t onwards = offset_of(count - 1) - offset_of(0) + plane.row_stride_bytes;
    const hn::CappedTag<u8, 1> one;
    for (int i = 0; i < count; i += 8) {
      fetch_ahead(one, static_cast<const u8*>(plane.data), 1, offset_of(i) + onwards);
      fetch_ahead(one, reinterpret_cast<const u8*>(result), 1,
                  (tile_width + i) * plane.pixel_stride_bytes);
    }
  }

  [[nodiscard]] Line<float> read_map(int axis, int32_t left, int32_t y, int count) const {
    const PlacedView& map = task_.bound.maps[axis];
    const int slot = warp_.map_slots[axis];
    const std::byte* const first = sample_address(map, left, map.row(y), slot);
    const std::ptrdiff_t step =
        map.planes[map.layout == Layout::planar ? slot : 0].pixel_stride_bytes;
    for (int i = 0; i < count; i += 16)
      fetch_ahead(hn::CappedTag<u8, 1>(), reinterpret_cast<const u8*>(first), 1,
                  (tile_width + i) * step);
    Line<float> line{};
    if (step == sizeof(float)) {
      std::memcpy(line.data(), first, count * sizeof(float));
    } else {
      for (int i = 0; i < count; ++i) std::memcpy(&line[i], first + i * step, sizeof(float));
    }
    return line;
  }

  void interpolate(int i, std::byte* result) const {
    source_.interpolate(across_.firsts[i], down_.firsts[i], across_.fractions[i],
                        down_.fractions[i], result);
  }

#if HWY_TARGET != HWY_SCALAR
  // A byte shuffle that gives each slot a 32-bit lane, with the samples of taps `tap` and `tap + 1`
  // in its two halves.
  [[nodiscard]] std::array<u8, 16> pairing_from(int tap) const {
    std::array<u8, 16> places;
    places.fill(0x80);
    for (int k = 0; k < 2 * source_.slots; ++k)
      places[2 * k] = (tap + k % 2) * source_.slots + k / 2;
    return places;
  }

  // Makes the usual row in half the instructions of `interpolate_bytes`: one that is linear, isn't
  // weighted by alpha, and has every tap inside the picture. Returns false for any other row. The
  // sum is scaled by four, which puts the result in its top byte.
  HWY_NOINLINE bool blend_inner_bytes(int count) {
    constexpr int bits = math::tap_bits<true>;
    const View& view = source_.view;
    const std::ptrdiff_t slots = source_.slots;
    const std::ptrdiff_t stride = view.planes[0].row_stride_bytes;
    const auto inner_width =
        static_cast<unsigned>(std::max<std::ptrdiff_t>(view.width + 1 - (7 + slots) / slots, 0));
    const auto inner_height = static_cast<unsigned>(view.height - 1);
    unsigned outside = source_.weight_slot + 1;
    for (int i = 0; i < count; ++i) {
      outside |= static_cast<unsigned>(static_cast<unsigned>(across_.firsts[i]) >= inner_width) |
                 static_cast<unsigned>(static_cast<unsigned>(down_.firsts[i]) >= inner_height);
    }
    if (outside != 0) return false;

    Line<std::ptrdiff_t> offsets;
    Line<int32_t> x_weights;
    Line<int32_t> y_weights;
    for (int i = 0; i < count; ++i) {
      offsets[i] = down_.firsts[i] * stride + across_.firsts[i] * slots;
      x_weights[i] =
          math::rounded_shift(across_.fractions[i], math::place_bits - bits) * 0xffff + (1 << bits);
      y_weights[i] = 4 * math::rounded_shift(down_.fractions[i], math::place_bits - bits);
    }
    const hn::FixedTag<int32_t, 4> d;
    const hn::FixedTag<u8, 16> bytes;
    const hn::FixedTag<u8, 8> taps;
    const hn::FixedTag<u8, 4> pixel;
    const auto pairing = hn::LoadU(bytes, pairing_from(0).data());
    const auto top_bytes = hn::BitCast(pixel, hn::Set(hn::FixedTag<int32_t, 1>(), 0x0f0b0703));
    const auto* const origin = static_cast<const u8*>(view.planes[0].data);
    u8* result = bytes_.data();
    HWY_UNROLL(2)
    for (int i = 0; i < count; ++i, result += slots) {
      const auto along = [&](const u8* first) HWY_ATTR {
        return add_products(d, hn::TableLookupBytesOr0(hn::LoadU(taps, first), pairing),
                            hn::Set(d, x_weights[i]), hn::Zero(d));
      };
      const auto upper = along(origin + offsets[i]);
      const auto rise =
          hn::Mul(hn::Sub(along(origin + offsets[i] + stride), upper), hn::Set(d, y_weights[i]));
      const auto sum =
          hn::Add(hn::ShiftLeft<bits + 2>(hn::Add(upper, hn::Set(d, 1 << (bits - 1)))), rise);
      hn::StoreU(hn::TableLookupBytes(hn::BitCast(bytes, sum), top_bytes), pixel, result);
    }
    return true;
  }

  // Interpolates a row of 8-bit pixels from Count × Count taps, with a pixel's slots in the lanes
  // of a vector. Where alpha weights colour, a pixel whose taps aren't all opaque takes the general
  // routine.
  template <int Count>
  HWY_NOINLINE void interpolate_bytes(int count) {
    constexpr int row_bytes = 4 * Count;
    const hn::FixedTag<int32_t, 4> d;
    const hn::FixedTag<u8, 16> bytes;
    const hn::FixedTag<u8, 4> pixel;
    const hn::FixedTag<u8, row_bytes> taps;
    const int slots = source_.slots;
    const int weight_slot = source_.weight_slot;
    const std::array pairing{pairing_from(0), pairing_from(2)};

    std::array<Line<int32_t>, Count / 2> x_weights;
    std::array<Line<int32_t>, Count> y_weights;
    for (int i = 0; i < tile_width; ++i) {
      std::array<int, Count> weights;
      math::tap_weights<Count, math::tap_bits<true>>(across_.fractions[i], weights.data());
      for (int k = 0; k < Count / 2; ++k)
        x_weights[k][i] = weights[2 * k + 1] * 65536 + (weights[2 * k] & 0xffff);
      math::tap_weights<Count, math::tap_bits<true>>(down_.fractions[i], weights.data());
      for (int k = 0; k < Count; ++k) y_weights[k][i] = weights[k];
    }

    const View& view = source_.view;
    const auto* const origin = static_cast<const u8*>(view.planes[0].data);
    const std::ptrdiff_t view_stride = view.planes[0].row_stride_bytes;
    const auto inner_width =
        static_cast<unsigned>(std::max(view.width + 1 - (row_bytes + slots - 1) / slots, 0));
    const auto inner_height = static_cast<unsigned>(std::max(view.height + 1 - Count, 0));
    std::array<u8, Count * row_bytes> gathered{};
    for (int i = 0; i < count; ++i) {
      const int x = across_.firsts[i];
      const int y = down_.firsts[i];
      const u8* first = gathered.data();
      std::ptrdiff_t stride = row_bytes;
      u8* const result = &bytes_[i * slots];
      if (HWY_LIKELY(static_cast<unsigned>(x) < inner_width &&
                     static_cast<unsigned>(y) < inner_height)) {
        first = origin + y * view_stride + std::ptrdiff_t{x} * slots;
        stride = view_stride;
      } else if (gather<Count>(x, y, gathered.data())) {
        std::memcpy(result, source_.constant(), 4);
        continue;
      }
      if (weight_slot >= 0 && !is_opaque<Count>(first + weight_slot, stride)) {
        interpolate(i, reinterpret_cast<std::byte*>(result));
        continue;
      }
      auto sum = hn::Set(d, 1 << (2 * math::tap_bits<true> - 1));
      HWY_UNROLL(4)
      for (int row = 0; row < Count; ++row) {
        const auto samples = hn::LoadU(taps, first + row * stride);
        auto line = hn::Zero(d);
        for (int k = 0; k < Count / 2; ++k)
          line =
              add_products(d, hn::TableLookupBytesOr0(samples, hn::LoadU(bytes, pairing[k].data())),
                           hn::Set(d, x_weights[k][i]), line);
        sum = hn::Add(sum, hn::Mul(line, hn::Set(d, y_weights[row][i])));
      }
      hn::StoreU(hn::DemoteTo(pixel, hn::ShiftRight<2 * math::tap_bits<true>>(sum)), pixel, result);
    }
  }

  // Copies the taps of a pixel near or past an edge into `taps`. If they all lie in a constant
  // border, it copies nothing and returns true.
  template <int Count>
  HWY_INLINE bool gather(int x, int y, u8* taps) const {
    const View& view = source_.view;
    if (warp_.border == math::Edge::constant &&
        (x <= -Count || y <= -Count || x >= view.width || y >= view.height))
      return true;
    const int slots = source_.slots;
    for (int k = 0; k < Count * Count; ++k) {
      const std::byte* const from = source_.at(x + k % Count, y + k / Count);
      for (int s = 0; s < 4; ++s) {
        if (s < slots)
          taps[k / Count * 4 * Count + k % Count * slots + s] = static_cast<u8>(from[s]);
      }
    }
    return false;
  }

  template <int Count>
  HWY_INLINE bool is_opaque(const u8* alphas, std::ptrdiff_t stride) const {
    int least = 255;
    for (int k = 0; k < Count * Count; ++k)
      least &= alphas[k / Count * stride + k % Count * source_.slots];
    return least == 255;
  }

  std::array<u8, 4 * tile_width + 4> bytes_{};
#endif

  const StripTask& task_;
  const Warp& warp_;
  WarpSource source_;
  Taps across_{};
  Taps down_{};
};

void warp_strip(const StripTask& task, const Warp& warp) {
  Warper warper(task, warp);
  RowWriter writer(task, tile_height);
  const std::ptrdiff_t bytes = pixel_bytes(task.stage.work);
  for (int32_t top = task.begin; top < task.end; top += tile_height) {
    const int32_t bottom = std::min(top + tile_height, task.end);
    for (int32_t left = 0; left < task.width(); left += tile_width) {
      for (int32_t y = top; y < bottom; ++y)
        warper.make_row(left, y, std::min(tile_width, task.width() - left),
                        writer.start(y) + left * bytes);
    }
    for (int32_t y = top; y < bottom; ++y) writer.finish(y);
  }
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(warp_strip);

void filter_strip(const StripTask& task, const Warp& warp) {
  HWY_DYNAMIC_DISPATCH(warp_strip)(task, warp);
}

}  // namespace pixfuse::detail::cpu
#endif
