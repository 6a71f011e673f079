#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "entry.hpp"

bool cli::output_is_terminal() {
  return isatty(STDOUT_FILENO) != 0;
}

std::filesystem::path cli::path_of(const std::string& word) {
  return word;
}

std::filesystem::path cli::real_path_of(const std::string& word) {
  std::error_code error;
  return std::filesystem::canonical(word, error);
}

void cli::start_viewer(const std::vector<std::string>& words) {
  const std::filesystem::path folder = real_path_of("/proc/self/exe").parent_path();
  // Where it is built, and where it is installed.
  for (const std::filesystem::path& place : {folder, folder / VIEWER_FOLDER}) {
    const std::string program = place / "pixfuse-view";
    std::vector<const char*> arguments{program.c_str()};
    for (const std::string& word : words) arguments.push_back(word.c_str());
    arguments.push_back(nullptr);
    execv(program.c_str(), const_cast<char**>(arguments.data()));
    if (errno != ENOENT)
      throw std::system_error(errno, std::generic_category(), "can't start " + program);
  }
  throw std::runtime_error(
      "this pixfuse was built without its viewer, which needs GLFW and Dear ImGui; on Debian, "
      "install libglfw3-dev, libimgui-dev, libstb-dev and libgl-dev, and build it again");
}

int main(int argc, char** argv) {
  // A write past the size limit then fails like any other, and its draft is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  return cli::run_command({argv + std::min(argc, 1), argv + argc});
}
