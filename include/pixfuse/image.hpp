#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <pixfuse/device.hpp>
#include <pixfuse/export.hpp>
#include <pixfuse/format.hpp>
#include <pixfuse/metadata.hpp>
#include <pixfuse/view.hpp>

namespace pixfuse {

/// Owned pixels: top row first, with no padding, and interleaved unless planar was asked for. A
/// copy has pixels of its own.
class PIXFUSE_API Image {
 public:
  /// An image with no pixels, to assign to.
  Image() = default;
  /// All zero, in host memory or in the memory of the GPU that `device` names.
  Image(std::int32_t width, std::int32_t height, Format format, Device device = cpu());
  /// A planar image's planes lie one after the other, as a tensor's do. A video frame is NV12 or
  /// P010 if interleaved, and I420 if planar.
  Image(std::int32_t width, std::int32_t height, Format format, Device device, Layout layout);
  /// An interleaved copy of the view's pixels.
  explicit Image(const View& view, Device device = cpu());

  /// All zero, in page-locked host memory, which a GPU reads and writes at the bus's full speed. It
  /// starts that GPU, and lasts only until a reset of it. A copy of the image isn't pinned.
  static Image pinned(std::int32_t width, std::int32_t height, Format format, Device gpu = cuda(),
                      Layout layout = Layout::interleaved);

  Image(const Image& other);
  Image(Image&& other) noexcept;
  Image& operator=(Image other) noexcept;
  ~Image() = default;

  [[nodiscard]] std::int32_t width() const { return view_.width; }
  [[nodiscard]] std::int32_t height() const { return view_.height; }
  [[nodiscard]] Format format() const { return view_.format; }
  [[nodiscard]] Layout layout() const;
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] std::ptrdiff_t stride_bytes() const { return view_.planes[0].row_stride_bytes; }
  [[nodiscard]] std::size_t size_bytes() const { return view_.planes[0].size_bytes; }
  [[nodiscard]] void* data() { return pixels_.get(); }
  [[nodiscard]] const void* data() const { return pixels_.get(); }

  /// Filled in by `load`, passed on by a pipeline, and written by `save`. A view has none.
  [[nodiscard]] Metadata& metadata() { return metadata_; }
  [[nodiscard]] const Metadata& metadata() const { return metadata_; }

  [[nodiscard]] View view() { return view_; }
  /// A read-only view.
  [[nodiscard]] View view() const;
  // NOLINTBEGIN(google-explicit-constructor): an image goes wherever a view does.
  operator View() { return view(); }
  operator View() const { return view(); }
  // NOLINTEND(google-explicit-constructor)

  /// A copy on another device.
  [[nodiscard]] Image to(Device device) const;

 private:
  std::shared_ptr<void> pixels_;
  View view_;
  Device device_ = cpu();
  Metadata metadata_;
};

}  // namespace pixfuse
