#include <pixfuse/listing.hpp>

#include <algorithm>

#include "base/file/text.hpp"
#include "job/naming.hpp"

namespace pixfuse {

std::vector<std::string> read_file_list(const std::filesystem::path& list) {
  using namespace std::string_view_literals;
  return detail::io::naming_file(list, [&] {
    detail::Input input(list);
    std::string text;
    detail::read_text(input, [&](std::string_view piece) { text += piece; });
    const std::string_view ends = text.find('\0') != std::string::npos ? "\0"sv : "\r\n"sv;
    std::vector<std::string> names;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(text.find_first_of(ends, start), text.size());
      if (end > start) names.push_back(text.substr(start, end - start));
    }
    return names;
  });
}

}  // namespace pixfuse
