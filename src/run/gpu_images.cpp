#include "run/gpu_images.hpp"

#include "backend/cuda/runtime/image_pool.hpp"
#include "image/view.hpp"

namespace pixfuse::detail {

std::vector<Image> GpuImages::allocate(cuda::Gpu& gpu, std::span<const View> shapes) {
  std::vector<std::int64_t> sizes_bytes;
  sizes_bytes.reserve(shapes.size());
  for (const View& shape : shapes)
    sizes_bytes.push_back(std::int64_t{shape.width} * shape.height * pixel_bytes(shape.format));
  std::vector<std::shared_ptr<void>> pixels = gpu.attached<cuda::ImagePool>().allocate(sizes_bytes);
  std::vector<Image> images(shapes.size());
  for (std::size_t i = 0; i < images.size(); ++i) {
    Image& image = images[i];
    image.pixels_ = std::move(pixels[i]);
    image.view_ = packed_view(image.pixels_.get(), shapes[i].width, shapes[i].height,
                              shapes[i].format, Layout::interleaved, Memory::cuda);
    image.device_ = pixfuse::cuda(gpu.index());
  }
  return images;
}

}  // namespace pixfuse::detail
