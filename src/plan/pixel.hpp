#pragma once

#include <optional>
#include <vector>

#include "plan/plan.hpp"
#include "plan/real.hpp"

namespace pixfuse::detail {

using Reals = std::vector<Real>;

/// The picture between two steps, with channels by meaning.
struct Pixel {
  ProgramBuilder* program = nullptr;
  PictureId frame = no_picture;   ///< A picture of the same size.
  std::vector<Value> color = {};  ///< Gray; or red, green and blue.
  std::optional<Value> alpha = {};
  bool premultiplied = false;
  /// Whether a step asked for that, so that storing in a straight format doesn't undo it.
  bool stays_premultiplied = false;
  /// f16 or bf16, if each step's floats are rounded to that.
  std::optional<Sample> half = {};
  /// How a new image would hold it.
  Channels order = Channels::rgb;
  Layout layout = Layout::interleaved;

  /// The type that steps work in.
  [[nodiscard]] Sample sample() const { return program->type_of(color.front()); }
  [[nodiscard]] bool has_color() const { return color.size() == 3; }
  /// The nearest to `order`, of `sample()`.
  [[nodiscard]] Format format() const;
  /// Colour, then any alpha.
  [[nodiscard]] std::vector<Value> channels() const;
  void set_channels(const std::vector<Value>& values);
  /// Full scale.
  [[nodiscard]] Value full() const;
  /// A value for each slot of a format that holds it.
  [[nodiscard]] std::vector<Value> slots(Format stored) const;

  void unpremultiply();
  void premultiply();
  void convert(Sample type);
  /// Makes gray into three equal channels.
  void spread();

  // For formulas. A level is in the sample's units, and a share is 1 at full scale. Reading colour
  // makes it straight.
  [[nodiscard]] Real level(Value value) const { return {*program, program->widen(value)}; }
  [[nodiscard]] Real share(Value value) const {
    return {*program, program->convert(value, Sample::f32)};
  }
  [[nodiscard]] Value from_level(Real level) const;
  [[nodiscard]] Value from_share(Real share) const;
  /// 1 without alpha.
  [[nodiscard]] Real alpha_share() const;
  Triple rgb_levels();
  Triple rgb_shares();
  void set_levels(std::span<const Real> levels);
  void set_shares(std::span<const Real> shares);

  /// Replaces each colour channel with formula(level).
  template <class Formula>
  void change_levels(const Formula& formula) {
    unpremultiply();
    for (Value& value : color) value = from_level(formula(level(value)));
  }

  template <class Formula>
  void change_shares(const Formula& formula) {
    unpremultiply();
    for (Value& value : color) value = from_share(formula(share(value)));
  }
};

/// What a picture of this format holds at each pixel.
Pixel read_pixel(ProgramBuilder& program, PictureId picture, Format format);

}  // namespace pixfuse::detail
