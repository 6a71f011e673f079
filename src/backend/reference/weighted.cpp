// The filters that take weighted sums. Integers always use the wide arithmetic here, which narrow
// sums must equal.

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/reference/filters.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail::reference {
namespace {

using std::int32_t;
using std::int64_t;

constexpr int64_t power_of_two(int bits) {
  return int64_t{1} << bits;
}

class IntegerSums {
 public:
  using Sums = std::array<int64_t, 4>;

  IntegerSums(const FilterInput& input, const math::Scaling& scaling)
      : input_(input),
        scaling_(scaling),
        alpha_(input.around.weight_slot(input.stage.work)),
        full_(static_cast<int64_t>(full_scale(input.stage.work.sample))),
        bits_(full_ == 255 ? 21 : 13) {}

  // Weighting by alpha divides by full scale. That is done by multiplying, since each full scale
  // divides 2^32 - 1 or 2^30 - 1.
  [[nodiscard]] Sums terms(const Samples& pixel) const {
    Sums terms{};
    for (int s = 0; s < 4; ++s) {
      terms[s] = pixel[s] * power_of_two(bits_);
      if (alpha_ < 0 || s == alpha_ || s >= input_.slots()) continue;
      const int64_t whole = power_of_two(full_ == 32767 ? 30 : 32);
      const int64_t product = int64_t{pixel[s]} * pixel[alpha_] * ((whole - 1) / full_);
      terms[s] = floor_div(product + (whole >> bits_) / 2, whole >> bits_);
    }
    return terms;
  }

  static int32_t weight_of_fraction(int weight) { return weight; }

  template <class At>
  [[nodiscard]] Sums weigh(std::span<const int32_t> weights, int /*anchor*/, const At& at) const {
    Sums sums{};
    for (int k = 0; k < std::ssize(weights); ++k) {
      const Sums terms = at(k);
      for (int s = 0; s < input_.slots(); ++s) sums[s] += weights[k] * terms[s];
    }
    return sums;
  }

  [[nodiscard]] Sums column_terms(Sums sums) const {
    const bool is_opaque =
        alpha_ < 0 || sums[alpha_] == full_ * power_of_two(bits_ + scaling_.down_bits);
    const int64_t step = is_opaque ? power_of_two(bits_ - scaling_.fraction_bits) : 1;
    for (int64_t& sum : sums) sum = (((sum >> scaling_.down_bits) + step / 2) & -step);
    return sums;
  }

  [[nodiscard]] Samples samples(const Sums& sums) const {
    const Sample type = input_.stage.result.sample;
    const int64_t offset = scaling_.offset * power_of_two(bits_ - scaling_.fraction_bits);
    Samples result{};
    for (int s = 0; s < input_.slots(); ++s) {
      if (alpha_ < 0 || s == alpha_) {
        result[s] =
            rounded_quotient(sums[s] + offset, power_of_two(bits_ + scaling_.last_bits), type);
      } else if (const int64_t weight = sums[alpha_] >> scaling_.last_bits; weight > 0) {
        result[s] = rounded_quotient((sums[s] >> scaling_.last_bits) * full_, weight, type);
      }
    }
    return result;
  }

 private:
  const FilterInput& input_;
  math::Scaling scaling_;
  int alpha_;
  int64_t full_;
  int bits_;
};

class FloatSums {
 public:
  using Sums = std::array<float, 4>;

  FloatSums(const FilterInput& input, const math::Scaling& scaling)
      : offset_(scaling.real_offset), alpha_(input.around.weight_slot(input.stage.work)) {}

  [[nodiscard]] Sums terms(const Samples& pixel) const {
    auto terms = std::bit_cast<Sums>(pixel);
    for (int s = 0; s < 4 && alpha_ >= 0; ++s) {
      if (s != alpha_) terms[s] = terms[alpha_] == 0 ? 0 : terms[s] * terms[alpha_];
    }
    return terms;
  }

  static int32_t weight_of_fraction(int weight) {
    return std::bit_cast<int32_t>(static_cast<float>(weight) / 65536);
  }

  /// Sums the taps as differences from tap `anchor`, or as they are if `anchor` is negative.
  template <class At>
  static Sums weigh(std::span<const int32_t> weights, int anchor, const At& at) {
    Sums base = anchor < 0 ? Sums{} : at(anchor);
    for (float& term : base) term = std::isfinite(term) ? term : 0;
    Sums sums{};
    for (int k = 0; k < std::ssize(weights); ++k) {
      const auto weight = std::bit_cast<float>(weights[k]);
      const Sums terms = at(k);
      for (int s = 0; s < 4 && weight != 0; ++s) sums[s] += weight * (terms[s] - base[s]);
    }
    for (int s = 0; s < 4; ++s) sums[s] += base[s];
    return sums;
  }

  static Sums column_terms(const Sums& sums) { return sums; }

  [[nodiscard]] Samples samples(const Sums& sums) const {
    Samples result{};
    for (int s = 0; s < 4; ++s) {
      if (alpha_ < 0 || s == alpha_) {
        result[s] = float_result(sums[s] + offset_);
      } else if (!(sums[alpha_] <= 0)) {
        result[s] = float_result((sums[s] + 0) / sums[alpha_]);
      }
    }
    return result;
  }

 private:
  float offset_;
  int alpha_;
};

template <class Work>
auto with_sums(const FilterInput& input, const math::Scaling& scaling, const Work& work) {
  return input.is_float() ? work(FloatSums(input, scaling)) : work(IntegerSums(input, scaling));
}

int64_t place_at(double position) {
  constexpr double farthest = math::farthest_place;
  return static_cast<int64_t>(std::nearbyint(
      (std::isnan(position) ? -farthest : std::clamp(position, -farthest, farthest)) * 65536));
}

// The place in the source for result (x, y): its column for axis 0, and its row for axis 1.
int64_t place_along(const FilterInput& input, const Warp& warp, int axis, int x, int y) {
  const math::Mapping& mapping = warp.mapping;
  const auto row_of = [&](const auto* matrix, int row) {
    return matrix[3 * row] * x + (matrix[3 * row + 1] * y + matrix[3 * row + 2]);
  };
  switch (mapping.kind) {
    case math::Mapping::Kind::affine: return floor_div(row_of(mapping.fixed, axis) + 32768, 65536);
    case math::Mapping::Kind::projective: {
      const math::Places places =
          math::ProjectiveRun(mapping.matrix, math::ProjectiveRun::middle_of(x), y)
              .at(mapping.matrix, x, y);
      return axis == 0 ? places.x : places.y;
    }
    default:
      return place_at(
          std::bit_cast<float>(input.all[input.stage.maps[axis]].at(x, y)[warp.map_slots[axis]]));
  }
}

// The linear or cubic weights at the fraction `t`. Doubles hold these polynomials exactly.
std::array<int32_t, 4> weights_at(double t, int taps, int bits) {
  const auto part = [&](double share) {
    return static_cast<int32_t>(std::floor(share * (1 << bits) + 0.5));
  };
  if (taps == 2) return {part(1) - part(t), part(t)};
  const int32_t before = -part(0.75 * t * (1 - t) * (1 - t));
  const int32_t own = part(1) - part(t * t * (2.25 - 1.25 * t));
  const int32_t after = -part(0.75 * t * t * (1 - t));
  return {before, own, part(1) - before - own - after, after};
}

// Sums across, rounds to samples, and sums those down.
Pixels resized_as_pillow(const FilterInput& input, const Resampling& resampling) {
  const auto weigh = [&](const Axis& axis, int result, const auto& at) {
    std::array<int64_t, 4> sums{};
    for (int tap = axis.first(result); const int64_t weight : axis.weights(result)) {
      const Samples pixel = at(tap++);
      for (int s = 0; s < input.slots(); ++s) sums[s] += weight * pixel[s];
    }
    Samples rounded{};
    for (int s = 0; s < input.slots(); ++s)
      rounded[s] = rounded_quotient(sums[s], power_of_two(Resampling::pillow_bits), Sample::u8);
    return rounded;
  };
  return input.each([&](int x, int y) {
    return weigh(resampling.down, y, [&](int row) {
      return weigh(resampling.across, x, [&](int column) { return input.at(column, row); });
    });
  });
}

}  // namespace

Pixels filtered(const FilterInput& input, const Resampling& resampling) {
  if (resampling.pillow_pass != Resampling::Pass::none) return resized_as_pillow(input, resampling);
  return with_sums(input, resampling.scaling, [&]<class How>(const How& how) {
    const auto weigh = [&](const Axis& axis, int result, const auto& at) {
      return how.weigh(axis.weights(result), resampling.averages ? axis.anchor(result) : -1,
                       [&, first = axis.first(result)](int k) { return at(first + k); });
    };
    // The sums down each column for the present row. The extra one is for a constant border's
    // column.
    std::vector<typename How::Sums> columns(input.picture.width + 1);
    return input.each([&](int x, int y) {
      for (int column = 0; x == 0 && column < std::ssize(columns); ++column)
        columns[column] = how.column_terms(
            weigh(resampling.down, y, [&](int row) { return how.terms(input.at(column, row)); }));
      return how.samples(weigh(resampling.across, x, [&](int column) {
        const int64_t shown = shown_at(column, input.picture.width, resampling.border);
        return shown < 0 ? columns.back() : columns[shown];
      }));
    });
  });
}

Pixels filtered(const FilterInput& input, const Convolution& convolution) {
  return with_sums(input, convolution.scaling, [&](const auto& how) {
    return input.each([&](int x, int y) {
      return how.samples(how.weigh(convolution.weights->words(), -1, [&](int k) {
        return how.terms(input.at(x - convolution.radius_x + k % convolution.columns(),
                                  y - convolution.radius_y + k / convolution.columns()));
      }));
    });
  });
}

Pixels filtered(const FilterInput& input, const Warp& warp) {
  const int own = warp.taps / 2 - 1;
  const int alpha = warp.weight_slot(input.stage.work);
  return input.each([&](int x, int y) {
    const int64_t across = place_along(input, warp, 0, x, y);
    const int64_t down = place_along(input, warp, 1, x, y);
    const auto at = [&](int64_t column, int64_t row) {
      const bool is_outside = shown_at(column, input.picture.width, warp.border) < 0 ||
                              shown_at(row, input.picture.height, warp.border) < 0;
      return is_outside ? warp.fill : input.at(column, row);
    };
    if (warp.taps == 1) return at(floor_div(across + 32768, 65536), floor_div(down + 32768, 65536));
    const auto tap = [&](int column, int row) {
      return at(floor_div(across, 65536) - own + column, floor_div(down, 65536) - own + row);
    };
    int bits = input.stage.work.sample == Sample::u8 ? 11 : 16;
    for (int i = 0; i < warp.taps * warp.taps && alpha >= 0; ++i) {
      if (tap(i % warp.taps, i / warp.taps)[alpha] != 255) bits = 16;
    }
    return with_sums(input, {0, 0, 2 * bits, 0, 0}, [&](const auto& how) {
      const auto weigh = [&](int64_t place, const auto& term) {
        const double fraction = static_cast<double>(floor_mod(place, 65536)) / 65536;
        std::array<int32_t, 4> weights = weights_at(fraction, warp.taps, bits);
        for (int32_t& weight : weights) weight = how.weight_of_fraction(weight);
        return how.weigh(std::span(weights).first(warp.taps), fraction < 0.5 ? own : own + 1, term);
      };
      return how.samples(weigh(down, [&](int row) {
        return weigh(across, [&](int column) { return how.terms(tap(column, row)); });
      }));
    });
  });
}

}  // namespace pixfuse::detail::reference
