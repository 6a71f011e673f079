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

namespace detail {
struct GpuImages;
}

/// A picture that owns its pixels, in host or GPU memory. Rows run from the top with no padding,
/// and channels are interleaved unless a planar layout was asked for. Copying an image copies its
/// pixels.
class PIXFUSE_API Image {
 public:
  /// Makes an empty image, for another to be assigned to later.
  Image() = default;
  /// Makes an image filled with zeros, in host memory or on the GPU that `device` names.
  Image(std::int32_t width, std::int32_t height, Format format, Device device = cpu());
  /// Makes an image filled with zeros, in a given layout. Planes lie one after another, as a
  /// tensor's do. A video frame is NV12 or P010 if `layout` is interleaved, and I420 if it is
  /// planar.
  Image(std::int32_t width, std::int32_t height, Format format, Device device, Layout layout);
  /// Copies the view's pixels into an interleaved image on `device`.
  explicit Image(const View& view, Device device = cpu());

  /// Makes an image filled with zeros in page-locked host memory, which a GPU reads and writes at
  /// the bus's full speed. This starts `gpu`, and the memory is valid only until that GPU is reset.
  /// A copy of the image isn't pinned.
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

  /// `load` fills in the metadata, a pipeline passes it on, and `save` writes it. A `View` of the
  /// image doesn't carry it.
  [[nodiscard]] Metadata& metadata() { return metadata_; }
  [[nodiscard]] const Metadata& metadata() const { return metadata_; }

  [[nodiscard]] View view() { return view_; }
  /// The view of a const image is read-only.
  [[nodiscard]] View view() const;
  // NOLINTBEGIN(google-explicit-constructor): an image goes wherever a view does.
  operator View() { return view(); }
  operator View() const { return view(); }
  // NOLINTEND(google-explicit-constructor)

  /// Returns a copy of the image on `device`.
  [[nodiscard]] Image to(Device device) const;

 private:
  friend struct detail::GpuImages;

  std::shared_ptr<void> pixels_;
  View view_;
  Device device_ = cpu();
  Metadata metadata_;
};

}  // namespace pixfuse
