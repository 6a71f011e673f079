#include <pixfuse/gl.hpp>

#include "backend/cuda/executor.hpp"
#include "backend/cuda/runtime/pointers.hpp"
#include "base/fail.hpp"
#include "gl/texture_state.hpp"
#include "image/check_view.hpp"
#include "image/view.hpp"
#include "ops/graph.hpp"
#include "run/execute.hpp"

namespace pixfuse::gl {

using detail::reporting_allocation_failure;
using detail::TextureState;

namespace {

std::optional<int> index_of_gpu(Device device) {
  detail::check_device(device);
  if (device.kind != Device::Kind::cuda) return std::nullopt;
  return device.index;
}

}  // namespace

Texture::Texture() = default;

Texture::Texture(std::int32_t width, std::int32_t height, Format format, RowOrder rows)
    : state_(std::make_unique<TextureState>(width, height, format, rows)) {}

Texture Texture::adopt(std::uint32_t name, RowOrder rows, Alpha alpha) {
  Texture texture;
  texture.state_ = std::make_unique<TextureState>(name, rows, alpha);
  return texture;
}

Texture::Texture(Texture&& other) noexcept = default;
Texture& Texture::operator=(Texture&& other) noexcept = default;
Texture::~Texture() = default;

std::uint32_t Texture::name() const {
  return state_ ? state_->name() : 0;
}

std::int32_t Texture::width() const {
  return state_ ? state_->storage().width : 0;
}

std::int32_t Texture::height() const {
  return state_ ? state_->storage().height : 0;
}

Format Texture::format() const {
  return state_ ? state_->storage().texel.format : Format{};
}

Path Texture::path() const {
  return state_ ? state_->path() : Path::none;
}

std::string Texture::path_reason() const {
  return state_ ? state_->path_reason() : "";
}

Image Texture::read(Device device) {
  Image copy;
  TextureState::of(*this, "read").read(index_of_gpu(device), [&](const View& pixels) {
    copy = Image(pixels, device);
  });
  return copy;
}

void run(const Pipeline& pipeline, const View& input, Texture& output, const RunOptions& options) {
  reporting_allocation_failure(
      [&] { TextureState::of(output, "output").write(pipeline, input, options); });
}

void run(const Pipeline& pipeline, Texture& input, const View& output, const RunOptions& options) {
  std::optional<int> gpu = index_of_gpu(options.device);
  if (options.device.kind == Device::Kind::automatic && output.memory == Memory::cuda)
    gpu = detail::cuda::locate(detail::checked_destination(output, "output"), "output");
  TextureState::of(input, "input").read(gpu, [&](const View& pixels) {
    pipeline.run(pixels, output, options);
    if (options.stream) detail::cuda::wait_for(*options.stream);
  });
}

void run(const Pipeline& pipeline, Texture& input, Texture& output, const RunOptions& options) {
  TextureState::of(input, "input").read(index_of_gpu(options.device), [&](const View& pixels) {
    run(pipeline, pixels, output, options);
  });
}

void generate_into(const Pipeline& pipeline, Texture& output, const RunOptions& options) {
  detail::Graph::of(pipeline).require_source();
  run(pipeline, View{}, output, options);
}

void prepare(const Pipeline& pipeline, const View& input, Format format,
             const RunOptions& options) {
  reporting_allocation_failure([&] {
    detail::Graph::of(pipeline).require_picture();
    const detail::Binding own = detail::bind_for_preparing(pipeline, input, {}, options);
    const View& size = own.result();
    const View output = detail::packed_view(
        size.width, size.height, detail::opengl::texel_format_for(format).format, Memory::host);
    const detail::Binding binding = detail::bind_for_preparing(pipeline, input, output, options);
    const std::optional<int> holder = detail::holder_of(pipeline, input, binding);
    detail::prepare(binding, options, holder, detail::cuda::TextureTarget{nullptr, false});
    detail::prepare(binding, options, holder);
  });
}

}  // namespace pixfuse::gl
