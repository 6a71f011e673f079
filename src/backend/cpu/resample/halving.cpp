// Resizes to exactly half, where each result is the plain mean of 2×2 pixels.

#include <algorithm>
#include <array>
#include <type_traits>

#include "backend/cpu/resample/resampler.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/resample/halving.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/resample/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

std::unique_ptr<Resampler> make_halver(const StripTask& /*task*/) {
  return nullptr;
}

#else

using std::int32_t;
using std::size_t;

// Each of these three kinds of mean stores `lanes` samples, of which the first `step` are results.
// It reads twice as many from each of two rows.

// Each lane of twice a sample's width holds two neighbours.
template <class T>
struct GrayMean {
  using Tag = hn::ScalableTag<hwy::MakeWide<T> >;
  static constexpr size_t lanes = HWY_LANES(T);

  HWY_INLINE void operator()(const T* upper, const T* lower, T* result) const {
    constexpr int bits = 8 * sizeof(T);
    const auto across = [](const T* from) HWY_ATTR {
      const auto two = load_bytes(Tag(), from);
      return hn::Add(hn::ShiftRight<bits>(two), hn::ShiftRight<bits>(hn::ShiftLeft<bits>(two)));
    };
    const auto mean = [=](size_t i) HWY_ATTR {
      return hn::ShiftRight<2>(
          hn::Add(hn::Add(across(upper + i), across(lower + i)), hn::Set(Tag(), 2)));
    };
    store_low_halves(mean(0), mean(lanes), result);
  }

  size_t step = lanes;
};

// For four channels of bytes. The mean of two rounded means is one too high if either was rounded
// up, and so was their own mean.
struct WordMean {
  static constexpr size_t lanes = HWY_LANES(math::u8);

  HWY_INLINE void operator()(const math::u8* upper, const math::u8* lower, math::u8* result) const {
    const hn::ScalableTag<math::u8> d;
    const ColumnTag words;
    const auto even = [=](const math::u8* row) HWY_ATTR {
      return hn::BitCast(
          d, hn::ConcatEven(words, load_bytes(words, row + lanes), load_bytes(words, row)));
    };
    const auto odd = [=](const math::u8* row) HWY_ATTR {
      return hn::BitCast(
          d, hn::ConcatOdd(words, load_bytes(words, row + lanes), load_bytes(words, row)));
    };
    const auto top = hn::AverageRound(even(upper), odd(upper));
    const auto bottom = hn::AverageRound(even(lower), odd(lower));
    const auto excess =
        hn::And(hn::Or(hn::Xor(even(upper), odd(upper)), hn::Xor(even(lower), odd(lower))),
                hn::And(hn::Xor(top, bottom), hn::Set(d, 1)));
    hn::StoreU(hn::Sub(hn::AverageRound(top, bottom), excess), d, result);
  }

  size_t step = lanes;
};

// Sums down in 32-bit lanes, and then picks out each result's two columns.
template <class T>
struct PickedMean {
  static constexpr size_t lanes = band_rows;

  explicit PickedMean(size_t slots) : step(lanes / slots * slots) {
    for (size_t i = 0; i < step; ++i) {
      left[i] = static_cast<int32_t>(i + i / slots * slots);
      right[i] = static_cast<int32_t>(left[i] + slots);
    }
  }

