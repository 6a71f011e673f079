// Transposes 32-bit words between rows and vectors. A band is as many rows as a vector has such
// lanes, and a column is a vector that holds one word from each of them. Work along a row can then
// be done for a whole band at once, with no shuffles.
//
// Included once for each SIMD target, so it has Highway's toggling guard.
#if defined(PIXFUSE_CPU_BANDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXFUSE_CPU_BANDS_INL
#undef PIXFUSE_CPU_BANDS_INL
#else
#define PIXFUSE_CPU_BANDS_INL
#endif

#include <array>
#include <cstring>

#include "backend/cpu/vectors_inl.hpp"
#include "base/buffer.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {

using ColumnTag = hn::ScalableTag<std::int32_t>;
using Column = hn::Vec<ColumnTag>;
inline constexpr int band_rows = HWY_LANES(std::int32_t);
/// The bytes of each row that four columns hold.
inline constexpr int block_bytes = 16;

template <class Byte>
using Band = std::array<Byte*, band_rows>;

/// Memory for some columns, which starts as zeros.
class Columns {
 public:
  explicit Columns(std::size_t count) : memory_(count * sizeof(Column)) {
    std::memset(memory_.data(), 0, count * sizeof(Column));
  }

  [[nodiscard]] std::int32_t* data() const { return memory_.data<std::int32_t>(); }

 private:
  Buffer memory_;
};

struct FourColumns {
  Column at[4];  // NOLINT(modernize-avoid-c-arrays): GCC can't put NEON's vectors in std::array.
};

#if HWY_TARGET == HWY_SCALAR

template <class Rows>
HWY_INLINE FourColumns load_columns(const Rows& rows, std::ptrdiff_t offset,
                                    const std::uint8_t* order = nullptr) {
  std::array<std::uint8_t, block_bytes> bytes;
  for (int i = 0; i < block_bytes; ++i)
    bytes[i] = rows[0][offset + (order != nullptr ? order[i] : i)];
  FourColumns columns;
  for (int c = 0; c < 4; ++c) std::memcpy(&columns.at[c].raw, &bytes[4 * c], 4);
  return columns;
}

HWY_INLINE void store_columns(const FourColumns& columns, const Band<std::uint8_t>& rows,
                              std::ptrdiff_t offset) {
  for (int c = 0; c < 4; ++c) std::memcpy(rows[0] + offset + 4 * c, &columns.at[c].raw, 4);
}

#else

/// Loads a vector whose 16-byte blocks come from every fourth of some rows.
template <class D, class Rows>
HWY_INLINE hn::Vec<D> load_blocks(D d, const Rows& rows, int first, std::ptrdiff_t offset) {
  if constexpr (hn::MaxLanes(D()) == block_bytes) {
    return hn::LoadU(d, rows[first] + offset);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, rows, first + hn::MaxLanes(half) / 4, offset),
                       load_blocks(half, rows, first, offset));
  }
}

template <class D>
HWY_INLINE void store_blocks(hn::Vec<D> blocks, D d, std::uint8_t* const* rows,
                             std::ptrdiff_t offset) {
  if constexpr (hn::MaxLanes(D()) == block_bytes) {
    hn::StoreU(blocks, d, rows[0] + offset);
  } else {
    const hn::Half<D> half;
    store_blocks(hn::LowerHalf(half, blocks), half, rows, offset);
    store_blocks(hn::UpperHalf(half, blocks), half, rows + hn::MaxLanes(half) / 4, offset);
  }
}

/// Transposes the 4×4 words of each 16-byte block.
HWY_INLINE FourColumns transposed_blocks(const FourColumns& from) {
  const ColumnTag d;
  const hn::Repartition<std::int64_t, ColumnTag> twos;
  const auto a = hn::BitCast(twos, hn::InterleaveLower(d, from.at[0], from.at[1]));
  const auto b = hn::BitCast(twos, hn::InterleaveLower(d, from.at[2], from.at[3]));
  const auto c = hn::BitCast(twos, hn::InterleaveUpper(d, from.at[0], from.at[1]));
  const auto e = hn::BitCast(twos, hn::InterleaveUpper(d, from.at[2], from.at[3]));
  return {{hn::BitCast(d, hn::InterleaveLower(twos, a, b)),
           hn::BitCast(d, hn::InterleaveUpper(twos, a, b)),
           hn::BitCast(d, hn::InterleaveLower(twos, c, e)),
           hn::BitCast(d, hn::InterleaveUpper(twos, c, e))}};
}

/// Loads the 16 bytes at `offset` in each row. With `order`, byte `i` of each is first replaced by
/// its byte `order[i]`.
template <class Rows>
HWY_INLINE FourColumns load_columns(const Rows& rows, std::ptrdiff_t offset,
                                    const std::uint8_t* order = nullptr) {
  const hn::Repartition<std::uint8_t, ColumnTag> bytes;
  const auto load = [&](int row) HWY_ATTR {
    const auto blocks = load_blocks(bytes, rows, row, offset);
    return hn::BitCast(ColumnTag(), order != nullptr
                                        ? hn::TableLookupBytes(blocks, hn::LoadDup128(bytes, order))
                                        : blocks);
  };
  return transposed_blocks({{load(0), load(1), load(2), load(3)}});
}

