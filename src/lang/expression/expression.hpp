#pragma once

// The language of `map`. docs/map.md is its manual.

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lang/text/scanner.hpp"
#include "plan/planner.hpp"

namespace pixfuse::detail {

inline constexpr int max_expression_depth = 64;
/// Operators, calls and reads of other pixels, each by its cost.
inline constexpr int max_expression_cost = 1024;

/// An operator, or a function that an expression can call.
struct Builtin {
  std::string_view name;
  std::size_t fewest_arguments;
  std::size_t most_arguments;
  int cost;
  Real (*apply)(std::span<const Real> arguments);
};

std::span<const Builtin> builtins();

/// `v` is whichever is being set.
enum class ChannelName { r, g, b, a, gray, v };
inline constexpr std::array<std::string_view, 6> channel_names{"r", "g", "b", "a", "gray", "v"};

struct Expression {
  struct Node {
    enum class Kind { literal, named, position, channel, neighbour, sample, call };

    Kind kind;
    std::vector<int> operands = {};  ///< Earlier nodes.
    double literal = 0;
    std::string name = {};
    Opcode position = Opcode::x;
    ChannelName channel = ChannelName::v;
    const Builtin* builtin = nullptr;
  };

  static constexpr int unset = -1;

  std::string text;  ///< On one line.
  std::vector<Node> nodes;
  std::array<int, channel_names.size()> results{unset, unset, unset, unset, unset, unset};

  [[nodiscard]] int result(ChannelName channel) const {
    return results.at(static_cast<std::size_t>(channel));
  }
};

/// Reads statements, up to a closing parenthesis, the end, or the comma before `border=` or
/// `value=`.
std::shared_ptr<const Expression> read_expression(Scanner& in);

/// What an expression reads besides the picture.
struct Surroundings {
  math::Edge edge;
  double border_value;  ///< In the sample's units.
  /// Makes the run-time number that stands for `$name`.
  std::function<Real(const std::string& name)> named_number;
};

/// Sets the pixel's channels.
void lower_expression(const Expression& expression, const Surroundings& surroundings,
                      Planner& planner);

}  // namespace pixfuse::detail
