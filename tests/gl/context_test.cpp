// Tests that pixfuse leaves the state of the caller's OpenGL context alone, and reports the
// caller's mistakes.

#include <thread>

#include "gl/fixture.hpp"
#include "support/c_interface.hpp"

namespace test {
namespace {

using Context = InContext;
using enum pf::ErrorCode;

const pf::Image& two_by_two() {
  static const pf::Image image = image_of(2, 2, pf::gray8, Bytes{1, 2, 3, 4});
  return image;
}

TEST_F(Context, KeepsItsStateAndItsErrorAndNoneOfThatChangesThePixels) {
  context.emplace(OpenGlContext::Kind::compatible);
  glActiveTexture(GL_TEXTURE3);
  make_texture(GL_RGBA8, 1, 1);
  std::array<GLuint, 2> buffers{};
  glGenBuffers(2, buffers.data());
  glBindBuffer(GL_PIXEL_PACK_BUFFER, buffers[0]);
  glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffers[1]);
  std::vector<GLenum> watched{GL_PACK_ALIGNMENT,    GL_UNPACK_ALIGNMENT,  GL_PACK_ROW_LENGTH,
                              GL_UNPACK_ROW_LENGTH, GL_PACK_SKIP_ROWS,    GL_UNPACK_SKIP_ROWS,
                              GL_PACK_SWAP_BYTES,   GL_UNPACK_SWAP_BYTES, GL_PACK_SKIP_PIXELS,
                              GL_UNPACK_SKIP_PIXELS};
  for (const GLenum setting : watched) glPixelStorei(setting, 8);
  glPixelTransferf(GL_RED_SCALE, 2);
  watched.insert(watched.end(), {GL_RED_SCALE, GL_ACTIVE_TEXTURE, GL_TEXTURE_BINDING_2D,
                                 GL_PIXEL_PACK_BUFFER_BINDING, GL_PIXEL_UNPACK_BUFFER_BINDING});
  const auto state = [&] {
    std::vector<GLint> values;
    for (const GLenum setting : watched) glGetIntegerv(setting, &values.emplace_back());
    return values;
  };
  const std::vector<GLint> before = state();
  glEnable(GL_RGBA);

  gl::Texture texture(1, 1, pf::gray16);
  gl::run(pf::map("v * 0.5"), image_of<std::uint16_t>(1, 2, pf::gray16, {2, 1024}), texture);
  EXPECT_EQ(samples_of<std::uint16_t>(texture.read()), (std::vector<std::uint16_t>{1, 512}));
  EXPECT_TRUE(refuses([&] { gl::run(pf::crop(5, 5, 1, 1), two_by_two(), texture); },
                      invalid_argument, {"crop"}));
  EXPECT_EQ(state(), before);
  EXPECT_EQ(glGetError(), GL_INVALID_ENUM);

  glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
  for (std::size_t i = 2; i < 10; ++i) glPixelStorei(watched[i], 0);
  glPixelTransferf(GL_RED_SCALE, 1);
  EXPECT_EQ(texels_of(texture), (Bytes{0, 2, 1, 0}));
}

TEST_F(Context, DrawsAGrayTextureAsGrayAndAColourOneAsOpaque) {
  const gl::Texture gray(1, 1, pf::gray8);
  glBindTexture(GL_TEXTURE_2D, gray.name());
  std::array<GLint, 4> swizzle{};
  glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_RGBA, swizzle.data());
  EXPECT_EQ(swizzle, (std::array<GLint, 4>{GL_RED, GL_RED, GL_RED, GL_ALPHA}));

  gl::Texture color(1, 1, pf::bgr8);
  gl::generate_into(pf::Pipeline::parse("canvas(1, 1, #010203)"), color);
  EXPECT_EQ(texels_of(color), (Bytes{1, 2, 3, 255}));
}

TEST_F(Context, MustBeCurrentAndTheSameAndOnThisThread) {
  gl::Texture texture(2, 2);
  const auto draw = [&] { gl::run(pf::copy(), two_by_two(), texture); };
  std::thread([&] { EXPECT_TRUE(refuses(draw, invalid_argument, {"another thread"})); }).join();
  {
    const OpenGlContext other;
    EXPECT_TRUE(refuses(draw, invalid_argument, {"another OpenGL context"}));
  }
  EXPECT_TRUE(refuses(draw, device_unavailable, {"no OpenGL context is current"}));
  EXPECT_TRUE(refuses([] { gl::Texture(1, 1); }, device_unavailable, {"glfwMakeContextCurrent"}));
  gl::prepare(pf::gray(), two_by_two(), pf::rgba8);
  {
    const OpenGlContext embedded(OpenGlContext::Kind::embedded);
    EXPECT_TRUE(refuses([] { gl::Texture(1, 1); }, device_unavailable, {"OpenGL ES", "desktop"}));
  }
  std::thread([&] {
    context->make_current();
    draw();
    OpenGlContext::release();
  }).join();
  context->make_current();
  EXPECT_EQ(texels_of(texture).front(), 3);
}

TEST_F(Context, ThatIsNotCurrentKeepsItsTextureAndAnotherLosesNone) {
  const Log log;
  std::optional<gl::Texture> texture(std::in_place, 1, 1);
  {
    const OpenGlContext other;
    const GLuint name = make_texture(GL_R8, 1, 1);
    ASSERT_EQ(name, texture->name());
    texture.reset();
    EXPECT_TRUE(glIsTexture(name));
  }
  context->make_current();
  EXPECT_TRUE(contains(log.text, {"wasn't current"}));
}

