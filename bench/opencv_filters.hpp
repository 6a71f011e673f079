#pragma once

#include <functional>

#include <opencv2/core.hpp>

#include "filter_cases.hpp"

namespace bench {

/// Does one case's work with OpenCV. `output` already has the result's size.
using OpenCvRoute = std::function<void(const cv::Mat& input, cv::Mat& output)>;

OpenCvRoute opencv_filter(const FilterCase& item, Size size);

}  // namespace bench
