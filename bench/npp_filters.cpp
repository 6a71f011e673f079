// NPP's routes for filters and geometry. Its warps leave alone the pixels that the picture doesn't
// cover, and aren't charged for clearing them.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "npp_peer.hpp"
#include "npp_support.hpp"

namespace bench {
namespace {

constexpr NppiBorderType replicate = NPP_BORDER_REPLICATE;

// Makes the routes for one case. Each route copies the members, so that it can outlive this object.
struct Routes {
  [[nodiscard]] auto pick(auto one, auto three) const { return channels == 1 ? one : three; }

  // Most of NPP's filters start with the same arguments.
  template <class Result = Npp8u>
  [[nodiscard]] Work bordered(auto function, auto... more) const {
    return [=, *this](Slot slot) {
      check_npp(function(slot.input, step, size, NppiPoint{0, 0},
                         reinterpret_cast<Result*>(slot.output),
                         static_cast<int>(step * sizeof(Result)), size, more..., context));
    };
  }

  [[nodiscard]] Work in_turn(const Work& first, const Work& second) const {
    return [=, between = Scratch(step * size.height)](Slot slot) {
      first({slot.input, between.data()});
      second({between.data(), slot.output});
    };
  }

  template <class T>
  T* keep(const std::vector<T>& values) {
    return kept.emplace_back(values).template data<T>();
  }
  Npp8u* buffer(std::size_t bytes) {
    return kept.emplace_back(static_cast<int>(std::max<std::size_t>(bytes, 1))).data();
  }

  std::vector<Work> gaussian() {
    const Npp32f* const taps = keep(bell_weights(radius));
    return {
        bordered(pick(nppiFilterGaussAdvancedBorder_8u_C1R_Ctx,
                      nppiFilterGaussAdvancedBorder_8u_C3R_Ctx),
                 side, taps, replicate),
        in_turn(bordered(pick(nppiFilterRowBorder32f_8u_C1R_Ctx, nppiFilterRowBorder32f_8u_C3R_Ctx),
                         taps, side, radius, replicate),
                bordered(pick(nppiFilterColumnBorder32f_8u_C1R_Ctx,
                              nppiFilterColumnBorder32f_8u_C3R_Ctx),
                         taps, side, radius, replicate))};
  }

  // The second route leaves out the picture's edges.
  std::vector<Work> median() {
    Npp32u bytes = 0;
    check_npp(pick(nppiFilterMedianBorderGetBufferSize_8u_C1R_Ctx,
                   nppiFilterMedianBorderGetBufferSize_8u_C3R_Ctx)(size, window, &bytes, replicate,
                                                                   context));
    Npp8u* const memory = buffer(bytes);
    return {bordered(pick(nppiFilterMedianBorder_8u_C1R_Ctx, nppiFilterMedianBorder_8u_C3R_Ctx),
                     window, anchor, memory, replicate),
            [*this, memory](Slot slot) {
              check_npp(pick(nppiFilterMedian_8u_C1R_Ctx, nppiFilterMedian_8u_C3R_Ctx)(
                  slot.input + radius * (step + channels), step, slot.output, step,
                  {size.width - 2 * radius, size.height - 2 * radius}, window, anchor, memory,
                  context));
            }};
  }

