// Resizes rows of terms across where the taps are few and near. Each lane of a vector is one sample
// of the result, and picks its terms from one or two vectors of the row.

#include <algorithm>
#include <vector>

#include "backend/cpu/resample/real_sums.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/resample/lane_resizer.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/resample/lanes_inl.hpp"
#include "backend/cpu/weighing_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using std::int32_t;
using std::size_t;

constexpr size_t lanes = band_rows;
constexpr size_t rows_at_once = 4;

// For each vector of results: where its lanes' terms lie, and their weights.
struct LaneTable {
  // The vectors that describe one vector of results, before its weights.
  enum Header : size_t { places, anchor_places, header_vectors };

  LaneTable(const Axis& axis, size_t slots)
      : step(lanes / slots * slots),
        count(ceil_div(axis.results() * slots, step)),
        pitch((header_vectors + axis.taps) * lanes),
        words(count * pitch / lanes) {
    int32_t* own = words.data();
    for (size_t v = 0; v < count; ++v, own += pitch) {
      const auto first = static_cast<int32_t>(v * step / slots);
      starts.push_back((axis.first(first) - axis.first(0)) * slots);
      for (size_t lane = 0; lane < step && first + lane / slots < size_t{1} * axis.results();
           ++lane) {
        const auto x = static_cast<int32_t>(first + lane / slots);
        own[places * lanes + lane] =
            static_cast<int32_t>((axis.first(x) - axis.first(first)) * slots + lane % slots);
        own[anchor_places * lanes + lane] = axis.anchor(x);
        reach = std::max<size_t>(reach, own[places * lanes + lane] + 1);
        for (size_t k = 0; const int32_t weight : axis.weights(x)) {
          own[(header_vectors + k++) * lanes + lane] = weight;
          weight_bits |= weight;
        }
      }
    }
  }

  size_t step;  // The samples of whole pixels that a vector holds.
  size_t count;
  size_t pitch;
  Columns words;
  std::vector<size_t> starts;
  size_t reach = 0;         // The most terms that one tap's lanes span.
  int32_t weight_bits = 0;  // Each bit that any weight has.
};

// Picks the terms of a vector that holds only two pixels. Each pixel's lie together, so two loads
// put them in their lanes.
class PixelPairPicker {
 public:
  HWY_INLINE PixelPairPicker(const int32_t* places, size_t slots)
      : gap_(std::max<std::ptrdiff_t>(places[slots] - static_cast<int32_t>(slots), 0)),
        is_first_(hn::FirstN(ColumnTag(), slots)) {}

  HWY_INLINE Column operator()(const int32_t* words) const {
    const ColumnTag d;
    return hn::IfThenElse(is_first_, hn::LoadU(d, words), hn::LoadU(d, words + gap_));
  }

 private:
  std::ptrdiff_t gap_;
  hn::Mask<ColumnTag> is_first_;
};

class LaneResizer : public BandResizer {
 public:
  LaneResizer(std::shared_ptr<const LaneTable> table, const Resampling& resampling, Format work)
      : owner_(std::move(table)),
        table_(*owner_),
        taps_(resampling.across.taps),
        slots_(channel_count(work)),
        samples_(resampling.across.results() * slots_),
        type_(work.sample),
        bits_(resampling.scaling.fraction_bits + resampling.scaling.last_bits),
        idle_bits_(resampling.scaling.last_bits - short_weight_bits) {}

  [[nodiscard]] int most_rows() const override { return rows_at_once; }

  void resize(std::span<const std::byte* const> terms,
              std::span<std::byte* const> results) override {
    for (size_t i = 0; i < rows_at_once; ++i) {
      sources_[i] = reinterpret_cast<const int32_t*>(terms[std::min(i, terms.size() - 1)]);
      targets_[i] = results[std::min(i, terms.size() - 1)];
    }
    if (table_.reach <= lanes) return resize_from<LanePicker<1>>();
    // Results that lie so far apart never share their first tap.
    if constexpr (lanes == 8) {
      if (table_.step == 2 * slots_) return resize_from<PixelPairPicker>();
    }
    resize_from<LanePicker<2>>();
  }

 private:
  // Weights with so few fraction bits, as simple scales have, are summed in 32 bits.
  static constexpr int short_weight_bits = 8;

