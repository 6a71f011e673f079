// The bilateral filter, and Canny's non-maximum suppression.

#include <algorithm>
#include <vector>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/filters.hpp"
#include "backend/cpu/window/row_window.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"
#include "math/edge.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/window/edges.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::u8;
using std::int32_t;
using std::size_t;

using Floats = hn::Vec<hn::ScalableTag<float>>;

// Does as `math::falloff`.
HWY_INLINE Floats falloff(Floats exponent) {
  const hn::ScalableTag<float> d;
  const hn::RebindToUnsigned<decltype(d)> words;
  const Floats x =
      hn::BitCast(d, hn::Min(hn::BitCast(words, exponent), hn::BitCast(words, hn::Set(d, 60))));
  const Floats shifted = hn::Sub(hn::Set(d, math::to_integer), x);
  const Floats t = hn::Sub(hn::Sub(hn::Set(d, math::to_integer), shifted), x);
  Floats series = hn::Set(d, math::falloff_factors(0));
  HWY_UNROLL(4)
  for (int i = 1; i < 5; ++i) series = times_plus(series, t, hn::Set(d, math::falloff_factors(i)));
  return hn::BitCast(
      d, hn::Add(hn::BitCast(words, series), hn::ShiftLeft<23>(hn::BitCast(words, shifted))));
}

// Does as `math::BilateralSums`, for a vector of pixels. Each row is held as a plane of floats for
// each slot.
// NOLINTBEGIN(modernize-avoid-c-arrays): GCC can't put NEON's vectors in std::array.
template <int Colors, bool HasAlpha, bool Weighted>
struct BilateralBlock {
  static constexpr int slots = Colors + (HasAlpha ? 1 : 0);

  static void run(const Bilateral& how, const float* const* taps, const float* centres,
                  size_t plane, float full, size_t width, float* HWY_RESTRICT means) {
    const hn::ScalableTag<float> d;
    const std::span<const int32_t> words = how.taps->words();
    const Floats rate = hn::Set(d, how.color_rate);
    const Floats unit = hn::Set(d, 1 / full);
    for (size_t x = 0; x < width; x += hn::Lanes(d)) {
      Floats centre[slots];
      Floats sums[slots];
      Floats weights = hn::Zero(d);
      Floats color_weights = hn::Zero(d);
      for (int s = 0; s < slots; ++s) {
        centre[s] = hn::LoadU(d, centres + s * plane + x);
        sums[s] = hn::Zero(d);
      }
      for (size_t tap = 0; tap < words.size() / 3; ++tap) {
        const float* const pixel = taps[tap] + x;
        Floats rises[slots];
        HWY_UNROLL(4)
        for (int s = 0; s < slots; ++s)
          rises[s] = hn::Sub(hn::LoadU(d, pixel + s * plane), centre[s]);
        Floats distance = Colors == 1 ? rises[0] : hn::Abs(rises[0]);
        HWY_UNROLL(4)
        for (int c = 1; c < Colors; ++c) distance = hn::Add(distance, hn::Abs(rises[c]));
        const Floats weight = hn::Mul(falloff(hn::Mul(hn::Mul(distance, distance), rate)),
                                      hn::Set(d, math::from_bits<float>(words[3 * tap + 2])));
        const Floats color_weight =
            Weighted ? hn::Mul(weight, hn::Mul(hn::LoadU(d, pixel + Colors * plane), unit))
                     : weight;
        HWY_UNROLL(4)
        for (int s = 0; s < slots; ++s)
          sums[s] = times_plus(s < Colors ? color_weight : weight, rises[s], sums[s]);
        weights = hn::Add(weights, weight);
        color_weights = Weighted ? hn::Add(color_weights, color_weight) : weights;
      }
      store_slots<slots>(
          d,
          [&](int s) HWY_ATTR {
            const Floats weight = s < Colors ? color_weights : weights;
            return hn::IfThenZeroElse(hn::Le(weight, hn::Zero(d)),
                                      hn::Add(centre[s], hn::Div(sums[s], weight)));
          },
          means + x * slots);
    }
  }
};
// NOLINTEND(modernize-avoid-c-arrays)

