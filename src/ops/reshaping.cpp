#include "ops/reshaping.hpp"

#include <algorithm>
#include <cmath>

#include "core/check_view.hpp"
#include "core/integers.hpp"

namespace pixfuse::detail {
namespace {

Matrix3 matrix_argument(const Step& step) {
  Matrix3 matrix{0, 0, 0, 0, 0, 0, 0, 0, 1};
  std::ranges::copy(step.values("matrix"), matrix.begin());
  return matrix;
}

// It counts as singular where rounding could be all that there is of the determinant.
Matrix3 inverse_of(const Step& step, const Matrix3& m) {
  const auto at = [&](int row, int column) { return m[row % 3 * 3 + column % 3]; };
  Matrix3 inverse{};
  for (int i = 0; i < 9; ++i) {
    const int row = i % 3;
    const int column = i / 3;
    inverse[i] = at(row + 1, column + 1) * at(row + 2, column + 2) -
                 at(row + 1, column + 2) * at(row + 2, column + 1);
  }
  double determinant = 0;
  double terms = 0;
  for (int c = 0; c < 3; ++c) {
    determinant += at(2, c) * inverse[3 * c + 2];
    terms += std::abs(at(2, c)) *
             (std::abs(at(0, c + 1) * at(1, c + 2)) + std::abs(at(0, c + 2) * at(1, c + 1)));
  }
  for (double& entry : inverse) entry /= determinant;
  if (!(std::abs(determinant) > 1e-14 * terms) ||
      !std::ranges::all_of(inverse, [](double entry) { return std::isfinite(entry); })) {
    fail(ErrorCode::invalid_pipeline,
         "{}: matrix is singular, or too extreme to invert; it must have an inverse",
         step.op->name);
  }
  return inverse;
}

void check_matrix_warp(const Step& step) {
  check_border(step);
  if (!has_named_numbers(step)) inverse_of(step, matrix_argument(step));
}

void lower_matrix_warp(const Step& step, Planner& planner) {
  const Size own = planner.size();
  const Matrix3 matrix = matrix_argument(step);
  add_warp(step, planner, is_on(step, "inverse") ? matrix : inverse_of(step, matrix),
           checked_size(step, planner, step.has("width") ? step.number("width") : own.width,
                        step.has("height") ? step.number("height") : own.height));
}

// Whether 32 bits of fraction hold every place in the result, and hold it to a thousandth.
bool fits_fixed_point(const Matrix3& m, Size size) {
  const auto farthest = [&](int row) {
    return std::abs(m[row]) * size.width + std::abs(m[row + 1]) * size.height +
           std::abs(m[row + 2]);
  };
  return m[6] == 0 && m[7] == 0 && m[8] == 1 && std::max(size.width, size.height) <= 1 << 16 &&
         std::max(farthest(0), farthest(3)) < math::farthest_place;
}

}  // namespace

Size checked_size(const Step& step, const Planner& planner, double width, double height) {
  if (!planner.knows_sizes()) {
    const auto made_up = [](double side) {
      return static_cast<int>(std::clamp(side, 1.0, 16384.0));
    };
    return {made_up(width), made_up(height)};
  }
  if (!(std::max(width, height) <= longest_side)) {
    fail(ErrorCode::limit_exceeded, "{}: the result would be {}x{}; a side may be {}",
         step.op->name, width, height, longest_side);
  }
  return {static_cast<std::int32_t>(width), static_cast<std::int32_t>(height)};
}

std::array<double, 2> fitted_size(Size picture, Size box, bool covers) {
  const std::int64_t across = std::int64_t{box.width} * picture.height;
  const std::int64_t down = std::int64_t{box.height} * picture.width;
  const auto other_side = [](std::int64_t product, std::int64_t side) {
    const std::int64_t rounded = (2 * product + side) / (2 * side);
    return std::max(static_cast<double>(rounded), 1.0);
  };
  if (box.height == 0 || (box.width > 0 && (across < down) != covers))
    return {1.0 * box.width, other_side(across, picture.width)};
  return {other_side(down, picture.height), 1.0 * box.height};
}

Size thumbnail_size(Size picture, std::int32_t longest) {
  if (std::max(picture.width, picture.height) <= longest) return picture;
  const auto [width, height] = fitted_size(picture, {longest, longest});
  return {static_cast<std::int32_t>(width), static_cast<std::int32_t>(height)};
}

std::array<double, 2> resized_sides(const Step& step, Size picture) {
  if (step.has("scale")) {
    const auto scaled = [&](int side) {
      return std::max(std::floor(side * step.number("scale") + 0.5), 1.0);
    };
    return {scaled(picture.width), scaled(picture.height)};
  }
  const Size box = box_of(step);
  const Fit fit = step.choice<Fit>("fit");
  if (fit == Fit::stretch && box.width > 0 && box.height > 0)
    return {1.0 * box.width, 1.0 * box.height};
  return fitted_size(picture, box, fit == Fit::cover);
}

Size box_of(const Step& step) {
  const auto side = [&](std::string_view name) {
    return step.has(name) ? step.whole_number(name) : 0;
  };
  return {side("width"), side("height")};
}

Size unreduced_size(const Step& step, Planner& planner) {
  const Size own = planner.size();
  return step.reduction ? step.reduction->whole : own;
}

Resizing after_reduction(const Step& step, Resizing resizing) {
  if (!step.reduction) return resizing;
  const int factor = step.reduction->factor;
  const auto reduce = [&](Stretch& stretch, bool starts_short) {
    stretch.reduction = factor;
    stretch.lacking = starts_short ? static_cast<int>(floor_mod(-stretch.from, factor)) : 0;
  };
  reduce(resizing.across, step.reduction->starts_short_x);
  reduce(resizing.down, step.reduction->starts_short_y);
  return resizing;
}

void add_flip(Planner& planner, bool horizontal, bool vertical) {
  const Size size = planner.size();
  planner.frame({horizontal ? size.width - 1 : 0, vertical ? size.height - 1 : 0, size,
                 horizontal ? -1 : 1, vertical ? -1 : 1});
}

void add_transposition(Planner& planner) {
  const Size size = planner.size();
  planner.reshape(Transposition{}, {size.height, size.width});
}

void add_padding(const Step& step, Planner& planner, Neighbourhood around, std::int32_t left,
                 std::int32_t top, Size size) {
  Padding padding{around, left, top};
  padding.fill.fill(around.border_value);
  if (step.has("color")) {
    Pixel& pixel = planner.pixel();
    const Sample sample = planner.sample();
    std::vector<double> color = step.values("color", sample);
    const bool has_alpha = color.size() % 2 == 0;
    const double alpha = has_alpha ? color.back() : full_scale(sample);
    if (has_alpha) color.pop_back();
    if (color.size() == 3) pixel.spread();
    if (has_alpha && !pixel.alpha) pixel.alpha = pixel.full();
    const Slots slots = slots_of(pixel.format());
    for (std::size_t c = 0; c < pixel.color.size(); ++c) {
      const double share = pixel.premultiplied ? alpha / full_scale(sample) : 1;
      padding.fill[slots.color[c]] =
          sample_immediate(step, "color", color[c % color.size()] * share, sample);
    }
    if (pixel.alpha) padding.fill[slots.alpha] = sample_immediate(step, "color", alpha, sample);
    padding.border = math::Edge::constant;
  }
  planner.reshape(padding, size);
}

std::vector<Parameter> with_interpolation(std::vector<Parameter> parameters) {
  parameters.push_back({.name = "filter",
                        .kind = Parameter::Kind::choice,
                        .help = "How it reads between pixels. The cubic has a = -0.75.",
                        .choices = {"linear", "nearest", "cubic"}});
  return with_border_and_alpha(std::move(parameters));
}

Warp warp_of(const Step& step, Planner& planner) {
  const auto filter = step.choice<Interpolation>("filter");
  Warp warp{averaging(step, planner)};
  warp.taps = filter == Interpolation::nearest ? 1 : filter == Interpolation::linear ? 2 : 4;
  warp.weighted = warp.weighted && warp.taps > 1;
  return warp;
}

void add_warp(const Step& step, Planner& planner, const Matrix3& inverse, Size size) {
  Warp warp = warp_of(step, planner);
  std::ranges::copy(inverse, std::begin(warp.mapping.matrix));
  const bool is_fixed = fits_fixed_point(inverse, size);
  warp.mapping.kind = is_fixed ? math::Mapping::Kind::affine : math::Mapping::Kind::projective;
  for (int i = 0; i < 6 && is_fixed; ++i)
    warp.mapping.fixed[i] = std::llround(std::ldexp(inverse[i], 32));
  planner.reshape(warp, size);
}

Operator matrix_warp(Operator op, int count) {
  op.alpha = alpha_weights_color;
  op.parameters = with_interpolation(
      {{.name = "matrix",
        .kind = Parameter::Kind::numbers,
        .help = "It takes (x, y, 1) in the picture to its place in the result.",
        .positional = true,
        .required = true,
        .counts = {count}},
       side_parameter("width", "The result's; by default the picture's own.", true),
       side_parameter("height", "The same.", true),
       switch_parameter(
           "inverse", "Whether the matrix leads from the result to the picture instead.", false)});
  op.check = check_matrix_warp;
  op.lower = lower_matrix_warp;
  return op;
}

Pipeline matrix_warp_step(std::string_view name, const NumberList& matrix,
                          const WarpOptions& options) {
  return bordered_step(name,
                       {List{matrix.items()}, argument(options.width), argument(options.height),
                        options.inverse ? 1 : 0, static_cast<int>(options.filter)},
                       options);
}

}  // namespace pixfuse::detail
