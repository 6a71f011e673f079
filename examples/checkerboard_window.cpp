// Makes a checkerboard on the GPU, straight into a texture, checks it, and shows it in a window.
//
//   checkerboard_window [DEVICE]     cuda by default; cpu works anywhere

#include <cstdint>
#include <cstdio>
#include <exception>

#include <GLFW/glfw3.h>
#include <pixfuse/gl.hpp>

namespace pf = pixfuse;

int main(int argc, char** argv) try {
  glfwInit();
  GLFWwindow* const window = glfwCreateWindow(800, 600, "Checkerboard", nullptr, nullptr);
  glfwMakeContextCurrent(window);  // If there is no window, making the texture throws.

  pf::gl::Texture texture(1024, 1024);
  pf::gl::generate_into(pf::Pipeline::parse("checkerboard(1024, 1024, cell=64)"), texture,
                        {.device = pf::Device::parse(argc > 1 ? argv[1] : "cuda")});
  const bool is_direct = texture.path() == pf::gl::Path::cuda;
  std::printf("%s%s\n", is_direct ? "No copy" : "Copied, since ", texture.path_reason().c_str());

  const pf::Image copy = texture.read();
  const auto* const pixels = static_cast<const std::uint32_t*>(copy.data());
  int wrong = 0;
  for (int i = 0; i < 1024 * 1024; ++i) {
    const bool is_white = (i % 1024 / 64 + i / 1024 / 64) % 2 == 1;
    if (pixels[i] != (is_white ? 0xffffffff : 0xff000000)) ++wrong;
  }
  std::printf("%d wrong pixels\n", wrong);

  glfwSetInputMode(window, GLFW_STICKY_KEYS, GLFW_TRUE);
  glEnable(GL_TEXTURE_2D);
  glBindTexture(GL_TEXTURE_2D, texture.name());
  while (glfwWindowShouldClose(window) == 0 && glfwGetKey(window, GLFW_KEY_ESCAPE) == 0) {
    int width = 0;
    int height = 0;
    glfwGetFramebufferSize(window, &width, &height);
    glViewport(0, 0, width, height);
    glBegin(GL_TRIANGLE_STRIP);
    for (const int corner : {0, 1, 2, 3}) {
      glTexCoord2i(corner % 2, corner / 2);
      glVertex2i(corner % 2 * 2 - 1, corner / 2 * 2 - 1);
    }
    glEnd();
    glfwSwapBuffers(window);
    glfwWaitEvents();
  }
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
