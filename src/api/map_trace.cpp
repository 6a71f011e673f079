// Records the C++ formulas given to `map`, and turns them into text in the expression language.

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pixfuse/map.hpp>

#include "base/fail.hpp"
#include "lang/expression/expression.hpp"
#include "lang/text/names.hpp"

namespace pixfuse {
namespace detail {

/// A node in a recorded formula. Its text is `before`, then the binding separated by `joint`, then
/// `after`: for `min(a, b)`, those are "min(", ", " and ")".
struct Trace {
  std::string before;
  std::string joint = {};
  std::string after = {};
  std::vector<std::shared_ptr<const Trace>> binding = {};
  int depth = 0;

  static const Trace& of(const fx::Value& value) { return *value.trace_; }

  static fx::Value make(Trace trace, std::initializer_list<fx::Value> binding = {}) {
    for (const fx::Value& operand : binding) {
      trace.binding.push_back(operand.trace_);
      trace.depth = std::max(trace.depth, operand.trace_->depth + 1);
    }
    if (trace.depth > max_expression_cost) {
      fail(ErrorCode::invalid_pipeline,
           "map: the formula has more than {} operations; split it into several steps",
           max_expression_cost);
    }
    return fx::Value(std::make_shared<const Trace>(std::move(trace)));
  }
};

namespace {

// Writes recorded formulas as statements. A subexpression gets a local variable if it is used more
// than once, or if its text is so long that it might pass the parser's limit on nesting.
class TraceWriter {
 public:
  void count_uses(const Trace& trace) {
    if (uses_[&trace]++ > 0) return;
    for (const auto& operand : trace.binding) count_uses(*operand);
  }

  void set(std::string_view channel, const Trace& trace) {
    const std::string text = text_of(trace, true);
    statements_.push_back(channel == "v" ? text : fmt::format("{} = {}", channel, text));
  }

  [[nodiscard]] std::string text() const { return fmt::to_string(fmt::join(statements_, "; ")); }

 private:
  std::string text_of(const Trace& trace, bool stands_alone) {
    if (trace.binding.empty()) return trace.before;
    if (const auto found = locals_.find(&trace); found != locals_.end()) return found->second;
    const bool is_operator = trace.after.empty();
    std::vector<std::string> binding;
    binding.reserve(trace.binding.size());
    for (const auto& operand : trace.binding) binding.push_back(text_of(*operand, !is_operator));
    std::string text =
        fmt::format("{}{}{}", trace.before, fmt::join(binding, trace.joint), trace.after);
    if (uses_[&trace] == 1 && text.size() < max_expression_depth)
      return is_operator && !stands_alone ? fmt::format("({})", text) : text;
    const std::string name = fmt::format("t{}", locals_.size() + 1);
    statements_.push_back(fmt::format("{} = {}", name, text));
    return locals_[&trace] = name;
  }

  std::map<const Trace*, int> uses_;
  std::map<const Trace*, std::string> locals_;
  std::vector<std::string> statements_;
};

const std::string& channel_name(const fx::Value& value) {
  const std::string& name = Trace::of(value).before;
  if (std::ranges::count(channel_names, name) == 0) {
    fail(
        ErrorCode::invalid_pipeline,
        "map: only the input's own channels can be read at other pixels, and this one was changed");
  }
  return name;
}

std::string number_text(const Number& number) {
  if (number.is_random())
    fail(ErrorCode::invalid_pipeline, "map: an expression can't hold a random number");
  if (number.is_named()) {
    check_name(number.name(), "map: a number");
    return "$" + number.name();
  }
  const double value = number.value() / (number.is_percent() ? 100 : 1);
  if (!std::isfinite(value))
    fail(ErrorCode::invalid_pipeline, "map: a number is {}; it must be finite", value);
  return fmt::to_string(value);
}

}  // namespace
}  // namespace detail

namespace fx {

using detail::Trace;

Value::Value(double literal) : Value(Number(literal)) {}

Value::Value(const Number& number) : Value(Trace::make({detail::number_text(number)})) {}

Value::Value(std::shared_ptr<const Trace> trace) : trace_(std::move(trace)) {}

Value Value::call(std::string_view name, std::initializer_list<Value> arguments) {
  const auto builtin = std::ranges::find(detail::builtins(), name, &detail::Builtin::name);
  if (builtin == detail::builtins().end() || arguments.size() < builtin->fewest_arguments ||
      arguments.size() > builtin->most_arguments) {
    detail::fail(ErrorCode::invalid_pipeline, "map: there is no function '{}' of {} arguments",
                 detail::printable(name), arguments.size());
  }
  if (detail::is_name_start(name[0]))
    return Trace::make({fmt::format("{}(", name), ", ", ")"}, arguments);
  return Trace::make({arguments.size() == 1 ? std::string(name) : "", fmt::format(" {} ", name)},
                     arguments);
}

Channel::Channel(const char* name) : Value(Trace::make({name})) {}

Value Channel::operator()(const Value& dx, const Value& dy) const {
  return Trace::make({fmt::format("{}[", detail::channel_name(*this)), ", ", "]"}, {dx, dy});
}

Value Channel::sample(const Value& x, const Value& y) const {
  return Trace::make({"sample(", ", ", fmt::format(").{}", detail::channel_name(*this))}, {x, y});
}

Pixel::Pixel()
    : v("v"),
      r("r"),
      g("g"),
      b("b"),
      a("a"),
      gray("gray"),
      x(Trace::make({"x"})),
      y(Trace::make({"y"})),
      width(Trace::make({"width"})),
      height(Trace::make({"height"})) {}

}  // namespace fx

Pipeline map(const fx::Set& channels, const MapOptions& options) {
  const std::array values{channels.r, channels.g,    channels.b,
                          channels.a, channels.gray, channels.v};
  detail::TraceWriter writer;
  for (const std::optional<fx::Value>& value : values) {
    if (value) writer.count_uses(detail::Trace::of(*value));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (const std::optional<fx::Value>& value = values.at(i))
      writer.set(detail::channel_names.at(i), detail::Trace::of(*value));
  }
  const std::string text = writer.text();
  return map(text.empty() ? "v" : text, options);
}

}  // namespace pixfuse
