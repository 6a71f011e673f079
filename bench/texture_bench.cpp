// Times a run from GPU memory into an OpenGL texture: directly, and through host memory as one
// would by hand. Each time is wall-clock time, until OpenGL has finished.

#include <fmt/format.h>

#include "report.hpp"
#include "support/opengl.hpp"

namespace bench {
namespace {

template <class Work>
std::function<double()> until_finished(const Work& work) {
  return wall_time([work] {
    work();
    glFinish();
  });
}

void time_row(benchmark::State& state, Size size, pf::Format format) {
  const test::OpenGlContext context;
  const pf::Pipeline blur = pf::box_blur(5);
  const pf::Image on_host =
      test::image_of(size.width, size.height, format,
                     random_bytes(std::size_t{1} * size.width * size.height * pixel_bytes(format)));
  const pf::Image input = on_host.to(pf::cuda());
  pf::gl::Texture direct(size.width, size.height, format, pf::gl::RowOrder::top_first);
  const pf::gl::Texture by_hand(size.width, size.height, format);
  pf::gl::Texture adopted =
      pf::gl::Texture::adopt(test::make_texture(GL_RGBA8, size.width, size.height));
  pf::Image result(size.width, size.height, direct.format());
  take_turns(state, {{"pixfuse", until_finished([&] { pf::gl::run(blur, input, direct); })},
                     {"adopted", until_finished([&] { pf::gl::run(blur, input, adopted); })},
                     {"host", until_finished([&] {
                        blur.run(input, result);
                        glBindTexture(GL_TEXTURE_2D, by_hand.name());
                        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, size.width, size.height, GL_RGBA,
                                        GL_UNSIGNED_BYTE, result.data());
                      })}});
  if (direct.path() != pf::gl::Path::cuda) throw std::runtime_error(direct.path_reason());
  blur.run(on_host, result, {.device = pf::cpu()});
  if (test::texels_of(direct) != test::samples_of(result))
    throw std::runtime_error("the texture isn't the CPU's result");
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (const bench::Size size : bench::sizes) {
    for (const pf::Format format : {pf::rgb8, pf::rgba8}) {
      bench::add_row(fmt::format("`box_blur(5)`, {} {}", to_string(format), size.name), 31,
                     [=](benchmark::State& state) { bench::time_row(state, size, format); });
    }
  }
  return bench::run_rows(
      {"Into a texture", "pixfuse, µs", "Through the host, µs", "Faster by", "Adopted, µs"},
      [](const benchmark::UserCounters& times) {
        const double own = times.at("pixfuse");
        const double host = times.at("host");
        return fmt::format("{:.0f} | {:.0f} | {:.1f}× | {:.0f}", own, host, host / own,
                           times.at("adopted").value);
      });
}
