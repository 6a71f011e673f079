#include "backend/cpu/row_scans.hpp"

#include <algorithm>
#include <array>

#include "image/format.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/row_scans.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

void flip_keys(const std::int32_t* from, std::size_t count, std::int32_t* to) {
  for_each_vector<std::int32_t>(count, [=](auto d, std::size_t i) HWY_ATTR {
    store_bytes(float_order(load_bytes(d, from + i)), d, to + i);
  });
}

// `slots` is 2 or 4.
template <class T>
bool has_full_slot(const T* samples, std::size_t count, std::size_t slots, std::size_t slot,
                   T full) {
  const hn::ScalableTag<T> d;
  constexpr std::size_t lanes = hn::MaxLanes(d);
  std::size_t i = 0;
  if constexpr (lanes >= 4) {
    auto flaws = hn::Zero(d);
    HWY_UNROLL(4)
    for (; i + lanes <= count; i += lanes)
      flaws = hn::Or(flaws, hn::Xor(load_bytes(d, samples + i), hn::Set(d, full)));
    const auto is_alpha = hn::Eq(hn::And(hn::Iota(d, 0), hn::Set(d, slots - 1)), hn::Set(d, slot));
    if (!hn::AllFalse(d, hn::And(is_alpha, hn::Ne(flaws, hn::Zero(d))))) return false;
  }
  for (i += slot; i < count; i += slots) {
    if (hn::GetLane(load_bytes(hn::CappedTag<T, 1>(), samples + i)) != full) return false;
  }
  return true;
}

bool is_opaque_row(const std::byte* row, std::size_t pixels, Format work, int slot) {
  return visit_sample(work.sample, [&]<class T>(T) HWY_ATTR {
    using Bits = hwy::UnsignedFromSize<sizeof(T)>;
    return has_full_slot<Bits>(reinterpret_cast<const Bits*>(row), pixels * channel_count(work),
                               channel_count(work), slot,
                               encode_immediate(full_scale(work.sample), work.sample));
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(flip_keys);
HWY_EXPORT(is_opaque_row);

void convert_keys(const void* from, std::size_t count, void* to) {
  HWY_DYNAMIC_DISPATCH(flip_keys)
  (static_cast<const std::int32_t*>(from), count, static_cast<std::int32_t*>(to));
}

OpacityWatch::OpacityWatch(const StripTask& task)
    : task_(task), slot_(task.stage.around().weight_slot(task.stage.work)) {
  if (slot_ < 0) return;
  const Neighbourhood& around = task.stage.around();
  const Sample sample = task.stage.work.sample;
  has_clear_border_ = around.border == math::Edge::constant &&
                      around.border_value != encode_immediate(full_scale(sample), sample);
  reader_.emplace(task, 1);
}

bool OpacityWatch::is_opaque(std::int32_t begin, std::int32_t end) {
  if (!reader_ || has_clear_border_) return !has_clear_border_;
  for (next_unseen_ = std::max(next_unseen_, begin); next_unseen_ < end; ++next_unseen_) {
    if (!HWY_DYNAMIC_DISPATCH(is_opaque_row)(reader_->row(next_unseen_), task_.input.width,
                                             task_.stage.work, slot_))
      last_with_holes_ = next_unseen_;
  }
  return last_with_holes_ < begin;
}

}  // namespace pixfuse::detail::cpu
#endif
