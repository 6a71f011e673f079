#include "ops/step.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/format.hpp"
#include "core/suggest.hpp"

namespace pixfuse::detail {
namespace {

std::string number_text(const Number& number) {
  if (number.is_named()) return "$" + number.name();
  return fmt::format("{}{}", number.value(), number.is_percent() ? "%" : "");
}

bool accepts(const Parameter& parameter, const Number& number) {
  if (parameter.kind == Parameter::Kind::choice) return false;
  if (number.is_named()) return true;
  if (parameter.kind == Parameter::Kind::image) return false;
  const double value = number.value();
  if (parameter.kind == Parameter::Kind::pixel_value) return std::isfinite(value);
  return !number.is_percent() && value == std::floor(value) && value >= parameter.lowest &&
         value <= parameter.highest;
}

}  // namespace

std::size_t Step::index_of(std::string_view parameter) const {
  const auto found = std::ranges::find(op->parameters, parameter, &Parameter::name);
  if (found == op->parameters.end()) {
    fail(ErrorCode::internal, "{} declares no parameter {}", op->name, parameter);
  }
  return found - op->parameters.begin();
}

bool Step::has(std::string_view parameter) const {
  return !std::holds_alternative<std::monostate>(argument(parameter));
}

const std::string& Step::image_name(std::string_view parameter) const {
  return std::get<Number>(argument(parameter)).name();
}

int Step::whole_number(std::string_view parameter) const {
  if (!has(parameter)) return op->parameters[index_of(parameter)].fallback;
  return static_cast<int>(std::get<Number>(argument(parameter)).value());
}

double Step::pixel_value(std::string_view parameter, Sample sample) const {
  if (!has(parameter)) return 0;
  const auto& number = std::get<Number>(argument(parameter));
  return number.is_percent() ? number.value() * full_scale(sample) / 100 : number.value();
}

bool is_name_start(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

bool is_name_part(char c) {
  return is_name_start(c) || (c >= '0' && c <= '9');
}

std::string describe_range(const Parameter& parameter) {
  switch (parameter.kind) {
    case Parameter::Kind::whole_number:
      return fmt::format("a whole number from {} to {}", parameter.lowest, parameter.highest);
    case Parameter::Kind::pixel_value: return "a number in the sample's units, or a percentage";
    case Parameter::Kind::image: return "a named input, such as $other";
    default: return list_choices(parameter.choices);
  }
}

void refuse_argument(const Operator& op, const Parameter& parameter, std::string_view given,
                     std::string_view hint) {
  fail(ErrorCode::invalid_pipeline, "{}: {} is {}; it must be {}{}", op.name, parameter.name,
       printable(given), describe_range(parameter), hint);
}

void check_argument(const Operator& op, const Parameter& parameter, const Argument& argument) {
  if (const auto* const number = std::get_if<Number>(&argument)) {
    if (!accepts(parameter, *number)) refuse_argument(op, parameter, number_text(*number));
    const std::string& name = number->name();
    if (number->is_named() &&
        !(is_name_start(name[0]) && std::ranges::all_of(name, is_name_part))) {
      fail(ErrorCode::invalid_pipeline,
           "{}: {} is named '{}'; a name is letters, digits and _, with no digit first", op.name,
           parameter.name, printable(name));
    }
  } else if (const int* const index = std::get_if<int>(&argument)) {
    if (*index < 0 || *index >= std::ssize(parameter.choices)) {
      refuse_argument(op, parameter, std::to_string(*index));
    }
  } else if (parameter.required) {
    refuse_argument(op, parameter, "missing", fmt::format(", as in {}", op.example));
  }
}

void check_step(const Step& step) {
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    check_argument(*step.op, step.op->parameters[i], step.arguments[i]);
  }
  if (step.op->check != nullptr) step.op->check(step);
}

Step bind_numbers(Step step, const Numbers& numbers) {
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    Argument& argument = step.arguments[i];
    const auto* const number = std::get_if<Number>(&argument);
    if (number == nullptr || !number->is_named() ||
        step.op->parameters[i].kind == Parameter::Kind::image)
      continue;
    const auto found = numbers.find(number->name());
    if (found == numbers.end()) {
      fail(ErrorCode::invalid_pipeline,
           "{0}: ${1} has no value; give it one with --set {1}=NUMBER, or in the options' numbers",
           step.op->name, printable(number->name()));
    }
    argument = Number(found->second);
  }
  check_step(step);
  return step;
}

std::string to_text(const Step& step) {
  std::string arguments;
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    const Parameter& parameter = step.op->parameters[i];
    const auto* const number = std::get_if<Number>(&step.arguments[i]);
    const int* const index = std::get_if<int>(&step.arguments[i]);
    if (number == nullptr && (index == nullptr || (*index == 0 && !parameter.required))) continue;
    if (!arguments.empty()) arguments += ", ";
    if (!parameter.positional || i > 0) arguments += fmt::format("{}=", parameter.name);
    arguments += number != nullptr ? number_text(*number) : std::string(parameter.choices[*index]);
  }
  if (arguments.empty()) return std::string(step.op->name);
  return fmt::format("{}({})", step.op->name, arguments);
}

}  // namespace pixfuse::detail
