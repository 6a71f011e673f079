#include "backend/cuda/runtime/graphics.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/fail.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr unsigned gl_texture_2d = 0x0de1;

static_assert(sizeof(void*) != 8 || sizeof(ArrayResource) == 144);

bool drives_context(const Driver& cu, const Gpu& gpu) {
  std::array<int, 16> devices{};
  unsigned count = 0;
  // This fails if the OpenGL context is on another vendor's GPU.
  if (cu.cuGLGetDevices_v2(&count, devices.data(), devices.size(), gl_device_list_all) != success)
    return false;
  const std::span found(devices.data(), std::min<std::size_t>(count, devices.size()));
  return std::ranges::count(found, gpu.info().device) > 0;
}

}  // namespace

SharedTexture::SharedTexture(int gpu_index, unsigned texture) : gpu_(Gpu::get(gpu_index)) {
  const Driver& cu = driver();
  const ContextScope scope(gpu_.context());
  if (!cu.has_graphics) {
    problem_ = "the NVIDIA driver has no OpenGL support";
  } else if (!drives_context(cu, gpu_)) {
    problem_ = "the OpenGL context isn't on " + gpu_.title();
  } else if (const Result result = cu.cuGraphicsGLRegisterImage(&resource_, texture, gl_texture_2d,
                                                                register_for_surfaces);
             result != success) {
    resource_ = nullptr;
    problem_ = fmt::format("CUDA can't register the texture ({})", cu.error_name(result));
  }
}

SharedTexture::~SharedTexture() {
  try {
    if (resource_ == nullptr || !gpu_.is_alive()) return;
    const ContextScope scope(gpu_.context());
    driver().cuGraphicsUnregisterResource(resource_);
  } catch (const std::exception&) {
    // The driver has shut down, or this is a forked child.
  }
}

void SharedTexture::copy_to(const View& rows) const {
  const Driver& cu = driver();
  ContextScope scope(gpu_.context());
  {
    MappedTexture mapped(*this, per_thread_stream());
    const Copy2d copy{{.type = MemoryType::array, .array = mapped.array()},
                      {.type = MemoryType::device,
                       .device = rows.planes[0].data,
                       .pitch_bytes = static_cast<std::size_t>(rows.planes[0].row_stride_bytes)},
                      static_cast<std::size_t>(rows.width) * pixel_bytes(rows.format),
                      static_cast<std::size_t>(rows.height)};
    cu.check(cu.cuMemcpy2DAsync_v2(&copy, per_thread_stream()), "copy from the texture");
    mapped.finish();
  }
  scope.leave();
}

MappedTexture::MappedTexture(const SharedTexture& texture, Handle stream)
    : driver_(driver()), resource_(texture.resource_), stream_(stream) {
  driver_.check(driver_.cuGraphicsMapResources(1, &resource_, stream), "map the texture");
}

Handle MappedTexture::array() const {
  Handle array = nullptr;
  driver_.check(driver_.cuGraphicsSubResourceGetMappedArray(&array, resource_, 0, 0),
                "find the texture's pixels");
  return array;
}

// Each mapping may have another array, so a surface isn't kept.
Handle MappedTexture::surface() {
  const ArrayResource resource{.array = array()};
  driver_.check(driver_.cuSurfObjectCreate(&surface_, &resource), "make a surface of the texture");
  return reinterpret_cast<Handle>(surface_);  // NOLINT(performance-no-int-to-ptr)
}

void MappedTexture::finish() {
  driver_.check(give_back(), "give the texture back to OpenGL");
}

// Takes every step, whichever fails, so that OpenGL has its texture again.
Result MappedTexture::give_back() {
  Handle resource = std::exchange(resource_, nullptr);
  if (resource == nullptr) return success;
  const std::array results{driver_.cuGraphicsUnmapResources(1, &resource, stream_),
                           driver_.cuStreamSynchronize(stream_),
                           surface_ != 0 ? driver_.cuSurfObjectDestroy(surface_) : success};
  for (const Result result : results) {
    if (result != success) return result;
  }
  return success;
}

}  // namespace pixfuse::detail::cuda
