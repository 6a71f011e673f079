// Turns a parsed `map` expression into instructions of a pixel program.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "base/fail.hpp"
#include "image/format.hpp"
#include "lang/expression/expression.hpp"

namespace pixfuse::detail {
namespace {

using Node = Expression::Node;

// Where another pixel is read: at an offset from the current pixel, or at an absolute position.
struct Place {
  math::Reach reach;
  Real x;
  Real y;
};

bool is_alpha_of(const Pixel& pixel, ChannelName channel) {
  return channel == ChannelName::a && !pixel.is_data();
}

// Reads the channels of one picture, at the current pixel or elsewhere.
struct ChannelReader {
  // Reads a channel on a scale of 0 to 1: at `place`, or at the current pixel if `place` is null.
  Real read(ChannelName channel, const Place* place) const {
    using enum ChannelName;
    ProgramBuilder& program = *pixel.program;
    if (channel == gray) pixel.require_picture();
    if (channel == gray && pixel.has_color())
      return dot({read(r, place), read(g, place), read(b, place)}, {0.299, 0.587, 0.114});
    if (is_alpha_of(pixel, channel) && !pixel.alpha) return pixel.alpha_share();
    const Value value = pixel.channel(static_cast<int>(channel == gray ? r : channel));
    const auto share = [&](Value sample) {
      return is_alpha_of(pixel, channel) ? Real(program, program.convert(sample, Sample::f32))
                                         : pixel.share(sample);
    };
    if (place == nullptr) return share(value);
    const Value x = place->x.in(program);
    const Value y = place->y.in(program);
    const Real fetched = share(program.fetch(value, place->reach, edge, x, y));
    if (edge != math::Edge::constant) return fetched;
    return choose({program, program.presence(value, place->reach, x, y)}, fetched, border);
  }

  // Interpolates a channel bilinearly, for `sample(x, y)`. Between pixels, colour is weighted by
  // alpha.
  [[nodiscard]] Real interpolate(ChannelName channel, Real x, Real y) const {
    const Real left = round_down(x);
    const Real top = round_down(y);
    const auto blend = [&](const auto& at) {
      const auto along = [&](Real row) {
        return between(at({math::Reach::absolute, left, row}),
                       at({math::Reach::absolute, left + 1, row}), x - left);
      };
      return between(along(top), along(top + 1), y - top);
    };
    const auto plain = [&](const Place& place) { return read(channel, &place); };
    const auto alpha = [&](const Place& place) { return read(ChannelName::a, &place); };
    const auto weighted = [&] {
      const Real weight = blend(alpha);
      return choose(weight > 0,
                    blend([&](const Place& place) { return plain(place) * alpha(place); }) / weight,
                    0);
    };
    return choose(equal(x, left) * equal(y, top), plain({math::Reach::absolute, left, top}),
                  pixel.alpha && channel != ChannelName::a ? weighted() : blend(plain));
  }

  Pixel pixel;
  math::Edge edge;
  Real border;  // The share of white that a constant border has.
};

// Whether the expression has a node of this kind that reads a picture. The planner's own picture
// has an empty name.
bool reads_by(const Expression& expression, const std::string& picture, Node::Kind kind) {
  return std::ranges::any_of(expression.nodes, [&](const Node& node) {
    return node.kind == kind && node.name == picture;
  });
}

class Lowering {
 public:
  Lowering(const Expression& expression, const Surroundings& surroundings, Planner& planner)
      : expression_(expression),
        surroundings_(surroundings),
        planner_(planner),
        program_(planner.program()),
        pixel_(planner.pixel()) {
    using enum Node::Kind;
    const Real border = surroundings.edge == math::Edge::constant
                            ? planner.number(surroundings.border_value / pixel_.white())
                            : Real();
    const auto add_reader = [&](const std::string& name, Pixel& pixel) {
      if (reads_by(expression, name, neighbour) || reads_by(expression, name, sample))
        planner.hold(pixel);
      readers_.emplace(name, ChannelReader{pixel, surroundings.edge, border});
    };
    for (const std::string& name : expression.pictures) {
      Pixel second = surroundings.named_picture(
          name, reads_by(expression, name, channel) || reads_by(expression, name, neighbour));
      add_reader(name, second);
    }
    add_reader({}, planner.pixel());
  }

