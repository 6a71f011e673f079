// Textures against the fake driver, each case in a forked child.

#include <set>

#include "fake_cuda/control.hpp"
#include "support/expect.hpp"
#include "support/opengl.hpp"

namespace test {
namespace {

using fake_cuda::control;

class DriverTextures : public testing::Test {
 protected:
  void SetUp() override {
    if (in_child([] { return OpenGlContext::is_possible() ? 0 : 2; }) != 0)
      GTEST_SKIP() << "skipped: EGL has no device";
  }

  template <class Work>
  static void in_context(const Work& work) {
    EXPECT_EQ(0, in_child([&] {
                const OpenGlContext context;
                work();
                EXPECT_EQ(control().registered_textures, 0);
                return 0;
              }));
  }

  static void draw(pf::gl::Texture& texture, pf::Device device = pf::cuda()) {
    pf::gl::run(pf::invert(), image_of(2, 1, pf::gray8, Bytes{1, 2}), texture, {.device = device});
    EXPECT_EQ(texels_of(texture), (Bytes{254, 253}));
  }
};

TEST_F(DriverTextures, FallBackWhenTheContextIsOnAnotherGpu) {
  in_context([] {
    control().gpus = 2;
    for (const int gpu : {-1, 1}) {
      control().gpu_of_opengl = gpu;
      pf::gl::Texture texture(2, 1, pf::gray8);
      draw(texture);
      EXPECT_EQ(texture.path(), pf::gl::Path::pixel_buffer);
      EXPECT_TRUE(contains(texture.path_reason(), {"isn't on cuda:0"}));
      draw(texture, pf::cuda(1));
      EXPECT_EQ(texture.path() == pf::gl::Path::cuda, gpu == 1);
    }
  });
}

TEST_F(DriverTextures, StartNoCudaUnaskedAndCompileNothingOncePrepared) {
  in_context([] {
    pf::gl::Texture texture(2, 1, pf::gray8);
    draw(texture, pf::automatic());
    EXPECT_FALSE(control().is_started);
    pf::gl::prepare(pf::invert(), pf::Image(2, 1, pf::gray8), pf::gray8, {.device = pf::cuda()});
    const int modules = control().modules;
    draw(texture);
    draw(texture);
    EXPECT_EQ(control().modules, modules);
    EXPECT_EQ(control().registered_textures, 1);
  });
}

TEST_F(DriverTextures, OfTheCallersStayRegisteredOnlyIfTheirStorageCannotChange) {
  in_context([] {
    pf::gl::Texture changing = pf::gl::Texture::adopt(make_texture(GL_R8, 2, 1));
    draw(changing);
    EXPECT_EQ(changing.path(), pf::gl::Path::cuda);
    EXPECT_EQ(control().registered_textures, 0);
    const GLuint name = make_texture(GL_R8, 2, 1);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_R8, 2, 1);
    pf::gl::Texture fixed = pf::gl::Texture::adopt(name);
    draw(fixed);
    EXPECT_EQ(control().registered_textures, 1);
  });
}

TEST_F(DriverTextures, IgnoreTheCallersPixelTransferInAContextWithoutAProfile) {
  constexpr int no_context = 77;
  const int status = in_child([] {
    setenv("MESA_GL_VERSION_OVERRIDE", "3.1COMPAT", 1);
    auto* const display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    eglInitialize(display, nullptr, nullptr);
    eglBindAPI(EGL_OPENGL_API);
    auto* const context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, nullptr);
    if (context == EGL_NO_CONTEXT) return no_context;
    eglMakeCurrent(display, nullptr, nullptr, context);
    glPixelTransferf(GL_RED_SCALE, 0);
    pf::gl::Texture texture(2, 1, pf::gray8);
    pf::gl::run(pf::copy(), image_of(2, 1, pf::gray8, Bytes{1, 2}), texture);
    EXPECT_EQ(samples_of(texture.read()), (Bytes{1, 2}));
    return 0;
  });
  if (status == no_context) GTEST_SKIP() << "skipped: EGL has no surfaceless platform";
  EXPECT_EQ(status, 0);
}

TEST_F(DriverTextures, AreGivenBackWhicheverCallFails) {
  in_context([] {
    std::set<std::string> failed;
    for (int call = 0; call == 0 || !control().failed_call.empty();) {
      pf::gl::Texture texture(2, 1, pf::gray8);
      // The first run loads the kernel.
      if (call++ == 0) draw(texture);
      texture = pf::gl::Texture(2, 1, pf::gray8);
      control().failed_call.clear();
      control().calls = 0;
      control().failing_call = call;
      try {
        draw(texture);
      } catch (const pf::Error& error) {
        EXPECT_TRUE(contains(error.what(), {"CUDA_ERROR_UNKNOWN"}));
      }
      control().failing_call = 0;
      const std::string name = *failed.insert(control().failed_call).first;
      SCOPED_TRACE(name);
      // A surface stays alive only if the call that destroys it was the one to fail.
      EXPECT_EQ(std::exchange(control().surfaces, 0), name == "cuSurfObjectDestroy");
      EXPECT_EQ(control().mapped_textures, 0);
      draw(texture);
    }
    for (const char* const name : {"cuGraphicsGLRegisterImage", "cuGraphicsMapResources",
                                   "cuSurfObjectCreate", "cuLaunchKernelEx"}) {
      EXPECT_TRUE(failed.contains(name)) << name;
    }
  });
}

}  // namespace
}  // namespace test
