#include <windows.h>

#include <GL/gl.h>

#include "support/c_interface.hpp"

namespace test {
namespace {

TEST(WindowsTextures, AreMadeInAWglContext) {
  pxf_gl_texture* texture = nullptr;
  const auto create = [&] {
    return pxf_gl_texture_create(1, 1, PXF_GRAY8, PXF_GL_BOTTOM_FIRST, &texture);
  };
  ASSERT_TRUE(fails(create(), PXF_ERROR_DEVICE_UNAVAILABLE, {"no OpenGL context"}));

  HWND window = CreateWindowA("STATIC", "", 0, 0, 0, 9, 9, nullptr, nullptr, nullptr, nullptr);
  HDC surface = GetDC(window);
  PIXELFORMATDESCRIPTOR wish{};
  wish.nSize = sizeof wish;
  wish.dwFlags = PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL;
  SetPixelFormat(surface, ChoosePixelFormat(surface, &wish), &wish);
  HGLRC context = wglCreateContext(surface);
  if (context == nullptr || wglMakeCurrent(surface, context) == 0 ||
      glGetString(GL_VERSION)[0] < '3') {
    ASSERT_EQ(GetEnvironmentVariableA("PIXFUSE_TEST_NEEDS_WGL", nullptr, 0), 0);
    GTEST_SKIP() << "skipped: there is no window with OpenGL 3.0";
  }

  Bytes pixels{1, 2, 3};
  const pxf_view view = view_of(pixels, 1, 3, PXF_GRAY8);
  ASSERT_TRUE(is_ok(create()));
  ASSERT_TRUE(is_ok(pxf_gl_run_to_texture(parsed("invert").get(), &view, texture, nullptr)));
  pxf_gl_info info{};
  pxf_gl_texture_info(texture, &info);
  glBindTexture(GL_TEXTURE_2D, info.name);
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glGetTexImage(GL_TEXTURE_2D, 0, GL_RED, GL_UNSIGNED_BYTE, pixels.data());
  EXPECT_EQ(pixels, (Bytes{252, 253, 254}));
  pxf_gl_texture_free(texture);
  wglMakeCurrent(nullptr, nullptr);
  wglDeleteContext(context);
  DestroyWindow(window);
}

}  // namespace
}  // namespace test
