#include <pixfuse/gl.hpp>

#include "c/barrier.hpp"
#include "c/convert.hpp"
#include "gl/texture_state.hpp"

namespace c = pixfuse::detail::c;
namespace gl = pixfuse::gl;

struct pxf_gl_texture {  // NOLINT(readability-identifier-naming): C's name.
  mutable gl::Texture texture;
};

namespace {

gl::Texture& to_texture(const pxf_gl_texture* texture, std::string_view role) {
  return c::required(texture, role, "one that pxf_gl_texture_create or pxf_gl_texture_adopt made")
      ->texture;
}

}  // namespace

pxf_status PXF_CALL pxf_gl_texture_create(int32_t width, int32_t height, pxf_format format,
                                          pxf_gl_row_order rows, pxf_gl_texture** out) {
  return c::barrier([&] {
    pxf_gl_texture*& result = c::cleared(out, "out");
    result = new pxf_gl_texture{gl::Texture(width, height, c::to_format(format, "texture"),
                                            static_cast<gl::RowOrder>(rows))};
  });
}

pxf_status PXF_CALL pxf_gl_texture_adopt(uint32_t name, pxf_gl_row_order rows,
                                         int32_t is_premultiplied, pxf_gl_texture** out) {
  return c::barrier([&] {
    pxf_gl_texture*& result = c::cleared(out, "out");
    result = new pxf_gl_texture{gl::Texture::adopt(
        name, static_cast<gl::RowOrder>(rows),
        is_premultiplied != 0 ? pixfuse::Alpha::premultiplied : pixfuse::Alpha::straight)};
  });
}

pxf_status PXF_CALL pxf_gl_texture_info(const pxf_gl_texture* texture, pxf_gl_info* out) {
  return c::barrier([&] {
    pxf_gl_info& info = c::cleared(out, "out");
    const gl::Texture& own = to_texture(texture, "texture");
    info.name = own.name();
    info.width = own.width();
    info.height = own.height();
    info.format = c::from_format(own.format());
    info.path = static_cast<pxf_gl_path>(own.path());
  });
}

const char* PXF_CALL pxf_gl_texture_path_reason(const pxf_gl_texture* texture) {
  if (texture == nullptr) return "";
  return pixfuse::detail::TextureState::of(texture->texture, "texture").path_reason().c_str();
}

void PXF_CALL pxf_gl_texture_free(pxf_gl_texture* texture) {
  delete texture;
}

pxf_status PXF_CALL pxf_gl_run_to_texture(const pxf_pipeline* pipeline, const pxf_view* in,
                                          pxf_gl_texture* out, const pxf_options* options) {
  return c::barrier([&] {
    const pixfuse::Pipeline& steps = c::to_pipeline(pipeline);
    gl::run(steps, c::to_input(pipeline, in), to_texture(out, "output"),
            c::to_run_options(options));
  });
}

pxf_status PXF_CALL pxf_gl_run_from_texture(const pxf_pipeline* pipeline, pxf_gl_texture* in,
                                            const pxf_view* out, const pxf_options* options) {
  return c::barrier([&] {
    const pixfuse::Pipeline& steps = c::to_pipeline(pipeline);
    gl::run(steps, to_texture(in, "input"), c::to_view(out, "output"), c::to_run_options(options));
  });
}

pxf_status PXF_CALL pxf_gl_run_between_textures(const pxf_pipeline* pipeline, pxf_gl_texture* in,
                                                pxf_gl_texture* out, const pxf_options* options) {
  return c::barrier([&] {
    const pixfuse::Pipeline& steps = c::to_pipeline(pipeline);
    gl::run(steps, to_texture(in, "input"), to_texture(out, "output"), c::to_run_options(options));
  });
}

pxf_status PXF_CALL pxf_gl_prepare(const pxf_pipeline* pipeline, const pxf_view* in,
                                   pxf_format format, const pxf_options* options) {
  return c::barrier([&] {
    const pixfuse::Pipeline& steps = c::to_pipeline(pipeline);
    gl::prepare(steps, c::to_input(pipeline, in), c::to_format(format, "texture"),
                c::to_run_options(options));
  });
}
