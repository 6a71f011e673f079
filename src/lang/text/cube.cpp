#include "lang/text/cube.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "base/file/input.hpp"
#include "base/file/paths.hpp"
#include "base/file/text.hpp"

namespace pixfuse::detail {
namespace {

constexpr int longest_curve = 65536;
constexpr int longest_lattice_side = 256;
constexpr std::size_t longest_line = 65536;
// The most bytes of comments and other text besides entries, so that endless input is refused.
constexpr std::uint64_t most_spare_bytes = 16 << 20;

// Only ASCII has a meaning in a .cube file. The two bytes of a no-break space count as spaces, and
// so does DOS's end-of-file mark.
char as_ascii(char c) {
  const auto byte = static_cast<unsigned char>(c);
  if (byte == 0xc2 || byte == 0xa0 || byte == 0x1a) return ' ';
  return byte < 128 ? c : '?';
}

std::vector<std::string_view> split(std::string_view line, std::string_view separators) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0;
       (start = line.find_first_not_of(separators, start)) != std::string_view::npos;
       start += words.back().size())
    words.push_back(line.substr(start, line.find_first_of(separators, start) - start));
  return words;
}

class CubeReader {
 public:
  explicit CubeReader(Cube& cube) : cube_(cube) {}

  void read(Input& input) {
    read_text(input, [this](std::string_view piece) {
      for (const char c : piece) add_character(c);
    });
    if (!line_.empty()) end_line();
    if (expected() == 0)
      fail(ErrorCode::unsupported_format,
           "it has no LUT_3D_SIZE or LUT_1D_SIZE, so it isn't a .cube file");
    if (entries_.size() < expected())
      fail(ErrorCode::corrupt_file, "it has {} entries, but its size calls for {}",
           entries_.size() / 3, expected() / 3);
    // In a file with both curves and a lattice, DOMAIN_MIN and DOMAIN_MAX apply to the curves.
    if (Cube::Part& first = cube_.curves.size > 0 ? cube_.curves : cube_.lattice; domain_) {
      first.lowest = domain_->lowest;
      first.highest = domain_->highest;
    }
    const auto middle = entries_.begin() + 3 * cube_.curves.size;
    finish(cube_.curves, {entries_.begin(), middle}, cube_.curves.size);
    entries_.erase(entries_.begin(), middle);
    finish(cube_.lattice, std::move(entries_), cube_.lattice.size * cube_.lattice.size);
  }

 private:
  // A line ends in a line feed, a carriage return, or the two together.
  void add_character(char c) {
    if (std::exchange(was_return_, c == '\r') && c == '\n') return;
    if (c == '\n' || c == '\r') return end_line();
    if (c == '\0') fail(ErrorCode::unsupported_format, "it isn't text, so it isn't a .cube file");
    if (line_.size() == longest_line)
      fail(ErrorCode::limit_exceeded, "line {} has more than {} characters", line_number_,
           longest_line);
    line_ += as_ascii(c);
  }

  void end_line() {
    const std::size_t entries = entries_.size();
    spare_bytes_ += line_.size() + 1;
    line_.erase(std::min(line_.find('#'), line_.size()));
    if (const std::size_t start = line_.find_first_not_of(" \t"); start != std::string::npos)
      read_line(std::string_view(line_).substr(start));
    if (entries_.size() > entries) spare_bytes_ -= std::min<std::size_t>(line_.size() + 1, 256);
    if (spare_bytes_ > most_spare_bytes)
      fail(ErrorCode::limit_exceeded, "it has more than {} bytes that aren't entries",
           most_spare_bytes);
    line_.clear();
    ++line_number_;
  }

  // The count of numbers, three for each entry, that the sizes read so far call for.
  [[nodiscard]] std::size_t expected() const {
    const int side = cube_.lattice.size;
    return 3 * (cube_.curves.size + side * side * side);
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    fail(ErrorCode::corrupt_file, "line {}: {}", line_number_, reason);
  }

