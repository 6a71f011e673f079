#pragma once

#include <optional>
#include <vector>

#include "ir/plan.hpp"
#include "plan/real.hpp"

namespace pixfuse::detail {

using Reals = std::vector<Real>;

/// Thrown where a step needs the colour or alpha of plain data. The step's name is added later.
struct DataRefused {
  Format format;
};

/// The picture between two steps, with channels by meaning.
struct Pixel {
  ProgramBuilder* program = nullptr;
  PictureId domain = no_picture;  ///< A picture of the same size.
  std::vector<Value> color = {};  ///< Gray; red, green and blue; or two or four of plain data.
  std::optional<Value> alpha = {};
  bool premultiplied = false;
  /// Whether a step asked for that, so that storing in a straight format doesn't undo it.
  bool stays_premultiplied = false;
  /// f16 or bf16, if each step's floats are rounded to that.
  std::optional<Sample> half = {};
  /// How a new image would hold it.
  Channels order = Channels::rgb;
  Layout layout = Layout::interleaved;
  Outcome outcome = {};
  /// The format of the video frame whose Y, Cb and Cr the colour channels hold, if they aren't
  /// red, green and blue. Only steps that move pixels are given such a picture.
  std::optional<Format> video_codes = {};

  /// The type that steps work in.
  [[nodiscard]] Sample sample() const { return program->type_of(color.front()); }
  [[nodiscard]] bool has_color() const { return color.size() == 3; }
  [[nodiscard]] bool is_data() const { return color.size() % 2 == 0; }
  /// Throws `DataRefused` for plain data.
  void require_picture() const;
  /// The level of white, which percentages and shares count from.
  [[nodiscard]] double white() const;
  /// The nearest to `order`, of `sample()`.
  [[nodiscard]] Format format() const;
  /// Colour, then any alpha.
  [[nodiscard]] std::vector<Value> channels() const;
  /// The last of two or four values is alpha, unless the pixel is plain data.
  void set_channels(const std::vector<Value>& values);
  /// The type's full scale, which is opaque alpha.
  [[nodiscard]] Value full() const;
  /// The channel that a letter names: 0 to 3 for r, g, b and a. Gray is each colour, and missing
  /// alpha is opaque. In two channels of plain data, g and a are both the second.
  [[nodiscard]] Value channel(int letter) const;
  /// A value for each slot of a format that holds it.
  [[nodiscard]] std::vector<Value> slots(Format stored) const;

  void unpremultiply();
  void premultiply();
  /// White stays white. Levels of 8 bits are kept if the type is still s16.
  void convert(Sample type);
  /// Converts to the sample type and the white of another picture.
  void convert_like(const Pixel& other);
  /// Makes gray into three equal channels.
  void spread();
  /// For a step that codes colour in another space, or that undoes that.
  void enter_space(ColorSpace space);
  void leave_space(ColorSpace space);

  // For formulas. A level is in the sample's units, and a share is 1 at white. Reading colour
  // makes it straight.
  [[nodiscard]] Real level(Value value) const { return {*program, program->widen(value)}; }
  [[nodiscard]] Real share(Value value) const;
  [[nodiscard]] Value from_level(Real level) const;
  [[nodiscard]] Value from_share(Real share) const;
  /// 1 without alpha.
  [[nodiscard]] Real alpha_share() const;
  [[nodiscard]] Value from_alpha_share(Real share) const;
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
