// Any bytes either are refused as a tar archive, or give members that follow one another.

#include "job/loader/tar.hpp"

#include <vector>

#include <fmt/format.h>
#include <pixfuse/error.hpp>

#include "fuzz/target.hpp"

void try_input(const std::uint8_t* data, std::size_t size) {
  namespace detail = pixfuse::detail;
  // A changed header would hardly ever keep its checksum, so most are given the right one.
  std::vector<std::uint8_t> bytes(data, data + size);
  for (std::size_t start = 0; start + 512 <= size; start += 512) {
    if (bytes[start + 155] != ' ') continue;
    unsigned sum = 0;
    for (std::size_t i = 0; i < 512; ++i) sum += i >= 148 && i < 156 ? ' ' : bytes[start + i];
    fmt::format_to(&bytes[start + 148], "{:06o}{}", sum, '\0');
  }
  detail::Input archive(bytes);
  std::uint64_t end = 0;
  try {
    detail::io::for_each_tar_member(archive, [&](const detail::io::TarMember& member) {
      require(member.offset > end && member.offset <= size, "a member follows a header of its own");
      end = member.offset + member.size_bytes;
    });
  } catch (const pixfuse::Error& error) {
    require(error.code() == pixfuse::ErrorCode::corrupt_file, "a refusal blames the file");
  }
}