  // Reads `count` numbers. A comma is a decimal point if the text splits into that many words
  // without it, and otherwise it separates numbers.
  [[nodiscard]] std::array<double, 3> numbers(std::string_view text, std::size_t count) const {
    std::string copy(text);
    std::vector<std::string_view> words = split(copy, " \t;");
    if (words.size() == count &&
        std::ranges::none_of(words, [](std::string_view word) { return word.ends_with(','); })) {
      std::ranges::replace(copy, ',', '.');
    } else {
      words = split(copy, " \t;,");
    }
    if (words.size() != count)
      refuse(fmt::format("it has {} values; it must have {}", words.size(), count));
    std::array<double, 3> values{};
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view word = words[i].substr(words[i].starts_with('+') ? 1 : 0);
      const auto [end, error] =
          std::from_chars(word.data(), word.data() + word.size(), values.at(i));
      if (error != std::errc() || end != word.data() + word.size() ||
          !(std::abs(values.at(i)) <= 1e37))
        refuse(fmt::format("value {} isn't a number from -1e37 to 1e37", i + 1));
    }
    return values;
  }

  void read_line(std::string_view line) {
    const bool is_keyword = (line[0] | 0x20) >= 'a' && (line[0] | 0x20) <= 'z';
    if (is_keyword && entries_.empty()) return read_keyword(line);
    if (expected() == 0)
      fail(ErrorCode::unsupported_format,
           "line {} comes before any LUT_3D_SIZE or LUT_1D_SIZE, so it isn't a .cube file",
           line_number_);
    if (entries_.size() == expected())
      refuse(fmt::format("it comes after the {} entries that the size calls for", expected() / 3));
    for (const double value : numbers(line, 3)) entries_.push_back(static_cast<float>(value));
  }

  // Ignores keywords that don't affect the result, such as TITLE.
  void read_keyword(std::string_view line) {
    std::string keyword(line.substr(0, line.find_first_of(" \t")));
    const std::string_view rest = line.substr(keyword.size());
    for (char& c : keyword) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 0x20) : c;
    Cube::Part& part = keyword.starts_with("LUT_1D") ? cube_.curves : cube_.lattice;
    if (keyword == "LUT_1D_SIZE" || keyword == "LUT_3D_SIZE") {
      const int most = &part == &cube_.curves ? longest_curve : longest_lattice_side;
      const double size = numbers(rest, 1)[0];
      if (size < 2 || size > most || size != std::floor(size))
        refuse(
            fmt::format("{} is {}; it must be a whole number from 2 to {}", keyword, size, most));
      part.size = static_cast<int>(size);
    } else if (keyword == "LUT_1D_INPUT_RANGE" || keyword == "LUT_3D_INPUT_RANGE") {
      const std::array<double, 3> range = numbers(rest, 2);
      part.lowest.fill(range[0]);
      part.highest.fill(range[1]);
    } else if (keyword == "DOMAIN_MIN" || keyword == "DOMAIN_MAX") {
      Cube::Part& domain = domain_ ? *domain_ : domain_.emplace();
      (keyword == "DOMAIN_MIN" ? domain.lowest : domain.highest) = numbers(rest, 3);
    } else if (keyword == "LUT_IN_VIDEO_RANGE") {
      cube_.takes_video_range = true;
    } else if (keyword == "LUT_OUT_VIDEO_RANGE") {
      cube_.gives_video_range = true;
    }
  }

  static void finish(Cube::Part& part, std::vector<float> entries, int width) {
    if (part.size == 0) return;
    if (!std::ranges::equal(part.lowest, part.highest, std::less()))
      fail(ErrorCode::corrupt_file, "its domain's minimum isn't below its maximum");
    part.table = std::make_shared<const ConstantTable>(std::move(entries), width, rgb32f);
  }

  Cube& cube_;
  std::string line_;
  std::uint64_t line_number_ = 1;
  bool was_return_ = false;
  std::optional<Cube::Part> domain_;
  std::vector<float> entries_;
  std::uint64_t spare_bytes_ = 0;
};

}  // namespace

std::shared_ptr<const Cube> read_cube(const std::string& path) {
  const auto cube = std::make_shared<Cube>();
  cube->path = path;
  try {
    reporting_allocation_failure([&] {
      Input input(path_from_text(path));
      CubeReader(*cube).read(input);
    });
  } catch (const Error& error) {
    fail(error.code(), "lut: {}: {}", printable(path), error.what());
  }
  return cube;
}

}  // namespace pixfuse::detail