  template <class Picker>
  void resize_from() const {
    visit_sample(type_, [&]<class T>(T) HWY_ATTR {
      if constexpr (std::is_same_v<T, float>) {
        if (taps_ == 2) return resize_floats<Picker, 2>();
        taps_ <= 4 ? resize_floats<Picker, 4>() : resize_floats<Picker, most_lane_taps>();
      } else if (type_ != Sample::u8 && table_.weight_bits % (1 << idle_bits_) == 0) {
        each<T, Picker>([&](const auto&... given) HWY_ATTR { return sum_integers(given...); });
      } else {
        each<T, Picker>([&](const auto&... given) HWY_ATTR { return sum_long_integers(given...); });
      }
    });
  }

  // The first try leaves out what only infinities and NaNs need.
  template <class Picker, size_t MostTaps>
  void resize_floats() const {
    const hn::ScalableTag<float> d;
    auto all = hn::Zero(d);
    each<float, Picker>([&](const auto&... given) HWY_ATTR {
      const FourColumns made = sum_floats<MostTaps, true>(given...);
      const auto at = [&](int row) HWY_ATTR { return hn::BitCast(d, made.at[row]); };
      all = hn::Add(all, hn::Add(hn::Add(at(0), at(1)), hn::Add(at(2), at(3))));
      return made;
    });
    if (!hn::AllTrue(d, hn::IsFinite(all)))
      each<float, Picker>([&](const auto&... given)
                              HWY_ATTR { return sum_floats<MostTaps, false>(given...); });
  }

  template <class Picker>
  HWY_INLINE Picker picker_for(const int32_t* entry) const {
    if constexpr (std::is_same_v<Picker, PixelPairPicker>) {
      return {entry, slots_};
    } else {
      return Picker(entry);
    }
  }

  // sum(picker, entry, start) gives a vector of results for each row.
  template <class T, class Picker, class Sum>
  HWY_INLINE void each(const Sum& sum) const {
    const int32_t* entry = table_.words.data();
    for (size_t v = 0, first = 0; v < table_.count;
         ++v, entry += table_.pitch, first += table_.step) {
      const FourColumns made = sum(picker_for<Picker>(entry), entry, table_.starts[v]);
      HWY_UNROLL(4)
      for (size_t row = 0; row < rows_at_once; ++row) {
        T* const to = reinterpret_cast<T*>(targets_[row]) + first;
        prefetch_past(to, 512);
        if (HWY_LIKELY(first + lanes <= samples_)) {
          store(made.at[row], to);
        } else {
          std::array<T, lanes> last;
          store(made.at[row], last.data());
          std::copy_n(last.begin(), samples_ - first, to);
        }
      }
    }
  }

  template <class T>
  static HWY_INLINE void store(Column made, T* to) {
    const hn::Rebind<T, ColumnTag> d;
    if constexpr (std::is_same_v<T, float>) {
      hn::StoreU(hn::BitCast(d, made), d, to);
    } else {
      hn::StoreU(hn::DemoteTo(d, made), d, to);
    }
  }

  static HWY_INLINE Column weights_of(const int32_t* entry, size_t tap) {
    return hn::Load(ColumnTag(), entry + (LaneTable::header_vectors + tap) * lanes);
  }

