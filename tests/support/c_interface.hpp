#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <pixfuse/pixfuse.h>

#include "support/expect.hpp"

namespace test {

using Bytes = std::vector<std::uint8_t>;
using CPipeline = std::unique_ptr<pxf_pipeline, decltype(&pxf_pipeline_free)>;

inline testing::AssertionResult is_ok(pxf_status status) {
  if (status == PXF_OK) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << status << ": " << pxf_last_error();
}

inline testing::AssertionResult fails(pxf_status status, pxf_status expected,
                                      std::initializer_list<std::string_view> parts) {
  if (status == expected) return contains(pxf_last_error(), parts);
  return testing::AssertionFailure() << "status " << status << ": " << pxf_last_error();
}

inline CPipeline parsed(const char* text) {
  pxf_pipeline* pipeline = nullptr;
  EXPECT_TRUE(is_ok(pxf_pipeline_parse(text, &pipeline)));
  return {pipeline, pxf_pipeline_free};
}

/// Holds an image that a function makes.
class CImage {
 public:
  CImage() = default;
  CImage(const CImage&) = delete;
  CImage& operator=(const CImage&) = delete;
  ~CImage() { pxf_image_free(image_); }

  pxf_image** out() {
    pxf_image_free(image_);
    return &image_;
  }
  [[nodiscard]] const pxf_image* get() const { return image_; }
  [[nodiscard]] const pxf_view* view() const { return pxf_image_view(image_); }
  [[nodiscard]] Bytes bytes() const {
    if (image_ == nullptr) return {};
    const auto* const first = static_cast<const std::uint8_t*>(view()->planes[0].data);
    return {first, first + view()->planes[0].size};
  }

 private:
  pxf_image* image_ = nullptr;
};

inline pxf_view view_of(Bytes& bytes, int width, int height, pxf_format format,
                        std::ptrdiff_t stride = 0) {
  return pxf_host_view(bytes.data(), bytes.size(), width, height, stride, format);
}

/// Collects the log while it lives.
struct Log {
  Log() {
    pxf_set_log_callback(
        [](pxf_log_level level, const char* message, void* self) {
          static_cast<Log*>(self)->text += std::to_string(level) + " " + message + "\n";
        },
        this);
  }
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() { pxf_set_log_callback(nullptr, nullptr); }

  std::string text;
};

}  // namespace test
