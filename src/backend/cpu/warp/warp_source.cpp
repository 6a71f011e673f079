#include "backend/cpu/warp/warp_source.hpp"

#include <cstring>

#include "backend/cpu/work_rows.hpp"
#include "image/format.hpp"

namespace pixfuse::detail::cpu {
namespace {

template <class T, int Taps, int Slots>
void interpolate_pixel(const WarpSource& source, int x, int y, int x_fraction, int y_fraction,
                       std::byte* result) {
  const auto get = [&](int column, int row, math::Wide<T>* pixel) {
    const auto* const samples = reinterpret_cast<const T*>(source.at(x + column, y + row));
    for (int s = 0; s < Slots; ++s) pixel[s] = samples[s];
  };
  std::array<math::Wide<T>, 4> pixel{};
  math::interpolate<T, false, Taps>(x_fraction, y_fraction, Slots,
                                    Slots % 2 == 1 ? -1 : source.weight_slot, get, pixel.data());
  for (int s = 0; s < Slots; ++s) reinterpret_cast<T*>(result)[s] = static_cast<T>(pixel[s]);
}

}  // namespace

WarpSource::WarpSource(const StripTask& task, const Warp& warp)
    : view(task.input),
      slots(channel_count(task.stage.work)),
      weight_slot(warp.weight_slot(task.stage.work)),
      border_(warp.border) {
  visit_sample(task.stage.work.sample, [&]<class T>(T) {
    for (std::size_t s = 0; s < warp.fill.size(); ++s) {
      const auto sample = static_cast<T>(math::from_bits<T>(warp.fill[s]));
      std::memcpy(&constant_[s * sizeof(T)], &sample, sizeof(T));
    }
    constexpr std::array linear{interpolate_pixel<T, 2, 1>, interpolate_pixel<T, 2, 2>,
                                interpolate_pixel<T, 2, 3>, interpolate_pixel<T, 2, 4>};
    constexpr std::array cubic{interpolate_pixel<T, 4, 1>, interpolate_pixel<T, 4, 2>,
                               interpolate_pixel<T, 4, 3>, interpolate_pixel<T, 4, 4>};
    interpolate_ = (warp.taps == 2 ? linear : cubic)[slots - 1];
  });
  if (border_ == math::Edge::constant) interpolate(-4, -4, 0, 0, far_result_.data());
}

}  // namespace pixfuse::detail::cpu
