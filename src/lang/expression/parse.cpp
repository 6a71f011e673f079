// A recursive-descent parser of `map` expressions.

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <numbers>
#include <optional>

#include "lang/expression/expression.hpp"
#include "lang/text/names.hpp"
#include "lang/text/scanner.hpp"

namespace pixfuse::detail {
namespace {

using Node = Expression::Node;

constexpr std::array<std::string_view, 4> position_names{"x", "y", "width", "height"};
constexpr int neighbour_cost = 2;
constexpr int sample_cost = 16;

// The binary operators, from the lowest precedence to the highest. Within a level, a symbol comes
// before any that is a prefix of it, so that `<=` is tried before `<`.
constexpr std::array<std::array<std::string_view, 6>, 5> binary_symbols{
    {{"||"}, {"&&"}, {"==", "!=", "<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/", "%"}}};
constexpr std::size_t comparison_level = 2;

template <class Names>
std::optional<int> index_in(const Names& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found != names.end() ? std::optional(static_cast<int>(found - names.begin()))
                              : std::nullopt;
}

bool is_option(std::string_view name) {
  return name == "border" || name == "value";
}

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> reason, Args&&... args) {
  fail(ErrorCode::invalid_pipeline, "map: {}", fmt::format(reason, std::forward<Args>(args)...));
}

class ExpressionParser {
 public:
  ExpressionParser(Scanner& in, Expression& expression) : in_(in), expression_(expression) {}

  void read() {
    in_.peek();
    const std::size_t start = in_.position;
    do {
      statement();
    } while (has_more());
    const std::size_t end = in_.position;
    if (!in_.at_end() && in_.peek() != ')' && in_.peek() != ',')
      in_.expected("an operator, ',' or ')'");
    check_results(start);
    for (const char c : in_.text.substr(start, end - start)) {
      if (!is_space(c) || expression_.text.back() != ' ') expression_.text += is_space(c) ? ' ' : c;
    }
    if (expression_.text.ends_with(' ')) expression_.text.pop_back();
  }

 private:
  struct Local {
    int node;
    std::size_t place;
    bool is_used = false;
  };

  // If `name =` comes next, consumes it and returns the name. Otherwise returns an empty string.
  std::string_view target() {
    const std::string_view name = in_.name();
    const std::size_t start = in_.mark;
    const bool is_set =
        !name.empty() && is_name_start(name[0]) && !in_.accept("==") && in_.accept("=");
    if (!is_set) in_.position = start;
    in_.mark = start;
    return is_set ? name : "";
  }

  // Whether another statement follows. Consumes the separator, unless it is the comma before an
  // option.
  bool has_more() {
    if (in_.accept(";")) return !in_.at_end() && in_.peek() != ')' && in_.peek() != ',';
    const std::size_t comma = in_.position;
    if (!in_.accept(",")) return false;
    const bool is_last = is_option(target());
    in_.position = is_last ? comma : comma + 1;
    return !is_last;
  }

  void statement() {
    const std::string_view name = target();
    const std::size_t start = in_.mark;
    if (is_option(name))
      refuse(
          "{}= is an option, so it follows the expression and a comma, and can't be a local's name",
          name);
    if (index_in(position_names, name))
      refuse("{} can't be set; to move pixels, use sample(x, y)", name);
    if (locals_.contains(name))
      refuse("{} is set twice; give each value a name of its own", printable(name));
    const std::optional<int> channel = index_in(channel_names, name.empty() ? "v" : name);
    if (channel && expression_.results.at(*channel) != Expression::unset) {
      if (name.empty()) refuse("this is a second result; name the channels, as in map(r=g, g=r)");
      refuse("{} is set twice", name);
    }
    const int node = conditional();
    if (channel) {
      expression_.results.at(*channel) = node;
    } else {
      locals_[name] = {node, start};
    }
  }