TEST_F(Context, RefusesTexturesThatCannotBeUsed) {
  const auto adopting = [](GLuint name) { return [=] { gl::Texture::adopt(name); }; };
  EXPECT_TRUE(refuses(adopting(0), invalid_argument, {"texture 0", "no such texture"}));
  EXPECT_TRUE(refuses(adopting(make_texture(GL_RGBA8, 0, 0)), invalid_argument, {"glTexImage2D"}));
  EXPECT_TRUE(refuses(adopting(make_texture(GL_RG8, 1, 1)), unsupported_format, {"0x822b"}));

  const GLuint name = make_texture(GL_RGBA8, 4, 4);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_LINEAR);
  EXPECT_TRUE(refuses(adopting(name), invalid_argument, {"incomplete", "glGenerateMipmap"}));
  glGenerateMipmap(GL_TEXTURE_2D);
  gl::Texture texture = gl::Texture::adopt(name);
  const auto draw = [&] { gl::run(pf::copy(), two_by_two(), texture); };
  EXPECT_TRUE(refuses(draw, invalid_argument, {"4x4", "2x2"}));
  glDeleteTextures(1, &name);
  EXPECT_TRUE(refuses(draw, invalid_argument, {"deleted"}));
  texture = {};
  EXPECT_TRUE(refuses(draw, invalid_argument, {"output", "empty"}));

  GLuint volume = 0;
  glGenTextures(1, &volume);
  glBindTexture(GL_TEXTURE_3D, volume);
  EXPECT_TRUE(refuses(adopting(volume), invalid_argument, {"GL_TEXTURE_2D"}));
}

TEST_F(Context, RefusesSizesAndFormatsAndKeepsThePixels) {
  GLint most = 0;
  glGetIntegerv(GL_MAX_TEXTURE_SIZE, &most);
  EXPECT_TRUE(refuses([&] { gl::Texture(most + 1, 1); }, limit_exceeded, {std::to_string(most)}));
  EXPECT_TRUE(refuses([] { gl::Texture(0, 1); }, invalid_argument, {"0x1"}));
  EXPECT_TRUE(refuses([] { gl::Texture(1, 1, pf::gray16s); }, unsupported_format, {"gray16s"}));

  gl::Texture texture(2, 2, pf::gray8, gl::RowOrder::top_first);
  gl::run(pf::copy(), two_by_two(), texture);
  EXPECT_TRUE(refuses([&] { gl::run(pf::copy(), pf::Image(most + 1, 1, pf::gray8), texture); },
                      limit_exceeded, {"GL_MAX_TEXTURE_SIZE"}));
  EXPECT_TRUE(refuses([&] { gl::run(pf::copy(), pf::Image(3, 3, pf::rgb8), texture); },
                      format_mismatch, {"gray"}));
  EXPECT_TRUE(
      refuses([&] { gl::run(pf::mean(), two_by_two(), texture); }, invalid_pipeline, {"mean"}));
  EXPECT_TRUE(
      refuses([&] { gl::generate_into(pf::copy(), texture); }, invalid_pipeline, {"source"}));
  EXPECT_EQ(texels_of(texture), (Bytes{1, 2, 3, 4}));
}

TEST_F(Context, IsReachedFromC) {
  Bytes pixels{1, 2};
  const pxf_view view = view_of(pixels, 1, 2, PXF_GRAY8);
  const CPipeline invert = parsed("invert");
  pxf_gl_texture* made = nullptr;
  pxf_gl_texture* adopted = nullptr;
  EXPECT_TRUE(fails(pxf_gl_texture_create(1, 1, PXF_GRAY8, 2, &made), PXF_ERROR_INVALID_ARGUMENT,
                    {"row order"}));
  EXPECT_TRUE(fails(pxf_gl_run_to_texture(invert.get(), &view, nullptr, nullptr),
                    PXF_ERROR_INVALID_ARGUMENT, {"output", "pxf_gl_texture_create"}));
  ASSERT_TRUE(is_ok(pxf_gl_texture_create(1, 1, PXF_GRAY8, PXF_GL_TOP_FIRST, &made)));
  ASSERT_TRUE(is_ok(pxf_gl_prepare(invert.get(), &view, PXF_GRAY8, nullptr)));
  ASSERT_TRUE(is_ok(pxf_gl_run_to_texture(invert.get(), &view, made, nullptr)));
  pxf_gl_info info{};
  ASSERT_TRUE(is_ok(pxf_gl_texture_info(made, &info)));
  EXPECT_EQ(std::tuple(info.width, info.height, info.format, info.path),
            std::tuple(1, 2, PXF_GRAY8, PXF_GL_PATH_PIXEL_BUFFER));
  EXPECT_STREQ(pxf_gl_texture_path_reason(made), "the device is the CPU");

  ASSERT_TRUE(is_ok(pxf_gl_texture_adopt(info.name, PXF_GL_BOTTOM_FIRST, 0, &adopted)));
  ASSERT_TRUE(is_ok(pxf_gl_run_between_textures(invert.get(), made, adopted, nullptr)));
  ASSERT_TRUE(is_ok(pxf_gl_run_from_texture(invert.get(), made, &view, nullptr)));
  EXPECT_EQ(pixels, (Bytes{253, 254}));
  pxf_gl_texture_free(adopted);
  pxf_gl_texture_free(made);
  pxf_gl_texture_free(nullptr);
  EXPECT_FALSE(glIsTexture(info.name));
}

}  // namespace
}  // namespace test