  HWY_INLINE void operator()(const T* upper, const T* lower, T* result) const {
    const hn::Rebind<T, ColumnTag> d;
    if constexpr (std::is_same_v<T, float>) {
      using Floats = hn::Vec<decltype(d)>;
      const auto mean_by = [&](const auto& mean) HWY_ATTR {
        const auto down = [&](size_t v) HWY_ATTR {
          return hn::BitCast(
              ColumnTag(), mean(hn::LoadU(d, upper + v * lanes), hn::LoadU(d, lower + v * lanes)));
        };
        return hn::Add(mean(hn::BitCast(d, LanePicker<2>(left.data()).from(down)),
                            hn::BitCast(d, LanePicker<2>(right.data()).from(down))),
                       hn::Zero(d));
      };
      const Floats half = hn::Set(d, 0.5F);
      // The first formula equals the second wherever it doesn't give NaN.
      Floats means = mean_by([=](Floats a, Floats b)
                                 HWY_ATTR { return hn::Add(a, hn::Mul(half, hn::Sub(b, a))); });
      if (HWY_UNLIKELY(!hn::AllFalse(d, hn::IsNaN(means)))) {
        means = canonical(mean_by([=](Floats a, Floats b) HWY_ATTR {
          const Floats anchor = anchors_of(a);
          return hn::Add(anchor, hn::Add(hn::Mul(half, hn::Sub(a, anchor)),
                                         hn::Mul(half, hn::Sub(b, anchor))));
        }));
      }
      hn::StoreU(means, d, result);
    } else {
      const auto down = [=](size_t v) HWY_ATTR {
        return hn::Add(load_wide(ColumnTag(), upper + v * lanes),
                       load_wide(ColumnTag(), lower + v * lanes));
      };
      const Column sum =
          hn::Add(LanePicker<2>(left.data()).from(down), LanePicker<2>(right.data()).from(down));
      hn::StoreU(hn::DemoteTo(d, hn::ShiftRight<2>(hn::Add(sum, hn::Set(ColumnTag(), 2)))), d,
                 result);
    }
  }

  size_t step;
  std::array<int32_t, lanes> left{};
  std::array<int32_t, lanes> right{};
};

template <class T, class Mean>
class Halver : public Resampler {
 public:
  Halver(const StripTask& task, const Mean& mean)
      : count_(task.row_samples()), mean_(mean), reader_(task, 2), writer_(task) {}

  void make_rows(int32_t y, int /*count*/) override {
    const auto* const upper = reinterpret_cast<const T*>(reader_.row(2 * y));
    const auto* const lower = reinterpret_cast<const T*>(reader_.row(2 * y + 1));
    const NextRows next{reader_.upcoming(2 * y + 2), reader_.upcoming(2 * y + 3)};
    const void* const next_result = writer_.upcoming(y + 1);
    T* const result = writer_.start<T>(y);
    const Mean mean = mean_;
    size_t i = 0;
    for (const size_t count = count_; i + Mean::lanes <= count; i += mean.step) {
      for (const void* const row : next)
        prefetch_part<2 * Mean::lanes * sizeof(T)>(row, 2 * i * sizeof(T));
      prefetch_past(next_result, i * sizeof(T));
      mean(upper + 2 * i, lower + 2 * i, result + i);
    }
    for (; i < count_; i += mean.step) {
      std::array<std::array<T, 2 * Mean::lanes>, 3> copies{};
      std::copy(upper + 2 * i, upper + 2 * count_, copies[0].begin());
      std::copy(lower + 2 * i, lower + 2 * count_, copies[1].begin());
      mean(copies[0].data(), copies[1].data(), copies[2].data());
      std::copy_n(copies[2].begin(), count_ - i, result + i);
    }
    writer_.finish(y);
  }

 private:
  size_t count_;
  Mean mean_;
  RowReader reader_;
  RowWriter writer_;
};

std::unique_ptr<Resampler> make_halver(const StripTask& task) {
  const size_t slots = channel_count(task.stage.work);
  return visit_sample(
      task.stage.work.sample, [&]<class T>(T) HWY_ATTR -> std::unique_ptr<Resampler> {
        if constexpr (std::is_integral_v<T>) {
          if (slots == 1) return std::make_unique<Halver<T, GrayMean<T> > >(task, GrayMean<T>());
        }
        if constexpr (sizeof(T) == 1) {
          if (slots == 4) return std::make_unique<Halver<T, WordMean> >(task, WordMean());
        }
        return std::make_unique<Halver<T, PickedMean<T> > >(task, PickedMean<T>(slots));
      });
}

#endif

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(make_halver);

std::unique_ptr<Resampler> halving_resampler(const StripTask& task) {
  return HWY_DYNAMIC_DISPATCH(make_halver)(task);
}

}  // namespace pixfuse::detail::cpu
#endif