  std::vector<Work> morphology(Peer peer) {
    std::vector<Npp8u> shape(side * side, 1);
    for (int i = 0; i < side * side && peer == Peer::dilate_disk; ++i)
      shape[i] = std::abs(i % side - radius) <=
                         std::round(std::sqrt(radius * radius - std::pow(i / side - radius, 2)))
                     ? 1
                     : 0;
    const Npp8u* const mask = keep(shape);
    const auto dilate = [&](NppiSize part, NppiPoint centre) {
      return bordered(pick(nppiDilateBorder_8u_C1R_Ctx, nppiDilateBorder_8u_C3R_Ctx), mask, part,
                      centre, replicate);
    };
    const Work whole = dilate(window, anchor);
    if (peer == Peer::dilate_disk) return {whole};
    if (peer == Peer::dilate)
      return {whole, in_turn(dilate({side, 1}, {radius, 0}), dilate({1, side}, {0, radius}))};
    const Work erode = bordered(nppiErodeBorder_8u_C1R_Ctx, mask, window, anchor, replicate);
    if (peer == Peer::erode) return {erode, bordered(nppiErode3x3Border_8u_C1R_Ctx, replicate)};
    int bytes = 0;
    check_npp(nppiMorphGetBufferSize_8u_C1R(size, &bytes));
    const auto function = peer == Peer::open    ? nppiMorphOpenBorder_8u_C1R_Ctx
                          : peer == Peer::close ? nppiMorphCloseBorder_8u_C1R_Ctx
                                                : nppiMorphGradientBorder_8u_C1R_Ctx;
    return {bordered(function, mask, window, anchor, buffer(bytes), replicate)};
  }

  std::vector<Work> convolve() {
    std::vector<Npp32f> shares(bench_kernel.begin(), bench_kernel.end());
    const Npp32s* const whole = keep(std::vector<Npp32s>(shares.begin(), shares.end()));
    for (Npp32f& share : shares) share /= 64;
    return {bordered(nppiFilterBorder_8u_C3R_Ctx, whole, window, anchor, 64, replicate),
            bordered(nppiFilterBorder32f_8u_C3R_Ctx, keep(shares), window, anchor, replicate)};
  }

  Work unsharp() {
    const auto reach = static_cast<float>(radius);
    int bytes = 0;
    check_npp(nppiFilterUnsharpGetBufferSize_8u_C3R(reach, reach / 3, &bytes));
    Npp8u* const memory = buffer(bytes);
    return [*this, reach, memory](Slot slot) {
      check_npp(nppiFilterUnsharpBorder_8u_C3R_Ctx(slot.input, step, {0, 0}, slot.output, step,
                                                   size, reach, reach / 3, 1, 0, replicate, memory,
                                                   context));
    };
  }

  Work canny() {
    int bytes = 0;
    check_npp(nppiFilterCannyBorderGetBufferSize(size, &bytes));
    return bordered(nppiFilterCannyBorder_8u_C1R_Ctx, NPP_FILTER_SOBEL, NPP_MASK_SIZE_3_X_3,
                    Npp16s{200}, Npp16s{400}, nppiNormL1, replicate, buffer(bytes));
  }

  [[nodiscard]] Work resize(int mode) const {
    return [*this, mode](Slot slot) {
      check_npp(nppiResize_8u_C3R_Ctx(slot.input, step, size, all, slot.output,
                                      result.width * channels, result,
                                      {0, 0, result.width, result.height}, mode, context));
    };
  }

  [[nodiscard]] NppStatus move(Peer peer, const std::array<const Npp32f*, 2>& maps,
                               Slot slot) const {
    const auto [in, out] = slot;
    const int out_step = result.width * channels;
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): as NPP takes it.
    const auto* const matrix = reinterpret_cast<const double(*)[3]>(bench_matrix.data());
    const double x = (size.width - 1) / 2.0;
    const double y = (size.height - 1) / 2.0;
    const double cosine = std::numbers::sqrt3 / 2;
    switch (peer) {
      case Peer::crop:
        return nppiCopy_8u_C3R_Ctx(in + 100 * (step + channels), step, out, out_step, result,
                                   context);
      case Peer::pad:
        return nppiCopyReplicateBorder_8u_C3R_Ctx(in, step, size, out, out_step, result, radius,
                                                  radius, context);
      case Peer::flip:
        return nppiMirror_8u_C3R_Ctx(in, step, out, step, size, NPP_VERTICAL_AXIS, context);
      case Peer::transpose: return nppiTranspose_8u_C3R_Ctx(in, step, out, out_step, size, context);
      case Peer::rotate:
        return nppiRotate_8u_C3R_Ctx(in, size, step, all, out, step, all, 30,
                                     x - cosine * x - y / 2, y + x / 2 - cosine * y,
                                     NPPI_INTER_LINEAR, context);
      case Peer::affine:
        return nppiWarpAffine_8u_C3R_Ctx(in, size, step, all, out, step, all, matrix,
                                         NPPI_INTER_LINEAR, context);
      case Peer::perspective:
        return nppiWarpPerspective_8u_C3R_Ctx(in, size, step, all, out, step, all, matrix,
                                              NPPI_INTER_LINEAR, context);
      case Peer::remap:
        return nppiRemap_8u_C3R_Ctx(in, size, step, all, maps[0], 4 * size.width, maps[1],
                                    4 * size.width, out, step, size, NPPI_INTER_LINEAR, context);
      default:
        return nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
            in, step, size, {0, 0}, nullptr, 0, nullptr, 0, reinterpret_cast<Npp16s*>(out),
            2 * step, nullptr, 0, size, NPP_MASK_SIZE_3_X_3, nppiNormL2, replicate, context);
    }
  }

