#include "text/parse.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/fail.hpp"
#include "core/float_environment.hpp"
#include "core/suggest.hpp"
#include "ops/registry.hpp"
#include "ops/step.hpp"

namespace pixfuse::detail {
namespace {

bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

bool is_punctuation(char c) {
  return std::string_view("|(),=").find(c) != std::string_view::npos;
}

std::string did_you_mean(std::string_view word, std::span<const std::string_view> names) {
  const std::string_view nearest = nearest_name(word, names);
  return nearest.empty() ? "" : fmt::format(" (did you mean '{}'?)", nearest);
}

std::optional<Number> read_number(std::string_view word) {
  if (word.starts_with('$')) return named(std::string(word.substr(1)));
  const bool is_percent = word.ends_with('%');
  if (is_percent) word.remove_suffix(1);
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return is_percent ? percent(value) : Number(value);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  std::vector<Step> pipeline() {
    try {
      std::vector<Step> steps{step()};
      while (accept('|')) steps.push_back(step());
      if (position_ < text_.size()) expected("'|' or the end of the pipeline");
      return steps;
    } catch (const Error& error) {
      throw Error(error.code(), error.what() + pointer());
    }
  }

 private:
  Step step() {
    const std::string_view name = word();
    if (name.empty()) expected("a step, such as gray or box_blur(5)");
    const std::size_t start = mark_;
    const Operator& op = find_operator(name);
    Step step{&op, std::vector<Argument>(op.parameters.size())};
    if (accept('(') && !accept(')')) {
      std::size_t count = 0;
      do {
        argument(step, count++);
      } while (accept(','));
      if (!accept(')')) expected("',' or ')'");
    }
    mark_ = start;
    check_step(step);
    return step;
  }

  void argument(Step& step, std::size_t ordinal) {
    const Operator& op = *step.op;
    std::string_view text = word();
    if (text.empty()) expected("an argument");
    const std::size_t start = mark_;
    const bool has_name = accept('=');
    mark_ = start;
    const std::size_t index = has_name ? parameter_named(op, text) : parameter_at(op, ordinal);
    const Parameter& parameter = op.parameters[index];
    if (step.has(parameter.name)) {
      fail(ErrorCode::invalid_pipeline, "{}: {} is given twice", op.name, parameter.name);
    }
    if (has_name) text = word();
    if (text.empty()) expected(describe_range(parameter));
    step.arguments[index] = value(op, parameter, text);
    check_argument(op, parameter, step.arguments[index]);
  }

  static std::vector<std::string_view> parameter_names(const Operator& op) {
    if (op.parameters.empty()) fail(ErrorCode::invalid_pipeline, "{} takes no arguments", op.name);
    std::vector<std::string_view> names;
    for (const Parameter& parameter : op.parameters) names.push_back(parameter.name);
    return names;
  }

  static std::size_t parameter_named(const Operator& op, std::string_view name) {
    const std::vector<std::string_view> names = parameter_names(op);
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) return found - names.begin();
    fail(ErrorCode::invalid_pipeline, "{}: there is no argument '{}'; it must be {}{}", op.name,
         printable(name), list_choices(names), did_you_mean(name, names));
  }

  static std::size_t parameter_at(const Operator& op, std::size_t ordinal) {
    const std::vector<std::string_view> names = parameter_names(op);
    if (ordinal >= names.size()) {
      fail(ErrorCode::invalid_pipeline, "{}: too many arguments; an example is {}", op.name,
           op.example);
    }
    if (!op.parameters[ordinal].positional) {
      fail(ErrorCode::invalid_pipeline, "{}: this argument needs its name, as in {}", op.name,
           op.example);
    }
    return ordinal;
  }

  static Argument value(const Operator& op, const Parameter& parameter, std::string_view text) {
    const auto& choices = parameter.choices;
    if (const auto found = std::ranges::find(choices, text); found != choices.end()) {
      return static_cast<int>(found - choices.begin());
    }
    if (std::optional<Number> number = read_number(text)) return *std::move(number);
    refuse_argument(op, parameter, text, did_you_mean(text, choices));
  }

  void skip_space() {
    while (position_ < text_.size() && is_space(text_[position_])) ++position_;
    mark_ = position_;
  }

  bool accept(char punctuation) {
    skip_space();
    if (position_ == text_.size() || text_[position_] != punctuation) return false;
    ++position_;
    return true;
  }

  // Everything up to the next space or punctuation, so that an error can quote all of "2.5.1".
  std::string_view word() {
    skip_space();
    while (position_ < text_.size() && !is_space(text_[position_]) &&
           !is_punctuation(text_[position_])) {
      ++position_;
    }
    return text_.substr(mark_, position_ - mark_);
  }

  [[noreturn]] void expected(std::string_view wanted) {
    std::string_view found = word();
    if (found.empty()) found = text_.substr(position_, 1);
    fail(ErrorCode::invalid_pipeline, "expected {}, but found {}", wanted,
         found.empty() ? "the end of the text" : fmt::format("'{}'", printable(found)));
  }

  // All that precedes the mark was accepted, so it is ASCII and bytes are columns.
  [[nodiscard]] std::string pointer() const {
    constexpr std::size_t context = 50;
    const std::string_view before = text_.substr(0, mark_);
    const std::size_t column = mark_ - (before.rfind('\n') + 1);
    const auto line = std::ranges::count(before, '\n') + 1;
    std::string lead(before.substr(mark_ - std::min(column, context)));
    std::ranges::replace_if(lead, is_space, ' ');
    const std::string_view rest = text_.substr(mark_, text_.find_first_of("\r\n", mark_) - mark_);
    return fmt::format("\n  {}{}\n  {:>{}} {}column {}", lead, printable(rest), '^',
                       lead.size() + 1, line > 1 ? fmt::format("line {}, ", line) : "", column + 1);
  }

  std::string_view text_;
  std::size_t position_ = 0;
  std::size_t mark_ = 0;  // Where an error would point.
};

}  // namespace

std::vector<Step> parse_steps(std::string_view text) {
  if (text.size() > max_text_bytes) {
    fail(ErrorCode::invalid_pipeline, "the pipeline's text has {} bytes; it may have {}",
         text.size(), max_text_bytes);
  }
  const DefaultFloatEnvironment environment;
  return Parser(text).pipeline();
}

}  // namespace pixfuse::detail
