#include "progress.hpp"

#include <cmath>
#include <string>

#include <fmt/format.h>

#include "report.hpp"
#include "system.hpp"

namespace cli {
namespace {

std::string clock_text(double time_s) {
  const auto seconds = static_cast<std::int64_t>(std::ceil(time_s));
  if (seconds < 3600) return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace

Progress::Progress(std::size_t total) : total_(total), is_shown_(is_terminal(stderr)) {}

double Progress::elapsed_s() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Progress::draw(std::size_t done, std::size_t skipped) {
  if (!is_shown_) return;
  constexpr std::size_t cells = 20;
  std::string line =
      fmt::format("[{:-<{}}] {}/{}", std::string(cells * done / total_, '#'), cells, done, total_);
  if (done > skipped) {
    const double rate = static_cast<double>(done - skipped) / elapsed_s();
    line += fmt::format(", {:.{}f} files/s, {} left", rate, rate < 10 ? 2 : 0,
                        clock_text(static_cast<double>(total_ - done) / rate));
  }
  Report{.out = {}, .err = fmt::format("\r{:{}}", line, drawn_width_)}.print();
  drawn_width_ = line.size();
}

void Progress::erase() {
  if (drawn_width_ == 0) return;
  Report{.out = {}, .err = fmt::format("\r{:{}}\r", "", std::exchange(drawn_width_, 0))}.print();
}

}  // namespace cli
