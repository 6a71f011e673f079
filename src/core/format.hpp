#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <pixfuse/format.hpp>

namespace pixfuse::detail {

/// Where each channel lies in a pixel. Gray is all three colours; -1 is absent.
struct Slots {
  std::array<int, 3> color;
  int alpha;
};

Slots slots_of(Format format);

/// Throws unless the fields hold enumerators that go together. `role` leads the message.
void check_format(Format format, std::string_view role);

/// The format with the given channels whose order is nearest to that of `like`.
Format nearest_format(Format like, bool color, bool alpha);

double full_scale(Sample sample);
/// The lowest value of an integer sample.
int lowest_value(Sample sample);

/// Calls `visit` with a value of the sample's C++ type.
template <class Visit>
decltype(auto) visit_sample(Sample sample, const Visit& visit) {
  switch (sample) {
    case Sample::u8: return visit(std::uint8_t{});
    case Sample::u16: return visit(std::uint16_t{});
    case Sample::s16: return visit(std::int16_t{});
    default: return visit(float{});
  }
}

}  // namespace pixfuse::detail
