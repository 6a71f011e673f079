#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include <fmt/core.h>

#include "shared.hpp"

namespace cli {
namespace {

constexpr std::size_t channels = 4;

// Every picture that a file can hold fits rgba16 exactly.
std::vector<std::uint16_t> widened_row(const pf::Image& image, std::int32_t y) {
  std::vector<std::uint16_t> row(channels * image.width());
  static const pf::Pipeline copy = pf::copy();
  copy.run(image.view().region(0, y, image.width(), 1),
           pf::host_view(row.data(), row.size() * sizeof row[0], image.width(), 1, 0, pf::rgba16));
  return row;
}

}  // namespace

int compare(const std::string& first_name, const std::string& second_name, double tolerance) {
  if (!(tolerance >= 0))
    throw UsageError(fmt::format("--tolerance is {}; it must be 0 or more", tolerance));
  if (first_name == "-" && second_name == "-")
    throw UsageError("only one of the pictures can be standard input");
  const pf::Image first = load_input(first_name);
  const pf::Image second = load_input(second_name);
  if (first.width() != second.width() || first.height() != second.height()) {
    fmt::print("the sizes differ: {}x{} and {}x{}\n", first.width(), first.height(), second.width(),
               second.height());
    return exit_failed;
  }

  const bool is_8_bit =
      first.format().sample == pf::Sample::u8 || second.format().sample == pf::Sample::u8;
  const double unit = is_8_bit ? 257 : 1;
  std::int64_t differing = 0;
  int largest = 0;
  for (std::int32_t y = 0; y < first.height(); ++y) {
    const std::vector<std::uint16_t> a = widened_row(first, y);
    const std::vector<std::uint16_t> b = widened_row(second, y);
    for (std::size_t i = 0; i < a.size(); i += channels) {
      int difference = 0;
      for (std::size_t c = i; c < i + channels; ++c)
        difference = std::max(difference, std::abs(a[c] - b[c]));
      largest = std::max(largest, difference);
      if (difference > tolerance * unit) ++differing;
    }
  }

  if (largest == 0) {
    fmt::print("identical\n");
  } else if (differing == 0) {
    fmt::print("within the tolerance; the largest difference is {:g}\n", largest / unit);
  } else {
    fmt::print("{} of {} pixels differ{}; the largest difference is {:g}\n", differing,
               std::int64_t{first.width()} * first.height(),
               tolerance > 0 ? fmt::format(" by more than {}", tolerance) : "", largest / unit);
  }
  return differing == 0 ? 0 : exit_failed;
}

}  // namespace cli