  void check_results(std::size_t start) {
    for (const auto& [name, local] : locals_) {
      in_.mark = local.place;
      if (!local.is_used)
        refuse("{} is set but never used; the channels are r, g, b, a and gray", printable(name));
    }
    in_.mark = start;
    const auto sets = [&](ChannelName channel) {
      return expression_.result(channel) != Expression::unset;
    };
    using enum ChannelName;
    if (sets(gray) && (sets(r) || sets(g) || sets(b) || sets(v)))
      refuse("gray is the only colour channel of its result; leave out the others");
  }

  int add(Node node, int cost = 0) {
    cost_ += cost;
    if (cost_ > max_expression_cost)
      refuse("the expression has more than {} operations; split it into several steps",
             max_expression_cost);
    expression_.nodes.push_back(std::move(node));
    return static_cast<int>(expression_.nodes.size()) - 1;
  }

  int call(std::string_view name, std::vector<int> operands) {
    const Builtin& builtin = *std::ranges::find(builtins(), name, &Builtin::name);
    const int cost = std::max(builtin.cost, static_cast<int>(operands.size()) - 2);
    return add({.kind = Node::Kind::call, .operands = std::move(operands), .builtin = &builtin},
               cost);
  }

  int nested(int (ExpressionParser::*part)()) {
    if (++depth_ > max_expression_depth)
      refuse("the expression nests more than {} deep; give its parts names, as in t = v * v; t + 1",
             max_expression_depth);
    const int node = (this->*part)();
    --depth_;
    return node;
  }

  int inner() { return nested(&ExpressionParser::conditional); }

  int conditional() {
    const int condition = binary(0);
    if (!in_.accept("?")) return condition;
    const int yes = inner();
    require(":");
    return call("select", {condition, yes, inner()});
  }

  int binary(std::size_t level) {
    if (level == binary_symbols.size()) return unary();
    int left = binary(level + 1);
    for (bool is_first = true;; is_first = false) {
      std::string_view symbol;
      for (const std::string_view text : binary_symbols.at(level)) {
        if (symbol.empty() && in_.accept(text)) symbol = text;
      }
      if (symbol.empty()) return left;
      if (level == comparison_level && !is_first)
        refuse("comparisons don't chain; join them with &&, as in 0.2 < v && v < 0.8");
      left = call(symbol, {left, binary(level + 1)});
    }
  }

  int unary() {
    if (in_.accept("+")) return nested(&ExpressionParser::unary);
    for (const std::string_view symbol : {"-", "!"}) {
      if (in_.accept(symbol)) return call(symbol, {nested(&ExpressionParser::unary)});
    }
    const int base = primary();
    return in_.accept("^") || in_.accept("**")
               ? call("pow", {base, nested(&ExpressionParser::unary)})
               : base;
  }

  int primary() {
    if (in_.accept("(")) {
      const int node = inner();
      require(")");
      return node;
    }
    const char first = in_.peek();
    if (first == '.' || (first >= '0' && first <= '9')) return literal();
    const bool is_named = in_.accept("$");
    const std::string_view name = in_.name();
    const std::size_t start = in_.mark;
    if (name.empty()) in_.expected(is_named ? "a name" : "a number, a name or '('");
    if (is_named && in_.accept(".")) return named_channel(name, start);
    if (is_named) {
      in_.mark = start;
      check_name(std::string(name), "map: a number");
      return add({.kind = Node::Kind::named, .name = std::string(name)});
    }
    const bool is_call = in_.accept("(");
    in_.mark = start;
    return is_call ? function(name) : variable(name);
  }

