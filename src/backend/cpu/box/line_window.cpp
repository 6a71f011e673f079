#include "backend/cpu/box/line_window.hpp"

#include <unordered_map>

namespace pixfuse::detail::cpu {

std::vector<WindowMember> window_members(std::int32_t centre, std::int32_t count, int radius,
                                         math::Edge border) {
  std::vector<WindowMember> members;
  std::unordered_map<int, std::size_t> places;
  for (std::int32_t position = centre - radius; position <= centre + radius; ++position) {
    const int pixel = math::border_index(position, count, border);
    const auto [place, is_new] = places.try_emplace(pixel, members.size());
    if (is_new) members.push_back({position, 0});
    ++members[place->second].times;
  }
  return members;
}

}  // namespace pixfuse::detail::cpu