void bilateral_strip(const StripTask& task, const Bilateral& bilateral) {
  constexpr std::array routines{
      BilateralBlock<1, false, false>::run, BilateralBlock<1, true, false>::run,
      BilateralBlock<3, false, false>::run, BilateralBlock<3, true, false>::run,
      BilateralBlock<1, true, true>::run,   BilateralBlock<3, true, true>::run,
      BilateralBlock<2, false, false>::run, BilateralBlock<4, false, false>::run};
  const Sample sample = task.stage.work.sample;
  const size_t slots = channel_count(task.stage.work);
  const auto routine = routines[is_data(task.stage.work) ? 5 + slots / 2
                                : bilateral.weighted     ? 3 + slots / 2
                                                         : slots - 1];
  const size_t width = task.width();
  const size_t plane = width + 2 * bilateral.radius_x;
  const auto widen = [&](const std::byte* pixels, size_t count, std::byte* floats) HWY_ATTR {
    visit_sample(sample, [&]<class T>(T) HWY_ATTR {
      std::copy_n(reinterpret_cast<const T*>(pixels), count * slots,
                  reinterpret_cast<float*>(floats));
    });
  };
  BorderedRows rows(task, bilateral.radius_x, bilateral.rows(), widen, slots * sizeof(float));
  std::vector<float> interleaved(plane * slots);
  rows.after_border = [&](std::byte* row, size_t count) HWY_ATTR {
    auto* const planes = reinterpret_cast<float*>(row);
    std::copy_n(planes, count * slots, interleaved.data());
    for (size_t s = 0; s < slots; ++s) {
      for (size_t i = 0; i < count; ++i) planes[s * plane + i] = interleaved[i * slots + s];
    }
  };
  RowWriter writer(task);
  const std::span<const int32_t> words = bilateral.taps->words();
  std::vector<const float*> taps(words.size() / 3);
  std::vector<float> means((width + least_row_samples) * slots);
  for (int32_t y = task.begin; y < task.end; ++y) {
    for (size_t k = 0; k < taps.size(); ++k)
      taps[k] = rows.row<float>(y + words[3 * k + 1]) + (bilateral.radius_x + words[3 * k]);
    const float* const centres = rows.row<float>(y) + bilateral.radius_x;
    routine(bilateral, taps.data(), centres, plane, static_cast<float>(full_scale(sample)), width,
            means.data());
    const Instruction rounding{.opcode = sample == Sample::f32 ? Opcode::real : Opcode::round,
                               .type = sample,
                               .immediate = static_cast<int>(math::Function::canonical)};
    execute(rounding, Sample::f32, {reinterpret_cast<std::byte*>(means.data())}, width * slots,
            writer.start(y));
    writer.finish(y);
  }
}

// Does non-maximum suppression on a strip, keeping the gradients of three rows at a time.
template <class T>
class Suppressor {
  using Value = math::Wide<T>;
  using Slope = math::Slope<Value>;

 public:
  Suppressor(const StripTask& task, const NonMaxSuppression& suppression)
      : task_(task),
        suppression_(suppression),
        width_(task.width()),
        rows_(task, 1, 3),
        memory_(9 * (width_ + 2)) {}

  void run() {
    RowWriter writer(task_);
    find_slopes(task_.begin - 1);
    find_slopes(task_.begin);
    for (int32_t y = task_.begin; y < task_.end; ++y) {
      find_slopes(y + 1);
      mark(line(y, 0), line(y, 1), {{line(y - 1, 2), line(y, 2), line(y + 1, 2)}},
           writer.start<u8>(y));
      writer.finish(y);
    }
  }

 private:
  template <class Sample>
  using Around = RowWindow<Sample, Value>;

  // One of row `y`'s three lines: its slopes across (`which` is 0), its slopes down (1), or its
  // strengths (2). Each line has a zero at both ends.
  Value* line(int32_t y, int which) {
    return &memory_[((y + 3) % 3 * 3 + which) * (width_ + 2) + 1];
  }

  void find_slopes(int32_t y) {
    if (y < 0 || y >= task_.input.whole.height)
      return static_cast<void>(std::fill_n(line(y, 2), width_, 0));
    const auto row = [&](int32_t down) HWY_ATTR { return rows_.row<T>(y + down) + 1; };
    slopes({{row(-1), row(0), row(1)}}, line(y, 0), line(y, 1), line(y, 2));
  }

  HWY_NOINLINE void slopes(const Around<T> samples, Value* HWY_RESTRICT across,
                           Value* HWY_RESTRICT down, Value* HWY_RESTRICT strengths) const {
    const bool is_squared = suppression_.is_squared;
    for (std::ptrdiff_t i = 0, width = width_; i < width; ++i) {
      const Slope slope = Slope::of(Around<T>{samples.rows, i});
      across[i] = slope.x;
      down[i] = slope.y;
      strengths[i] = slope.strength(is_squared);
    }
  }

  HWY_NOINLINE void mark(const Value* across, const Value* down, const Around<Value> strengths,
                         u8* HWY_RESTRICT marks) const {
    const Value low = math::from_bits<T>(suppression_.low);
    const Value high = math::from_bits<T>(suppression_.high);
    for (std::ptrdiff_t i = 0, width = width_; i < width; ++i)
      marks[i] = static_cast<u8>(
          Slope{across[i], down[i]}.edge(Around<Value>{strengths.rows, i}, low, high));
  }

  const StripTask& task_;
  const NonMaxSuppression& suppression_;
  size_t width_;
  BorderedRows rows_;
  std::vector<Value> memory_;
};

void suppression_strip(const StripTask& task, const NonMaxSuppression& suppression) {
  if (task.stage.work.sample == Sample::f32) return Suppressor<float>(task, suppression).run();
  Suppressor<u8>(task, suppression).run();
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(bilateral_strip);
HWY_EXPORT(suppression_strip);

void filter_strip(const StripTask& task, const Bilateral& bilateral) {
  HWY_DYNAMIC_DISPATCH(bilateral_strip)(task, bilateral);
}

void filter_strip(const StripTask& task, const NonMaxSuppression& suppression) {
  HWY_DYNAMIC_DISPATCH(suppression_strip)(task, suppression);
}

}  // namespace pixfuse::detail::cpu
#endif
