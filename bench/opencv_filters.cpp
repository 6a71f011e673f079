#include "opencv_filters.hpp"

#include <opencv2/imgproc.hpp>

namespace bench {
namespace {

constexpr int replicate = cv::BORDER_REPLICATE;

// Keeps OpenCV's pictures from call to call, so that none is allocated while it is timed.
struct OpenCvFilter {
  void operator()(const cv::Mat& in, cv::Mat& out) {
    using enum Peer;
    const double sigma = radius / 3.0;
    const auto morphology = [&](int kind, int shape = cv::MORPH_RECT) {
      cv::morphologyEx(in, out, kind, cv::getStructuringElement(shape, {side, side}));
    };
    const auto resize = [&](int filter) { cv::resize(in, out, out.size(), 0, 0, filter); };
    switch (peer) {
      case gaussian: return cv::GaussianBlur(in, out, {side, side}, sigma, sigma, replicate);
      case median: return cv::medianBlur(in, out, side);
      case dilate: return morphology(cv::MORPH_DILATE);
      case dilate_disk: return morphology(cv::MORPH_DILATE, cv::MORPH_ELLIPSE);
      case erode: return morphology(cv::MORPH_ERODE);
      case open: return morphology(cv::MORPH_OPEN);
      case close: return morphology(cv::MORPH_CLOSE);
      case morph_gradient: return morphology(cv::MORPH_GRADIENT);
      case convolve:
        return cv::filter2D(in, out, -1, cv::Matx<float, 5, 5>(bench_kernel.data()) * (1.0 / 64),
                            {-1, -1}, 0, replicate);
      case sobel:
      case sobel_bytes: return cv::Sobel(in, out, out.depth(), 1, 0, 3, 1, 0, replicate);
      case sobel_magnitude:
        cv::Sobel(in, first, CV_32F, 1, 0, 3, 1, 0, replicate);
        cv::Sobel(in, second, CV_32F, 0, 1, 3, 1, 0, replicate);
        cv::magnitude(first, second, first);
        return first.convertTo(out, CV_16S);
      case scharr: return cv::Scharr(in, out, CV_16S, 1, 0, 1, 0, replicate);
      case laplacian: return cv::Laplacian(in, out, CV_16S, 1, 1, 0, replicate);
      case sharpen:
        return cv::filter2D(in, out, -1, cv::Matx33f(0, -1, 0, -1, 5, -1, 0, -1, 0), {-1, -1}, 0,
                            replicate);
      case unsharp:
        cv::GaussianBlur(in, first, {side, side}, sigma, sigma, replicate);
        return cv::addWeighted(in, 2, first, -1, 0, out);
      case bilateral: return cv::bilateralFilter(in, out, side, 30, 2, replicate);
      case adaptive_threshold:
        return cv::adaptiveThreshold(in, out, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY,
                                     side, 2);
      case canny: return cv::Canny(in, out, 200, 400);
      case nearest: return resize(cv::INTER_NEAREST);
      case linear: return resize(cv::INTER_LINEAR);
      case area: return resize(cv::INTER_AREA);
      case cubic: return resize(cv::INTER_CUBIC);
      case lanczos: return resize(cv::INTER_LANCZOS4);
      case crop: return in({100, 100, out.cols, out.rows}).copyTo(out);
      case pad: return cv::copyMakeBorder(in, out, radius, radius, radius, radius, replicate);
      case flip: return cv::flip(in, out, 1);
      case transpose: return cv::transpose(in, out);
      case rotate:
        return cv::warpAffine(
            in, out, cv::getRotationMatrix2D(cv::Point2f(in.cols - 1, in.rows - 1) / 2, 30, 1),
            out.size());
      case affine: return cv::warpAffine(in, out, cv::Matx23d(bench_matrix.data()), out.size());
      case perspective:
        return cv::warpPerspective(in, out, cv::Matx33d(bench_matrix.data()), out.size());
      case remap:
        return cv::remap(in, out, cv::Mat(in.size(), CV_32F, maps[0].data()),
                         cv::Mat(in.size(), CV_32F, maps[1].data()), cv::INTER_LINEAR);
    }
  }

  Peer peer;
  int radius;
  std::array<pf::Image, 2> maps;
  int side = 2 * radius + 1;
  cv::Mat first = {};
  cv::Mat second = {};
};

}  // namespace

OpenCvRoute opencv_filter(const FilterCase& item, Size size) {
  return OpenCvFilter{item.peer, item.radius,
                      item.peer == Peer::remap ? wave_maps(size) : std::array<pf::Image, 2>()};
}

}  // namespace bench
