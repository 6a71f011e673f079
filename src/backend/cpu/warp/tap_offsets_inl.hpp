// Finds where in memory the taps of a tile's row lie, and which bands can be read from there.
//
// Included once for each SIMD target, so it has Highway's toggling guard.
#if defined(PIXFUSE_CPU_TAP_OFFSETS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXFUSE_CPU_TAP_OFFSETS_INL
#undef PIXFUSE_CPU_TAP_OFFSETS_INL
#else
#define PIXFUSE_CPU_TAP_OFFSETS_INL
#endif

#include <algorithm>
#include <cstdlib>

#include "backend/cpu/bands_inl.hpp"
#include "backend/cpu/warp/places.hpp"
#include "base/integers.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): one instance serves a whole strip.
class TapOffsets {
  using int32_t = std::int32_t;

 public:
  TapOffsets(const View& source, const Warp& warp)
      : source_(source),
        taps_(warp.taps),
        pixel_bytes_(pixel_bytes(source.format)),
        stride_(source.planes[0].row_stride_bytes),
        clamps_(warp.border == math::Edge::replicate && taps_ <= 2 &&
                std::min(source.width, source.height) >= taps_),
        reach_(static_cast<int32_t>(most_offset / std::max<std::int64_t>(std::abs(stride_), 1))) {
    // Interpolators load whole blocks, and so some pixels past their taps. Where rows lie end to
    // end, that matters only in the last row.
    const int loaded =
        taps_ == 1
            ? 1
            : static_cast<int>(ceil_div(round_up(taps_ * pixel_bytes_, block_bytes), pixel_bytes_));
    last_loaded_column_ = std::min(source.width - loaded, most_offset / pixel_bytes_);
    const bool runs_on = stride_ == std::int64_t{source.width} * pixel_bytes_ &&
                         source.width >= loaded && 2 * stride_ <= most_offset;
    last_roomy_row_ = runs_on ? source.height - taps_ - 1 : -1;
    move_origin(0);
  }

  HWY_INLINE void find(const std::array<Taps, 2>& given, int count) {
    if (reach_ < source_.height)
      move_origin(std::clamp(given[1].firsts[count / 2], 0, source_.height - 1));
    clamps_ ? find_within<true>(given, count, bounds_) : find_within<false>(given, count, bounds_);
  }

  /// Whether the taps of the band from a pixel on lie at their offsets.
  [[nodiscard]] HWY_INLINE bool is_direct(int first) const { return is_direct_[first / band_rows]; }

  /// A direct band's fractions along an axis.
  [[nodiscard]] HWY_INLINE const TileRow<int32_t>& fractions(const std::array<Taps, 2>& given,
                                                             int axis) const {
    return clamps_ ? clamped_fractions_[axis] : given[axis].fractions;
  }

  TileRow<int32_t> offsets{};  ///< From the origin to each first tap.
  const std::uint8_t* origin = nullptr;

 private:
  static constexpr int32_t most_offset = 1 << 29;  // Along each axis.

  struct Bounds {
    int32_t last_column;  // These two are for a first tap.
    int32_t last_row;
    int32_t origin_row;
    int32_t top;  // Offsets reach the rows from this to the next.
    int32_t bottom;
  };

  void move_origin(int32_t row) {
    const int32_t last_row = source_.height - taps_;
    origin = reinterpret_cast<const std::uint8_t*>(address_of(source_.planes[0], 0, row));
    bounds_ = {source_.width - taps_, last_row, row, row - std::min(reach_, row),
               row + std::min(reach_, last_row - row)};
  }

  // Past a replicated edge both taps are the same pixel. So they may be moved inside, with all the
  // weight on that pixel.
  template <bool Clamps>
  HWY_INLINE void find_within(const std::array<Taps, 2>& given, int count, const Bounds bounds) {
    const ColumnTag d;
    const auto all = [=](int32_t value) HWY_ATTR { return hn::Set(d, value); };
    const Column stride = all(reach_ > 0 ? static_cast<int32_t>(stride_) : 0);
    const Column step = all(pixel_bytes_);
    const Column last_loaded = all(last_loaded_column_);
    const Column last_roomy = all(last_roomy_row_);
    const bool has_fractions = taps_ > 1;
    for (int i = 0; i < count; i += band_rows) {
      const auto first_tap = [&](int axis, int32_t last) HWY_ATTR {
        const Column first = hn::Load(d, &given[axis].firsts[i]);
        if constexpr (!Clamps) return first;
        if (has_fractions) {
          const Column fraction =
              hn::IfThenElse(hn::Gt(first, all(last)), all(1 << math::place_bits),
                             hn::Load(d, &given[axis].fractions[i]));
          hn::Store(hn::IfThenZeroElse(hn::Lt(first, all(0)), fraction), d,
                    &clamped_fractions_[axis][i]);
        }
        return hn::Min(hn::Max(first, all(0)), all(last));
      };
      const Column x = first_tap(0, bounds.last_column);
      const Column y = first_tap(1, bounds.last_row);
      const Column last_column =
          hn::IfThenElse(hn::Gt(y, last_roomy), last_loaded, all(bounds.last_column));
      const Column room =
          hn::Or(hn::Or(x, hn::Sub(last_column, x)),
                 hn::Or(hn::Sub(y, all(bounds.top)), hn::Sub(all(bounds.bottom), y)));
      is_direct_[i / band_rows] = hn::AllFalse(d, hn::Lt(room, all(0)));
      hn::Store(hn::Add(hn::Mul(hn::Sub(y, all(bounds.origin_row)), stride), hn::Mul(x, step)), d,
                &offsets[i]);
    }
  }

  std::array<TileRow<int32_t>, 2> clamped_fractions_{};
  std::array<bool, warp_tile_width / band_rows> is_direct_{};
  const View& source_;
  int taps_;
  int32_t pixel_bytes_;
  std::ptrdiff_t stride_;
  bool clamps_;
  int32_t reach_;  // How many rows an offset may span.
  int32_t last_loaded_column_;
  int32_t last_roomy_row_;
  Bounds bounds_{};
};

}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
