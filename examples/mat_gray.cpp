// Turns the middle of a cv::Mat gray, in place, and keeps its alpha.

#include <iostream>

#include <pixfuse/opencv.hpp>

namespace pf = pixfuse;

int main() try {
  const cv::Mat picture(480, 640, CV_8UC4, cv::Scalar(200, 100, 50, 128));
  const cv::Mat middle = picture(cv::Rect(160, 120, 320, 240));
  pf::gray().run(pf::view(middle), pf::view(middle));
  std::cout << "corner " << picture.at<cv::Vec4b>(0, 0) << '\n'
            << "middle " << picture.at<cv::Vec4b>(240, 320) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
