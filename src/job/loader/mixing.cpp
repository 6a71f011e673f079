#include "job/loader/mixing.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <pixfuse/batch.hpp>
#include <pixfuse/ops.hpp>

#include "ir/values.hpp"
#include "plan/random_stream.hpp"

namespace pixfuse::detail::io {
namespace {

// CutMix's rectangle, which covers about `share` of the picture unless an edge clips it.
Rect drawn_patch(RandomStream& random, double share, const Shape& shape) {
  const auto along = [&](std::int32_t side) {
    const auto centre = static_cast<std::int32_t>(random.below(side));
    const auto reach = static_cast<std::int32_t>(0.5 * std::sqrt(share) * side);
    return Interval{std::max(centre - reach, 0), std::min(centre + reach, side)};
  };
  const Interval columns = along(shape.width);
  return {columns, along(shape.height)};
}

// The picture with all its channels alike, so that alpha doesn't weight the mix.
View as_numbers(View picture) {
  picture.format = as_data(picture.format);
  return picture;
}

}  // namespace

void mix_pictures(const Tensor& from, std::span<const MixedPair> pairs, const Tensor& to,
                  const LoaderOptions& options, std::uint64_t epoch, const RunOptions& running) {
  // Never destroyed: threads may outlive statics.
  static const auto& blending = *new Pipeline(blend(named_input("other"), named("share")));
  static const auto& copying = *new Pipeline();
  std::vector<BatchItem> blends;
  std::vector<BatchItem> patches;
  for (const MixedPair& pair : pairs) {
    RandomStream random(mixed(draw_key_of(options.seed, epoch, pair.item->index), UINT64_MAX));
    const bool cuts = random.chance(options.mixup == 0 ? 1 : options.cutmix == 0 ? 0 : 0.5);
    const double share =
        pair.other == pair.own ? 0 : random.beta(cuts ? options.cutmix : options.mixup);
    const View other = as_numbers(from.view(pair.other));
    const View result = as_numbers(to.view(blends.size()));
    blends.push_back({.input = as_numbers(from.view(pair.own)),
                      .output = result,
                      .numbers = {{"share", cuts ? 0 : share}},
                      .inputs = {{"other", other}}});
    pair.item->other_share = share;
    if (!cuts) continue;
    const Rect patch = drawn_patch(random, share, from.shape);
    const auto [width, height] = patch.size();
    pair.item->other_share = 1.0 * width * height / from.shape.width / from.shape.height;
    if (patch.is_empty()) continue;
    const auto part_of = [&](const View& whole, Size size) {
      return whole.region(patch.columns.begin, patch.rows.begin, size.width, size.height);
    };
    patches.push_back({part_of(other, patch.size()), part_of(result, patch.size())});
  }
  run_batch(blending, blends, running);
  run_batch(copying, patches, running);
}

}  // namespace pixfuse::detail::io
