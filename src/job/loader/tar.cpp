#include "job/loader/tar.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string_view>

#include "base/fail.hpp"
#include "base/integers.hpp"

namespace pixfuse::detail::io {
namespace {

constexpr std::size_t block_bytes = 512;
constexpr std::uint64_t most_extension_bytes = 1 << 20;
constexpr std::uint64_t most_member_bytes = std::uint64_t{1} << 56;

[[noreturn]] void fail_damaged_at(std::uint64_t offset) {
  fail(ErrorCode::corrupt_file, "the tar file is damaged or cut short at byte {}", offset);
}

std::optional<std::uint64_t> whole_number(std::string_view text, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

class TarHeader {
 public:
  std::array<std::uint8_t, block_bytes> bytes{};

  [[nodiscard]] char type() const { return static_cast<char>(bytes[156]); }
  [[nodiscard]] std::optional<std::uint64_t> size_bytes() const { return number(124, 12); }

  [[nodiscard]] std::string name() const {
    const std::string_view folder = text(257, 8) == "ustar" ? text(345, 155) : "";
    return fmt::format("{}{}{}", folder, folder.empty() ? "" : "/", text(0, 100));
  }

  // The checksum is the sum of the bytes, with its own field taken for spaces.
  [[nodiscard]] bool is_intact() const {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) sum += i >= 148 && i < 156 ? ' ' : bytes[i];
    return number(148, 8) == sum;
  }

 private:
  [[nodiscard]] std::string_view text(std::size_t offset, std::size_t length) const {
    const std::string_view field = text_of(Bytes(bytes).subspan(offset, length));
    return field.substr(0, field.find('\0'));
  }

  // A number is octal text, or in GNU's archives may be binary, after a first byte of 0x80.
  [[nodiscard]] std::optional<std::uint64_t> number(std::size_t offset, std::size_t length) const {
    if (bytes[offset] == 0x80) return number_at(bytes, offset + length - 7, 7, ByteOrder::big);
    std::string_view digits = text(offset, length);
    digits.remove_prefix(std::min(digits.find_first_not_of(' '), digits.size()));
    return digits.empty() ? 0 : whole_number(digits.substr(0, digits.find(' ')), 8);
  }
};

// What extended headers have said of the next member.
struct Overrides {
  std::optional<std::string> name;
  std::optional<std::uint64_t> size_bytes;

  // Each of a pax header's records is "LENGTH KEY=VALUE" and a newline. Returns false for damage.
  bool read_pax(std::string_view records) {
    while (!records.empty() && records[0] != 0) {
      const std::size_t space = records.find(' ');
      const std::uint64_t length = whole_number(records.substr(0, space), 10).value_or(0);
      if (length > records.size() || space >= length || space + 2 > length) return false;
      const std::string_view record = records.substr(space + 1, length - space - 2);
      if (record.starts_with("path=")) name = record.substr(5);
      if (record.starts_with("size=")) size_bytes = whole_number(record.substr(5), 10);
      records.remove_prefix(length);
    }
    return true;
  }
};

}  // namespace

void for_each_tar_member(Input& archive, const std::function<void(TarMember)>& visit) {
  Overrides overrides;
  // A block of zeros ends the archive. Without one, members may be missing.
  for (std::uint64_t offset = 0;;) {
    TarHeader header;
    if (archive.copy(offset, header.bytes) < block_bytes) fail_damaged_at(offset);
    if (std::ranges::count(header.bytes, 0) == block_bytes) return;
    const char type = header.type();
    const bool is_extension = type == 'x' || type == 'L' || type == 'K' || type == 'g';
    const std::optional<std::uint64_t> size_bytes =
        !is_extension && overrides.size_bytes ? overrides.size_bytes : header.size_bytes();
    if (!header.is_intact() || !size_bytes ||
        *size_bytes > (is_extension ? most_extension_bytes : most_member_bytes))
      fail_damaged_at(offset);
    if (type == 'x' || type == 'L') {
      std::string text(*size_bytes, 0);
      archive.copy(offset + block_bytes,
                   {reinterpret_cast<std::uint8_t*>(text.data()), text.size()});
      if (type == 'L') overrides.name = text.substr(0, text.find('\0'));
      if (type == 'x' && !overrides.read_pax(text)) fail_damaged_at(offset);
    }
    if (type == '0' || type == '7' || type == 0)
      visit({overrides.name ? *overrides.name : header.name(), offset + block_bytes, *size_bytes});
    if (!is_extension) overrides = {};
    offset += block_bytes + round_up(*size_bytes, block_bytes);
  }
}

}  // namespace pixfuse::detail::io
