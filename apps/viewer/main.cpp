#include <cstdio>
#include <cstdlib>

#include "app.hpp"

namespace {

int report(const std::exception& error) {
  std::fprintf(stderr, "pixfuse: %s\n", error.what());
  return 1;
}

// Finds a missing file or GPU before the window opens, so that the error appears in the terminal.
void check_before_opening(viewer::Settings& settings) {
  settings.inputs = viewer::list_pictures(settings.inputs);
  for (const auto& [name, file] : settings.pictures) viewer::list_pictures({file});
  const pf::Image pixel(1, 1, pf::gray8, settings.running.device);
  pf::copy().prepare(pixel);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    viewer::Settings settings = viewer::read_settings(argc == 2 ? argv[1] : "");
    check_before_opening(settings);
    viewer::Window window;
    viewer::App app(settings, window);
    int status = 0;
    try {
      app.run();
    } catch (const std::exception& error) {
      status = report(error);
    }
    if (std::fflush(stdout) != 0) status = 1;
    // A running job can't be interrupted and its result isn't wanted, so exit without waiting for
    // it.
    if (app.stop()) std::_Exit(status);
    return status;
  } catch (const std::exception& error) {
    return report(error);
  }
}