  template <size_t MostTaps, bool IsFinite, class Picker>
  HWY_INLINE FourColumns sum_floats(const Picker& pick, const int32_t* entry, size_t start) const {
    const hn::ScalableTag<float> d;
    const Column anchor_taps = hn::Load(ColumnTag(), entry + LaneTable::anchor_places * lanes);
    const size_t taps = MostTaps == 2 ? 2 : taps_;
    FourColumns made;
    HWY_UNROLL(4)
    for (size_t row = 0; row < rows_at_once; ++row) {
      Column terms[MostTaps];  // NOLINT(modernize-avoid-c-arrays)
      Column anchor = hn::Zero(ColumnTag());
      HWY_UNROLL(8)
      for (size_t k = 0; k < MostTaps; ++k) {
        terms[k] = k < taps ? pick(sources_[row] + start + k * slots_) : anchor;
        anchor =
            k == 0 ? terms[0]
                   : hn::IfThenElse(hn::Eq(anchor_taps, hn::Set(ColumnTag(), k)), terms[k], anchor);
      }
      const auto base = IsFinite ? hn::BitCast(d, anchor) : anchors_of(hn::BitCast(d, anchor));
      auto sum = hn::Zero(d);
      const auto add = [&](Column weight_bits, Column term) HWY_ATTR {
        const auto weight = hn::BitCast(d, weight_bits);
        const auto more = hn::Add(sum, hn::Mul(weight, hn::Sub(hn::BitCast(d, term), base)));
        sum = IsFinite ? more : hn::IfThenElse(hn::Ne(weight, hn::Zero(d)), more, sum);
      };
      if constexpr (IsFinite && MostTaps == 2) {
        // A finite anchor adds nothing.
        const auto is_late = hn::Eq(anchor_taps, hn::Set(ColumnTag(), 1));
        add(hn::IfThenElse(is_late, weights_of(entry, 0), weights_of(entry, 1)),
            hn::IfThenElse(is_late, terms[0], terms[1]));
      } else {
        HWY_UNROLL(8)
        for (size_t k = 0; k < MostTaps; ++k) {
          if (k < taps) add(weights_of(entry, k), terms[k]);
        }
      }
      made.at[row] =
          hn::BitCast(ColumnTag(), IsFinite ? hn::Add(base, sum) : canonical(hn::Add(base, sum)));
    }
    return made;
  }

  template <class Picker>
  HWY_INLINE FourColumns sum_integers(const Picker& pick, const int32_t* entry,
                                      size_t start) const {
    const int shift = bits_ - idle_bits_;
    FourColumns sums;
    for (Column& sum : sums.at) sum = hn::Set(ColumnTag(), 1 << (shift - 1));
    for (size_t k = 0; k < taps_; ++k, start += slots_) {
      const Column weights = hn::ShiftRightSame(weights_of(entry, k), idle_bits_);
      HWY_UNROLL(4)
      for (size_t row = 0; row < rows_at_once; ++row)
        sums.at[row] = hn::Add(sums.at[row], hn::Mul(weights, pick(sources_[row] + start)));
    }
    for (Column& sum : sums.at) sum = hn::ShiftRightSame(sum, shift);
    return sums;
  }

  template <class Picker>
  HWY_INLINE FourColumns sum_long_integers(const Picker& pick, const int32_t* entry,
                                           size_t start) const {
    LongSums sums[rows_at_once];  // NOLINT(modernize-avoid-c-arrays)
    for (LongSums& sum : sums) sum = LongSums::half_of(bits_);
    for (size_t k = 0; k < taps_; ++k, start += slots_) {
      HWY_UNROLL(4)
      for (size_t row = 0; row < rows_at_once; ++row)
        sums[row].add_product(pick(sources_[row] + start), weights_of(entry, k));
    }
    return {{sums[0].shifted(bits_), sums[1].shifted(bits_), sums[2].shifted(bits_),
             sums[3].shifted(bits_)}};
  }

  std::shared_ptr<const LaneTable> owner_;
  const LaneTable& table_;
  size_t taps_;
  size_t slots_;
  size_t samples_;
  Sample type_;
  int bits_;
  int idle_bits_;
  std::array<const int32_t*, rows_at_once> sources_{};
  std::array<std::byte*, rows_at_once> targets_{};
};

std::unique_ptr<BandResizer> make_lane_resizer(const Resampling& resampling, Format work) {
  constexpr int most_results = 1 << 16;
  const Axis& axis = resampling.across;
  const size_t slots = channel_count(work);
  if (lanes < 4 || axis.taps > most_lane_taps || axis.step > 2.5 || axis.results() > most_results)
    return nullptr;
  static std::array<char, 4> owners;
  auto table = std::static_pointer_cast<const LaneTable>(axis.lines->copy_without_waiting(
      &owners[slots - 1], [&] { return std::make_shared<LaneTable>(axis, slots); }));
  return table->reach <= 2 * lanes ? std::make_unique<LaneResizer>(table, resampling, work)
                                   : nullptr;
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(make_lane_resizer);

std::unique_ptr<BandResizer> lane_resizer(const Resampling& resampling, Format work) {
  return HWY_DYNAMIC_DISPATCH(make_lane_resizer)(resampling, work);
}

}  // namespace pixfuse::detail::cpu
#endif