  NppiSize size;
  NppiSize result;
  int channels;
  int radius;
  NppStreamContext context;
  int step = size.width * channels;
  int side = 2 * radius + 1;
  NppiSize window{side, side};
  NppiPoint anchor{radius, radius};
  NppiRect all{0, 0, size.width, size.height};
  std::vector<Scratch> kept = {};
};

}  // namespace

std::vector<Work> npp_filter_routes(const FilterCase& item, Size size, Size result,
                                    const pf::RunOptions& options) {
  using enum Peer;
  Routes npp{{size.width, size.height},
             {result.width, result.height},
             channel_count(item.format),
             item.radius,
             context_for(static_cast<cudaStream_t>(*options.stream))};
  if (item.peer >= dilate && item.peer <= morph_gradient) return npp.morphology(item.peer);
  switch (item.peer) {
    case gaussian: return npp.gaussian();
    case median: return npp.median();
    case convolve: return npp.convolve();
    case sobel_bytes: return {npp.bordered(nppiFilterSobelVertBorder_8u_C1R_Ctx, replicate)};
    case sobel:
      return {npp.bordered<Npp16s>(nppiFilterSobelVertBorder_8u16s_C1R_Ctx, NPP_MASK_SIZE_3_X_3,
                                   replicate)};
    case scharr: return {npp.bordered<Npp16s>(nppiFilterScharrVertBorder_8u16s_C1R_Ctx, replicate)};
    case laplacian:
      return {npp.bordered<Npp16s>(nppiFilterLaplaceBorder_8u16s_C1R_Ctx, NPP_MASK_SIZE_3_X_3,
                                   replicate)};
    case sharpen: return {npp.bordered(nppiFilterSharpenBorder_8u_C3R_Ctx, replicate)};
    case unsharp: return {npp.unsharp()};
    case bilateral:
      return {npp.bordered(nppiFilterBilateralGaussBorder_8u_C3R_Ctx, item.radius, 1, 900.0F, 4.0F,
                           replicate)};
    case adaptive_threshold:
      return {npp.bordered(nppiFilterThresholdAdaptiveBoxBorder_8u_C1R_Ctx, npp.window, 2.0F,
                           Npp8u{255}, Npp8u{0}, replicate)};
    case canny: return {npp.canny()};
    case nearest: return {npp.resize(NPPI_INTER_NN)};
    case linear: return {npp.resize(NPPI_INTER_LINEAR)};
    case area: return {npp.resize(NPPI_INTER_SUPER)};
    case cubic: return {npp.resize(NPPI_INTER_CUBIC)};
    case lanczos: return {npp.resize(NPPI_INTER_LANCZOS)};
    default: break;
  }
  std::array<const Npp32f*, 2> maps{};
  for (const auto& [name, view] : options.inputs)
    maps[name == "x" ? 0 : 1] = static_cast<const Npp32f*>(view.planes[0].data);
  return {[=, peer = item.peer](Slot slot) { check_npp(npp.move(peer, maps, slot)); }};
}

}  // namespace bench
