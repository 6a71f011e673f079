#pragma once

// Converts between `Resolution` and the units that files use.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include <pixfuse/metadata.hpp>

namespace pixfuse::detail::io {

enum class Unit { none, inch, centimetre, metre };

inline double units_an_inch(Unit unit) {
  return unit == Unit::centimetre ? 2.54 : unit == Unit::metre ? 0.0254 : 1;
}

/// Converts a file's pixels per unit to a `Resolution`. Returns nothing if the numbers aren't
/// positive, or if they have no unit and only say that pixels are square.
inline std::optional<Resolution> resolution_from(double x, double y, Unit unit) {
  if (!(x > 0 && y > 0) || (unit == Unit::none && x == y)) return std::nullopt;
  const auto per_inch = [unit](double count) {
    const double exact = count * units_an_inch(unit);
    // A file stores 300 pixels per inch as 11811 per metre, so round such values back.
    const bool is_whole =
        unit == Unit::metre && std::round(std::round(exact) / units_an_inch(unit)) == count;
    return is_whole ? std::round(exact) : exact;
  };
  return Resolution{per_inch(x), per_inch(y), unit != Unit::none};
}

/// Returns x and y as whole pixels per `unit`, from 1 to `most`. If the resolution is only a ratio,
/// it is scaled so that rounding keeps its precision.
inline std::array<std::uint32_t, 2> whole_resolution(const Resolution& resolution, Unit unit,
                                                     std::uint32_t most) {
  const bool is_whole =
      resolution.x == std::round(resolution.x) && resolution.y == std::round(resolution.y);
  const double larger = std::max(resolution.x, resolution.y);
  const double divisor = resolution.per_inch          ? units_an_inch(unit)
                         : is_whole && larger <= most ? 1
                                                      : larger / 10000;
  const auto whole = [=](double count) {
    return static_cast<std::uint32_t>(std::clamp<double>(std::round(count / divisor), 1, most));
  };
  return {whole(resolution.x), whole(resolution.y)};
}

}  // namespace pixfuse::detail::io
