// A scan without restart markers has no index, but Huffman codes fall into step by themselves. So
// threads walk pieces of it, each from a guess that an MCU starts with its piece. The true walk
// then need only enter each piece, until it meets the guessed one, which is right from there on.

#include "codec/jpeg/cpu/band_starts.hpp"

#include <algorithm>

#include "base/thread_pool.hpp"
#include "codec/jpeg/cpu/block_reader.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/jpeg/cpu/band_starts.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::io::jpeg::HWY_NAMESPACE {
namespace {

// Moves on to the first MCU that starts at or past a bit of the scan. It is compiled for each SIMD
// target to get that target's quicker shifts.
void walk_to(const ScanLayout& scan, std::uint32_t end, McuStart& start) {
  BlockReader reader(scan.bits, start.position);
  McuStart own = start;
  for (; reader.position() < end; ++own.mcu) {
    for (const ScanLayout::Block& block : scan.blocks) {
      own.predictions[block.component] += reader.read_dc_difference(*block.dc);
      reader.skip_ac(*block.ac);
    }
  }
  start = {static_cast<std::uint32_t>(reader.position()), own.mcu, own.predictions};
}

}  // namespace
}  // namespace pixfuse::detail::io::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::io::jpeg {

HWY_EXPORT(walk_to);

namespace {

// A walk through a piece from a guessed start. Its MCUs and predictions count from there.
struct GuessedWalk {
  GuessedWalk() = default;
  GuessedWalk(const ScanLayout& scan, std::uint32_t begin, std::uint32_t end) : exit{begin} {
    // Walks nearly always meet within a few MCUs.
    constexpr std::size_t most_kept = 512;
    while (exit.position < end && first_mcus.size() < most_kept) {
      first_mcus.push_back(exit);
      HWY_DYNAMIC_DISPATCH(walk_to)(scan, exit.position + 1, exit);
    }
    HWY_DYNAMIC_DISPATCH(walk_to)(scan, end, exit);
  }

  // Takes the true walk through the piece. If the two never meet, as in a flat area, it goes alone.
  void follow(const ScanLayout& scan, std::uint32_t end, McuStart& walk) const {
    for (const McuStart& guess : first_mcus) {
      HWY_DYNAMIC_DISPATCH(walk_to)(scan, guess.position, walk);
      if (walk.position != guess.position) continue;
      walk.position = exit.position;
      walk.mcu += exit.mcu - guess.mcu;
      for (std::size_t c = 0; c < walk.predictions.size(); ++c)
        walk.predictions[c] += exit.predictions[c] - guess.predictions[c];
      return;
    }
    HWY_DYNAMIC_DISPATCH(walk_to)(scan, end, walk);
  }

  std::vector<McuStart> first_mcus;
  McuStart exit;
};

}  // namespace

std::vector<McuStart> find_band_starts(const ScanLayout& scan, int threads) {
  const std::uint32_t all_bits = scan.interval_ends.back();
  const auto share = [&](std::int64_t part, std::int64_t parts) {
    return static_cast<std::uint32_t>(all_bits * part / parts);
  };
  std::vector<McuStart> starts(1);
  if (threads == 1) return starts;
  // More bands than threads even out the work.
  const int count = std::max(2 * threads, 10);
  if (scan.interval_ends.size() > 1) {
    for (int band = 1; band < count; ++band) {
      const auto before = static_cast<std::uint32_t>(
          std::ranges::upper_bound(scan.interval_ends, share(band, count)) -
          scan.interval_ends.begin());
      if (before > 0)
        starts.push_back({scan.interval_ends[before - 1], before * scan.picture.interval_mcus});
    }
    return starts;
  }
  // The last band needn't be walked, so it is nearly as long as one thread's share.
  std::vector<GuessedWalk> walks(count - std::max(count / threads - 1, 1));
  parallel_for(std::ssize(walks), threads, [&](std::int64_t i) {
    walks[i] = {scan, share(i, count), share(i + 1, count)};
  });
  McuStart walk;
  for (int i = 0; i < std::ssize(walks); ++i) {
    walks[i].follow(scan, share(i + 1, count), walk);
    if (walk.position < all_bits && walk.mcu < scan.mcu_count()) starts.push_back(walk);
  }
  return starts;
}

}  // namespace pixfuse::detail::io::jpeg
#endif
