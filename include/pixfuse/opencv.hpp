#pragma once

// Makes views of OpenCV's matrices, with no copy. pixfuse itself doesn't link OpenCV.

#include <array>
#include <optional>
#include <string>

#include <opencv2/core.hpp>
#include <opencv2/core/cuda.hpp>
#include <pixfuse/pixfuse.hpp>

namespace pixfuse {

namespace detail {

template <class Matrix>
View view_of_matrix(const Matrix& matrix, std::optional<Channels> order, Memory memory) {
  const auto refuse = [](const std::string& reason) {
    throw Error(ErrorCode::invalid_argument, "view: " + reason);
  };
  if (matrix.empty()) refuse("the matrix is empty (did imread find its file?)");
  constexpr std::array orders{Channels::gray, Channels::graya, Channels::bgr, Channels::bgra};
  const auto channels = static_cast<std::size_t>(matrix.channels());
  if (channels > orders.size())
    refuse("the matrix has " + std::to_string(channels) + " channels; it must have 1 to 4");

  Format format{order.value_or(orders[channels - 1])};
  switch (matrix.depth()) {
    case CV_8U: format.sample = Sample::u8; break;
    case CV_16U: format.sample = Sample::u16; break;
    case CV_16S: format.sample = Sample::s16; break;
    case CV_32S: format.sample = Sample::i32; break;
    case CV_32F: format.sample = Sample::f32; break;
    default:
      refuse("the matrix is " + cv::typeToString(matrix.type()) +
             "; its depth must be CV_8U, CV_16U, CV_16S, CV_32S or CV_32F");
  }
  if (channel_count(format) != matrix.channels()) {
    refuse("the matrix is " + cv::typeToString(matrix.type()) + ", but " + to_string(format) +
           " has " + std::to_string(channel_count(format)) + " channels");
  }
  if (!order && format.sample != Sample::u8) format = as_data(format);
  const auto step = static_cast<std::size_t>(matrix.step);
  View view = host_view(matrix.data, step * (matrix.rows - 1) + matrix.elemSize() * matrix.cols,
                        matrix.cols, matrix.rows, static_cast<std::ptrdiff_t>(step), format);
  view.memory = memory;
  return view;
}

}  // namespace detail

/// Makes a view of a matrix, or of a region of one. By default, one to four channels are taken as
/// gray, graya, bgr and bgra; `order` overrides that. Without `order`, only a CV_8U matrix has
/// alpha: at other depths, two or four channels are plain data. As in OpenCV, the pixels of a const
/// matrix can be written.
inline View view(const cv::Mat& matrix, std::optional<Channels> order = {}) {
  if (matrix.dims > 2) {
    throw Error(ErrorCode::invalid_argument, "view: the matrix has " + std::to_string(matrix.dims) +
                                                 " dimensions; it must have 2");
  }
  return detail::view_of_matrix(matrix, order, Memory::host);
}

/// Makes a view of a matrix in GPU memory, by the same rules as for a `cv::Mat`.
inline View view(const cv::cuda::GpuMat& matrix, std::optional<Channels> order = {}) {
  return detail::view_of_matrix(matrix, order, Memory::cuda);
}

/// Works like `view`, but takes two or four channels as plain data at any depth, CV_8U included.
template <class Matrix>
View data_view(const Matrix& matrix) {
  View result = view(matrix);
  result.format = as_data(result.format);
  return result;
}

}  // namespace pixfuse