HWY_INLINE void store_columns(const FourColumns& columns, const Band<std::uint8_t>& rows,
                              std::ptrdiff_t offset) {
  const hn::Repartition<std::uint8_t, ColumnTag> bytes;
  const FourColumns blocks = transposed_blocks(columns);
  HWY_UNROLL(4)
  for (int row = 0; row < 4; ++row)
    store_blocks(hn::BitCast(bytes, blocks.at[row]), bytes, &rows[row], offset);
}

#endif

/// Packs four columns of levels, each from 0 to 255, into the bytes of one.
HWY_INLINE Column packed_bytes(Column a, Column b, Column c, Column d) {
  return hn::Or(hn::Or(a, hn::ShiftLeft<8>(b)), hn::Or(hn::ShiftLeft<16>(c), hn::ShiftLeft<24>(d)));
}

/// A column's integers as doubles, which take two vectors unless those have only one lane.
struct Doubles {
  using Tag = hn::ScalableTag<double>;
  static constexpr int parts = band_rows / HWY_LANES(double);

  static HWY_INLINE Doubles of(Column integers) {
#if HWY_TARGET == HWY_SCALAR
    return {{hn::PromoteTo(Tag(), integers)}};
#else
    const hn::Half<ColumnTag> half;
    return {{hn::PromoteTo(Tag(), hn::LowerHalf(half, integers)),
             hn::PromoteTo(Tag(), hn::UpperHalf(half, integers))}};
#endif
  }

  template <class T>
  static HWY_INLINE Doubles of_samples(const T* from) {
    const hn::Rebind<std::int32_t, Tag> integers;
    Doubles loaded;
    for (int i = 0; i < parts; ++i)
      loaded.at[i] = hn::PromoteTo(Tag(), load_wide(integers, from + i * HWY_LANES(double)));
    return loaded;
  }

  static HWY_INLINE Doubles all(double value) {
    Doubles same;
    for (auto& part : same.at) part = hn::Set(Tag(), value);
    return same;
  }

  static HWY_INLINE Doubles load(const double* from) {
    Doubles loaded;
    for (int i = 0; i < parts; ++i) loaded.at[i] = hn::LoadU(Tag(), from + i * HWY_LANES(double));
    return loaded;
  }

  HWY_INLINE void store(double* to) const {
    for (int i = 0; i < parts; ++i) hn::StoreU(at[i], Tag(), to + i * HWY_LANES(double));
  }

  /// The products and the sums must be exact, since only some targets fuse them.
  HWY_INLINE void add_product(const Doubles& a, const Doubles& b) {
    for (int i = 0; i < parts; ++i) at[i] = hn::MulAdd(a.at[i], b.at[i], at[i]);
  }

  /// Rounds down, and saturates to 32 bits.
  [[nodiscard]] HWY_INLINE Column floor() const {
#if HWY_TARGET == HWY_SCALAR
    return hn::DemoteTo(ColumnTag(), hn::Floor(at[0]));
#else
    const hn::Half<ColumnTag> half;
    return hn::Combine(ColumnTag(), hn::DemoteTo(half, hn::Floor(at[1])),
                       hn::DemoteTo(half, hn::Floor(at[0])));
#endif
  }

  hn::Vec<Tag> at[parts];  // NOLINT(modernize-avoid-c-arrays)
};

/// Does as `load_columns`, on rows of `row_bytes`. What lies past their ends is read as 0.
HWY_INLINE FourColumns load_columns_within(const Band<const std::uint8_t>& rows,
                                           std::ptrdiff_t offset, std::ptrdiff_t row_bytes,
                                           const std::uint8_t* order = nullptr) {
  if (HWY_LIKELY(offset + block_bytes <= row_bytes)) return load_columns(rows, offset, order);
  std::array<std::array<std::uint8_t, block_bytes>, band_rows> ends{};
  Band<const std::uint8_t> copies;
  for (int row = 0; row < band_rows; ++row) {
    std::memcpy(ends[row].data(), rows[row] + offset, row_bytes - offset);
    copies[row] = ends[row].data();
  }
  return load_columns(copies, 0, order);
}

/// Does as `store_columns`, on rows of `row_bytes`. Nothing is written past their ends.
HWY_INLINE void store_columns_within(const FourColumns& columns, const Band<std::uint8_t>& rows,
                                     std::ptrdiff_t offset, std::ptrdiff_t row_bytes) {
  if (HWY_LIKELY(offset + block_bytes <= row_bytes)) return store_columns(columns, rows, offset);
  std::array<std::array<std::uint8_t, block_bytes>, band_rows> ends;
  Band<std::uint8_t> copies;
  for (int row = 0; row < band_rows; ++row) copies[row] = ends[row].data();
  store_columns(columns, copies, 0);
  for (int row = 0; row < band_rows; ++row)
    std::memcpy(rows[row] + offset, ends[row].data(), row_bytes - offset);
}

}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