  int literal() {
    const std::string_view rest = in_.text.substr(in_.position);
    double value = 0;
    const auto [last, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    std::size_t length = last - rest.data();
    if (rest.substr(length).starts_with('f')) ++length;
    if (error != std::errc() || value > std::numeric_limits<float>::max() ||
        (length < rest.size() && (is_name_part(rest[length]) || rest[length] == '.')))
      in_.expected("a number that a float can hold");
    in_.position += length;
    return add({.kind = Node::Kind::literal, .literal = value});
  }

  int variable(std::string_view name) {
    if (const auto local = locals_.find(name); local != locals_.end()) {
      local->second.is_used = true;
      return local->second.node;
    }
    if (name == "pi") return add({.kind = Node::Kind::literal, .literal = std::numbers::pi});
    if (const std::optional<int> index = index_in(position_names, name))
      return add({.kind = Node::Kind::position,
                  .position = static_cast<Opcode>(static_cast<int>(Opcode::x) + *index)});
    const std::optional<int> channel = index_in(channel_names, name);
    if (!channel) {
      std::vector<std::string_view> names{"width", "height", "gray"};
      for (const auto& local : locals_) names.push_back(local.first);
      refuse(
          "there is no '{}'; the names are r, g, b, a, v, gray, x, y, width, height, pi, $names, "
          "and those set earlier{}",
          printable(name), did_you_mean(name, names));
    }
    return channel_or_neighbour(static_cast<ChannelName>(*channel), {});
  }

  int channel_or_neighbour(ChannelName channel, std::string_view picture) {
    Node node{.kind = Node::Kind::channel, .name = std::string(picture), .channel = channel};
    if (!in_.accept("[")) return add(std::move(node));
    node.kind = Node::Kind::neighbour;
    node.operands = pair("]");
    return add(std::move(node), neighbour_cost);
  }

  // Reads what follows `$picture.`, where the picture's name began at `start`.
  int named_channel(std::string_view picture, std::size_t start) {
    in_.mark = start;
    check_name(std::string(picture), "map: a picture");
    std::vector<std::string>& pictures = expression_.pictures;
    if (!index_in(pictures, picture)) pictures.emplace_back(picture);
    if (pictures.size() > max_expression_pictures)
      refuse("the expression reads more than {} second pictures; split it into several steps",
             max_expression_pictures);
    const std::string_view name = in_.name();
    if (name == "sample") {
      require("(");
      return sample(picture);
    }
    const std::optional<int> channel = index_in(channel_names, name);
    if (!channel) refuse("a picture has the channels r, g, b, a, v and gray, and sample(x, y)");
    return channel_or_neighbour(static_cast<ChannelName>(*channel), picture);
  }

  std::vector<int> pair(std::string_view end) {
    const int first = inner();
    require(",");
    const int second = inner();
    require(end);
    return {first, second};
  }

  int sample(std::string_view picture) {
    Node node{.kind = Node::Kind::sample, .operands = pair(")"), .name = std::string(picture)};
    if (in_.accept(".")) {
      const std::optional<int> channel = index_in(channel_names, in_.name());
      if (!channel) refuse("a sample's channels are r, g, b, a, v and gray");
      node.channel = static_cast<ChannelName>(*channel);
    }
    return add(std::move(node), sample_cost);
  }

  int function(std::string_view name) {
    if (name == "sample") return sample({});
    const auto builtin = std::ranges::find(builtins(), name, &Builtin::name);
    if (builtin == builtins().end()) {
      std::vector<std::string_view> names{"sample"};
      for (const Builtin& known : builtins()) {
        if (is_name_start(known.name[0])) names.push_back(known.name);
      }
      refuse("there is no function '{}'{}", printable(name), did_you_mean(name, names));
    }
    const std::size_t start = in_.mark;
    std::vector<int> operands{inner()};
    while (in_.accept(",")) operands.push_back(inner());
    require(")");
    if (operands.size() < builtin->fewest_arguments || operands.size() > builtin->most_arguments) {
      in_.mark = start;
      refuse("{} takes {}{} argument{}, not {}", name, builtin->fewest_arguments,
             builtin->most_arguments > builtin->fewest_arguments
                 ? fmt::format(" to {}", builtin->most_arguments)
                 : "",
             builtin->most_arguments == 1 ? "" : "s", operands.size());
    }
    return call(name, std::move(operands));
  }

  void require(std::string_view symbol) {
    if (!in_.accept(symbol)) in_.expected(fmt::format("'{}'", symbol));
  }

  Scanner& in_;
  Expression& expression_;
  std::map<std::string_view, Local> locals_;
  int depth_ = 0;
  int cost_ = 0;
};

}  // namespace

std::shared_ptr<const Expression> read_expression(Scanner& in) {
  const auto expression = std::make_shared<Expression>();
  ExpressionParser(in, *expression).read();
  return expression;
}

}  // namespace pixfuse::detail