  /// The new value of `channel`, computed from the formula that is assigned to `set_as`. Returns
  /// nothing if the expression has no such formula.
  std::optional<Value> result(ChannelName channel, ChannelName set_as) {
    const int last = expression_.result(set_as);
    if (last == Expression::unset) return std::nullopt;
    Reals values;
    for (const Node& node : std::span(expression_.nodes).first(last + 1)) {
      Reals operands;
      for (const int operand : node.operands) operands.push_back(values[operand]);
      values.push_back(value_of(node, channel_read_by(node, channel), operands));
    }
    return is_alpha_of(pixel_, channel) ? pixel_.from_alpha_share(values.back())
                                        : pixel_.from_share(values.back());
  }

 private:
  // The channel that a node reads while `being_set` is computed. Where that is a gray picture's
  // only colour, `v` of a colour picture is its gray too.
  [[nodiscard]] ChannelName channel_read_by(const Node& node, ChannelName being_set) const {
    if (node.channel != ChannelName::v) return node.channel;
    using enum ChannelName;
    const bool stays_gray =
        pixel_.color.size() == 1 && std::ranges::all_of(std::array{r, g, b}, [&](ChannelName own) {
          return expression_.result(own) == Expression::unset;
        });
    return stays_gray && being_set == r ? gray : being_set;
  }

  Real value_of(const Node& node, ChannelName channel, const Reals& operands) {
    switch (node.kind) {
      case Node::Kind::literal: return {program_, Real(node.literal).in(program_)};
      case Node::Kind::named: return named(node.name);
      case Node::Kind::position: return planner_.position(node.position);
      case Node::Kind::channel: return readers_.at(node.name).read(channel, nullptr);
      case Node::Kind::neighbour: {
        const Place place{math::Reach::relative, round_half_up(operands[0]),
                          round_half_up(operands[1])};
        return readers_.at(node.name).read(channel, &place);
      }
      case Node::Kind::sample:
        return readers_.at(node.name).interpolate(channel, operands[0], operands[1]);
      default: return call(node, operands);
    }
  }

  // Lowers a call of a builtin. Literal powers of 2, 3 and 4 become multiplications, which are
  // exact whenever a float can hold the result.
  [[nodiscard]] Real call(const Node& node, const Reals& operands) const {
    if (node.builtin->name == "pow") {
      const Node& exponent = expression_.nodes[node.operands[1]];
      const Real square = operands[0] * operands[0];
      if (exponent.literal == 2) return square;
      if (exponent.literal == 3) return square * operands[0];
      if (exponent.literal == 4) return square * square;
    }
    return node.builtin->apply(operands);
  }

  Real named(const std::string& name) {
    if (!named_.contains(name)) named_[name] = surroundings_.named_number(name);
    return named_[name];
  }

  const Expression& expression_;
  const Surroundings& surroundings_;
  Planner& planner_;
  ProgramBuilder& program_;
  const Pixel& pixel_;
  std::map<std::string, ChannelReader> readers_;
  std::map<std::string, Real> named_;
};

}  // namespace

void lower_expression(const Expression& expression, const Surroundings& surroundings,
                      Planner& planner) {
  using enum ChannelName;
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  Lowering lowering(expression, surroundings, planner);
  Pixel result = pixel;
  const auto is_set = [&](ChannelName channel) {
    return expression.result(channel) != Expression::unset;
  };
  if (is_set(gray)) {
    result.color = {*lowering.result(gray, gray)};
    // Plain data gains no alpha, so a second channel is data too.
    if (pixel.is_data() && is_set(a)) {
      result.color.push_back(*lowering.result(a, a));
      pixel = result;
      return;
    }
  } else if (pixel.color.size() == 2) {
    // As in `Pixel::channel`, g and a are both the second of two channels, and b is an error.
    if (is_set(b)) static_cast<void>(pixel.channel(static_cast<int>(b)));
  } else if (!pixel.is_data() && (is_set(r) || is_set(g) || is_set(b))) {
    result.spread();
  }
  for (std::size_t c = 0; c < result.color.size(); ++c) {
    const bool is_last_of_data = result.is_data() && c + 1 == result.color.size();
    const auto channel = is_last_of_data && is_set(a) ? a : static_cast<ChannelName>(c);
    result.color[c] =
        lowering.result(channel, is_set(channel) ? channel : v).value_or(result.color[c]);
  }
  if (is_set(a) && !result.is_data()) result.alpha = lowering.result(a, a);
  pixel = result;
}

}  // namespace pixfuse::detail
