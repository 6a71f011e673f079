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
/// The limit on the summed cost of an expression's operators, calls and reads of other pixels.
inline constexpr int max_expression_cost = 1024;
inline constexpr std::size_t max_expression_pictures = 4;

/// An operator, or a function that an expression can call.
struct Builtin {
  std::string_view name;
  std::size_t fewest_arguments;
  std::size_t most_arguments;
  /// What one call counts towards `max_expression_cost`.
  int cost;
  Real (*apply)(std::span<const Real> arguments);
};

std::span<const Builtin> builtins();

/// The channels that an expression can name. `v` stands for whichever channel is being computed.
enum class ChannelName { r, g, b, a, gray, v };
inline constexpr std::array<std::string_view, 6> channel_names{"r", "g", "b", "a", "gray", "v"};

/// A parsed expression, as a list of nodes in which every operand comes before its uses.
struct Expression {
  struct Node {
    enum class Kind { literal, named, position, channel, neighbour, sample, call };

    Kind kind;
    std::vector<int> operands = {};  ///< The indices of earlier nodes.
    double literal = 0;
    /// A named number's name, or that of the second picture whose channel is read, if any.
    std::string name = {};
    Opcode position = Opcode::x;
    ChannelName channel = ChannelName::v;
    const Builtin* builtin = nullptr;
  };

  static constexpr int unset = -1;

  std::string text;  ///< The source text, with each run of whitespace made one space.
  std::vector<Node> nodes;
  std::vector<std::string> pictures;  ///< The names of the second pictures that it reads.
  /// For each `ChannelName`, the index of the node that is assigned to it, or `unset`.
  std::array<int, channel_names.size()> results{unset, unset, unset, unset, unset, unset};

  [[nodiscard]] int result(ChannelName channel) const {
    return results.at(static_cast<std::size_t>(channel));
  }
};

/// Parses statements, and stops at a closing parenthesis, the end of the text, or the comma before
/// `border=` or `value=`.
std::shared_ptr<const Expression> read_expression(Scanner& in);

/// What an expression reads besides the picture.
struct Surroundings {
  math::Edge edge;
  double border_value;  ///< In the sample's units.
  /// Makes the run-time number that stands for `$name`.
  std::function<Real(const std::string& name)> named_number;
  /// Opens the picture `$name`, with straight colour. If `is_read_in_step`, it must have the size
  /// of the planner's picture.
  std::function<Pixel(const std::string& name, bool is_read_in_step)> named_picture;
};

/// Adds the instructions that evaluate the expression, and sets the channels of the planner's pixel
/// to the results.
void lower_expression(const Expression& expression, const Surroundings& surroundings,
                      Planner& planner);

}  // namespace pixfuse::detail
