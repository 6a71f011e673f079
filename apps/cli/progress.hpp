#pragma once

#include <chrono>
#include <cstddef>

namespace cli {

/// A progress bar on the last line of standard error. It is shown only if that is a terminal.
class Progress {
 public:
  explicit Progress(std::size_t total);

  /// Draws the bar. `skipped` of the `done` files took no work, and don't count towards the rate.
  void draw(std::size_t done, std::size_t skipped);
  /// Clears the bar, so that other text can be printed.
  void erase();

  [[nodiscard]] bool is_shown() const { return is_shown_; }
  [[nodiscard]] double elapsed_s() const;

 private:
  std::size_t total_;
  bool is_shown_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::size_t drawn_width_ = 0;
};

}  // namespace cli
