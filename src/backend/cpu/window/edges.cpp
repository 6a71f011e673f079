// The bilateral filter, and Canny's non-maximum suppression. The compiler vectorises their loops.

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

// Runs the bilateral filter on a block of pixels, whose fixed size keeps its sums in the
// first-level cache. Each row is held as a plane of floats for each slot.
template <int Colors, bool HasAlpha, bool Weighted>
class BilateralBlock {
  using Sums = math::BilateralSums<Colors, HasAlpha, Weighted>;

 public:
  static void run(const Bilateral& how, const float* const* taps, const float* centres,
                  size_t plane, float full, size_t first, float* HWY_RESTRICT means) {
    std::array<float, Sums::count * size> sums{};
    const std::span<const int32_t> words = how.taps->words();
    for (size_t tap = 0; tap < words.size() / 3; ++tap)
      add(centres + first, taps[tap] + first, plane, how.color_rate,
          math::from_bits<float>(words[3 * tap + 2]), full, sums.data());
    for (size_t i = 0; i < size; ++i) {
      for (int s = 0; s < Sums::slots; ++s)
        *means++ = sums_at(sums.data() + i).mean(pixel_at(centres + first + i, plane).data(), s);
    }
  }

 private:
  static constexpr size_t size = least_row_samples;

  static HWY_INLINE std::array<float, Sums::slots> pixel_at(const float* first, size_t plane) {
    std::array<float, Sums::slots> pixel;
    PIXFUSE_ALWAYS_UNROLL
    for (int s = 0; s < Sums::slots; ++s) pixel[s] = first[s * plane];
    return pixel;
  }

  static HWY_INLINE Sums sums_at(const float* first) {
    Sums own;
    PIXFUSE_ALWAYS_UNROLL
    for (int k = 0; k < Sums::count; ++k) own.sum[k] = first[k * size];
    return own;
  }

  // If this is inlined, GCC merges the loops of two taps, and then fails to vectorise them.
  static HWY_NOINLINE void add(const float* centres, const float* pixels, size_t plane, float rate,
                               float exponent, float full, float* HWY_RESTRICT sums) {
    for (size_t i = 0; i < size; ++i) {
      Sums own = sums_at(sums + i);
      own.add(pixel_at(centres + i, plane).data(), pixel_at(pixels + i, plane).data(), rate,
              exponent, full);
      PIXFUSE_ALWAYS_UNROLL
      for (int k = 0; k < Sums::count; ++k) sums[k * size + i] = own.sum[k];
    }
  }
};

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
  const auto split = [&](const std::byte* memory, size_t count, std::byte* planes) HWY_ATTR {
    visit_sample(sample, [&]<class T>(T) HWY_ATTR {
      const auto* const samples = reinterpret_cast<const T*>(memory);
      for (size_t s = 0; s < slots; ++s) {
        for (size_t i = 0; i < count; ++i)
          reinterpret_cast<float*>(planes)[s * plane + i] = samples[i * slots + s];
      }
    });
  };
  BorderedRows rows(task, bilateral.radius_x, bilateral.rows(), split, slots * sizeof(float));
  RowWriter writer(task);
  const std::span<const int32_t> words = bilateral.taps->words();
  std::vector<const float*> taps(words.size() / 3);
  std::vector<float> means((width + least_row_samples) * slots);
  for (int32_t y = task.begin; y < task.end; ++y) {
    for (size_t k = 0; k < taps.size(); ++k)
      taps[k] = rows.row<float>(y + words[3 * k + 1]) + (bilateral.radius_x + words[3 * k]);
    const float* const centres = rows.row<float>(y) + bilateral.radius_x;
    for (size_t x = 0; x < width; x += least_row_samples)
      routine(bilateral, taps.data(), centres, plane, static_cast<float>(full_scale(sample)), x,
              &means[x * slots]);
    visit_sample(sample, [&]<class T>(T) HWY_ATTR {
      generate(writer.start<T>(y), 0, width * slots, [levels = means.data()](size_t i) HWY_ATTR {
        return math::sample_of_level<T>(levels[i]);
      });
    });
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
