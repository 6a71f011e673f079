#include <unistd.h>

#include <algorithm>
#include <csignal>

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

int main(int argc, char** argv) {
  // A write past the size limit then fails like any other, and its draft is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  return cli::run_command({argv + std::min(argc, 1), argv + argc});
}
