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

namespace pixfuse::detail {
namespace {

constexpr int longest_curve = 65536;
constexpr int longest_lattice_side = 256;
constexpr std::size_t longest_line = 65536;
constexpr std::uint64_t most_spare_bytes = 16 << 20;  // Of lines that aren't entries.

// Lines of UTF-8, or of UTF-16 with a byte order mark. Only ASCII has a meaning.
class Lines {
 public:
  explicit Lines(Input& input) : input_(input) {
    const std::string_view start = text_of(input.window(0, 3));
    if (start == "\xef\xbb\xbf") offset_ = 3;
    is_big_endian_ = start.starts_with("\xfe\xff");
    if (is_big_endian_ || start.starts_with("\xff\xfe")) offset_ = unit_bytes_ = 2;
  }

  bool next(std::string& line) {
    line.clear();
    ++number_;
    for (std::optional<char> c = take(); c; c = take()) {
      const bool ends_a_pair = std::exchange(was_return_, *c == '\r') && *c == '\n';
      if (ends_a_pair) continue;
      if (*c == '\n' || *c == '\r') return true;
      if (*c == '\0')
        fail(ErrorCode::unsupported_format, "it isn't text, so it isn't a .cube file");
      if (line.size() == longest_line)
        fail(ErrorCode::limit_exceeded, "line {} has more than {} characters", number_,
             longest_line);
      line += *c;
    }
    return !line.empty();
  }

  [[nodiscard]] std::uint64_t number() const { return number_; }

 private:
  std::optional<char> take() {
    if (held_.size() < unit_bytes_) held_ = input_.at_least(offset_, unit_bytes_);
    if (held_.size() < unit_bytes_) return std::nullopt;
    const unsigned unit = unit_bytes_ == 1
                              ? held_[0]
                              : held_[is_big_endian_ ? 1 : 0] | held_[is_big_endian_ ? 0 : 1] << 8;
    held_ = held_.subspan(unit_bytes_);
    offset_ += unit_bytes_;
    // A no-break space is a space, whichever way it is written; so is DOS's end of file.
    return unit == 0xa0 || unit == 0xc2 || unit == 0x1a ? ' '
           : unit < 128                                 ? static_cast<char>(unit)
                                                        : '?';
  }

  Input& input_;
  Bytes held_;
  std::uint64_t offset_ = 0;
  std::size_t unit_bytes_ = 1;
  bool is_big_endian_ = false;
  bool was_return_ = false;
  std::uint64_t number_ = 0;
};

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
  CubeReader(Input& input, Cube& cube) : lines_(input), cube_(cube) {}

  void read() {
    for (std::string line; lines_.next(line);) {
      const std::size_t entries = entries_.size();
      spare_bytes_ += line.size() + 1;
      line.erase(std::min(line.find('#'), line.size()));
      if (const std::size_t start = line.find_first_not_of(" \t"); start != std::string::npos)
        read_line(std::string_view(line).substr(start));
      if (entries_.size() > entries) spare_bytes_ -= std::min<std::size_t>(line.size() + 1, 256);
      if (spare_bytes_ > most_spare_bytes)
        fail(ErrorCode::limit_exceeded, "it has more than {} bytes that aren't entries",
             most_spare_bytes);
    }
    if (expected() == 0)
      fail(ErrorCode::unsupported_format,
           "it has no LUT_3D_SIZE or LUT_1D_SIZE, so it isn't a .cube file");
    if (entries_.size() < expected())
      fail(ErrorCode::corrupt_file, "it has {} entries, but its size calls for {}",
           entries_.size() / 3, expected() / 3);
    // With both parts, a domain is the curves'.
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
  [[nodiscard]] std::size_t expected() const {
    const int side = cube_.lattice.size;
    return 3 * (cube_.curves.size + side * side * side);
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    fail(ErrorCode::corrupt_file, "line {}: {}", lines_.number(), reason);
  }

  // Commas are decimal points where spaces alone give the right count.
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
           lines_.number());
    if (entries_.size() == expected())
      refuse(fmt::format("it comes after the {} entries that the size calls for", expected() / 3));
    for (const double value : numbers(line, 3)) entries_.push_back(static_cast<float>(value));
  }

  // Others, such as TITLE, change no result.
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

  Lines lines_;
  Cube& cube_;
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
      CubeReader(input, *cube).read();
    });
  } catch (const Error& error) {
    fail(error.code(), "lut: {}: {}", printable(path), error.what());
  }
  return cube;
}

}  // namespace pixfuse::detail
