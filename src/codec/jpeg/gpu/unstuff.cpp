#include "codec/jpeg/gpu/unstuff.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/jpeg/gpu/unstuff.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::io::jpeg::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Copies bytes up to the next marker or to the end, without the zeros that follow bytes of all
// ones. It moves `from` and `to` past them. `to` has room for all the bytes up to `end`.
void copy_to_marker(const std::uint8_t*& from, const std::uint8_t* end, std::uint8_t*& to) {
  // Neither side is in this core's cache, and a stuffed byte's branch stalls the reading ahead.
  constexpr std::ptrdiff_t prefetched_bytes = 2048;
  const hn::ScalableTag<std::uint8_t> d;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
  const std::uint8_t* in = from;
  std::uint8_t* out = to;
  while (end - in > lanes) {
    const std::ptrdiff_t ahead = std::min(end - in - 1, prefetched_bytes);
    hwy::Prefetch(in + ahead);
    hwy::Prefetch(out + ahead);
    const auto bytes = hn::LoadU(d, in);
    hn::StoreU(bytes, d, out);
    const std::ptrdiff_t first = hn::FindFirstTrue(d, hn::Eq(bytes, hn::Set(d, 0xff)));
    if (first >= 0 && in[first + 1] != 0) break;
    in += first < 0 ? lanes : first + 2;
    out += first < 0 ? lanes : first + 1;
  }
  for (; in < end && (*in != 0xff || (in + 1 < end && in[1] == 0)); in += *in == 0xff ? 2 : 1)
    *out++ = *in;
  from = in;
  to = out;
}

}  // namespace
}  // namespace pixfuse::detail::io::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::io::jpeg {

HWY_EXPORT(copy_to_marker);

std::optional<UnstuffedScan> unstuff(Bytes rest, std::uint8_t* to,
                                     std::span<std::uint32_t> interval_ends) {
  constexpr unsigned first_restart_marker = 0xd0;
  const std::uint8_t* const end = rest.data() + rest.size();
  const std::uint8_t* in = rest.data();
  std::uint8_t* out = to;
  for (std::size_t interval = 0;; ++interval) {
    const std::uint8_t* const interval_start = out;
    HWY_DYNAMIC_DISPATCH(copy_to_marker)(in, end, out);
    if (out == interval_start) return std::nullopt;
    const auto size_bytes = static_cast<std::size_t>(out - to);
    interval_ends[interval] = static_cast<std::uint32_t>(8 * size_bytes);
    const bool is_last = interval + 1 == interval_ends.size();
    if (is_last && in == end) return UnstuffedScan{rest.size(), size_bytes};
    // Any number of bytes of all ones may come before a marker.
    const std::uint8_t* const marker = std::find_if(in, end, [](int byte) { return byte != 0xff; });
    if (marker == end || *marker == 0) return std::nullopt;
    if (is_last)
      return UnstuffedScan{static_cast<std::size_t>(marker - 1 - rest.data()), size_bytes};
    if (*marker != first_restart_marker + interval % 8) return std::nullopt;
    in = marker + 1;
  }
}

}  // namespace pixfuse::detail::io::jpeg
#endif
