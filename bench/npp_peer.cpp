#include "npp_peer.hpp"

#include <array>

#include <fmt/format.h>

#include "npp_support.hpp"

namespace bench {
namespace {

std::vector<Work> box_routes(int radius, NppiSize size, int channels,
                             const NppStreamContext& context) {
  const int side = 2 * radius + 1;
  const int step = size.width * channels;
  const auto pick = [=](auto one, auto three, auto four) {
    return channels == 1 ? one : channels == 3 ? three : four;
  };
  const NppiPoint anchor{radius, radius};
  const NppiBorderType border = NPP_BORDER_REPLICATE;

  int advanced_bytes = 0;
  check_npp(nppiFilterBoxBorderAdvancedGetDeviceBufferSize(size, channels, &advanced_bytes));
  const Work advanced = [=, buffer = Scratch(advanced_bytes)](Slot slot) {
    check_npp(pick(nppiFilterBoxBorderAdvanced_8u_C1R_Ctx, nppiFilterBoxBorderAdvanced_8u_C3R_Ctx,
                   nppiFilterBoxBorderAdvanced_8u_C4R_Ctx)(slot.input, step, size, {0, 0},
                                                           slot.output, step, size, {side, side},
                                                           anchor, border, buffer.data(), context));
  };

  const Scratch taps(std::vector<Npp32s>(side, 1));
  const Work two_passes = [=, between = Scratch(step * size.height)](Slot slot) {
    const auto pass = [&](auto filter, const Npp8u* from, Npp8u* to) {
      check_npp(filter(from, step, size, {0, 0}, to, step, size, taps.data<Npp32s>(), side, radius,
                       side, border, context));
    };
    pass(pick(nppiFilterRowBorder_8u_C1R_Ctx, nppiFilterRowBorder_8u_C3R_Ctx,
              nppiFilterRowBorder_8u_C4R_Ctx),
         slot.input, between.data());
    pass(pick(nppiFilterColumnBorder_8u_C1R_Ctx, nppiFilterColumnBorder_8u_C3R_Ctx,
              nppiFilterColumnBorder_8u_C4R_Ctx),
         between.data(), slot.output);
  };

  const Work direct = [=](Slot slot) {
    check_npp(pick(nppiFilterBoxBorder_8u_C1R_Ctx, nppiFilterBoxBorder_8u_C3R_Ctx,
                   nppiFilterBoxBorder_8u_C4R_Ctx)(slot.input, step, size, {0, 0}, slot.output,
                                                   step, size, {side, side}, anchor, border,
                                                   context));
  };
  // The direct filter's time grows with the window's area, and it is by far the slowest route well
  // before this radius.
  if (radius > 25) return {advanced, two_passes};
  return {advanced, two_passes, direct};
}

Work mean_route(NppiSize size, int channels, const NppStreamContext& context) {
  std::size_t bytes = 0;
  check_npp(nppiMeanGetBufferHostSize_8u_C4R_Ctx(size, &bytes, context));
  const auto mean = channels == 1   ? nppiMean_8u_C1R_Ctx
                    : channels == 3 ? nppiMean_8u_C3R_Ctx
                                    : nppiMean_8u_C4R_Ctx;
  return [=, buffer = Scratch(static_cast<int>(bytes))](Slot slot) {
    check_npp(mean(slot.input, size.width * channels, size, buffer.data(),
                   reinterpret_cast<Npp64f*>(slot.output), context));
  };
}

Work histogram_route(NppiSize size, int channels, const NppStreamContext& context) {
  std::array levels{257, 257, 257, 257};
  std::size_t bytes = 0;
  check_npp(nppiHistogramEvenGetBufferSize_8u_C4R_Ctx(size, levels.data(), &bytes, context));
  return [=, buffer = Scratch(static_cast<int>(bytes))](Slot slot) mutable {
    auto* const first = reinterpret_cast<Npp32s*>(slot.output);
    if (channels == 1) {
      return check_npp(nppiHistogramEven_8u_C1R_Ctx(slot.input, size.width, size, first, 257, 0,
                                                    256, buffer.data(), context));
    }
    std::array counts{first, first + 256, first + 512, first + 768};
    std::array lower{0, 0, 0, 0};
    std::array upper{256, 256, 256, 256};
    check_npp((channels == 3 ? nppiHistogramEven_8u_C3R_Ctx : nppiHistogramEven_8u_C4R_Ctx)(
        slot.input, size.width * channels, size, counts.data(), levels.data(), lower.data(),
        upper.data(), buffer.data(), context));
  };
}

}  // namespace

std::vector<Work> npp_routes(const NppJob& job, Size size, int channels, cudaStream_t stream) {
  const NppStreamContext context = context_for(stream);
  const NppiSize roi{size.width, size.height};
  if (job.mean) return {mean_route(roi, channels, context)};
  if (job.histogram) return {histogram_route(roi, channels, context)};
  if (!job.gray)
    return job.radius > 0 ? box_routes(job.radius, roi, channels, context) : std::vector<Work>();

  const Work gray = [=](Slot slot) {
    check_npp((channels == 3 ? nppiRGBToGray_8u_C3C1R_Ctx : nppiRGBToGray_8u_AC4C1R_Ctx)(
        slot.input, roi.width * channels, slot.output, roi.width, roi, context));
  };
  if (job.radius == 0) return {gray};

  std::vector<Work> chains;
  const Scratch grayed(roi.width * roi.height);
  const Scratch blurred(roi.width * roi.height);
  for (const Work& box : box_routes(job.radius, roi, 1, context)) {
    chains.emplace_back([=](Slot slot) {
      gray({slot.input, grayed.data()});
      box({grayed.data(), job.threshold ? blurred.data() : slot.output});
      if (!job.threshold) return;
      check_npp(nppiCompareC_8u_C1R_Ctx(blurred.data(), roi.width, 128, slot.output, roi.width, roi,
                                        NPP_CMP_GREATER, context));
    });
  }
  return chains;
}

std::string npp_version() {
  const NppLibraryVersion* const version = nppGetLibVersion();
  return fmt::format("{}.{}.{}", version->major, version->minor, version->build);
}

}  // namespace bench
