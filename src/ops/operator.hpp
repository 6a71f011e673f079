#pragma once

// What an operator's file declares. Each file src/ops/FAMILY/NAME.cpp defines
// `Operator define_NAME()`, and the build lists it in the registry.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <pixfuse/number.hpp>

#include "plan/planner.hpp"

namespace pixfuse::detail {

struct Parameter {
  enum class Kind {
    whole_number,  ///< From `lowest` to `highest`.
    pixel_value,   ///< In the sample's units, or a percentage of full scale.
    image,         ///< A named input, held as a named number.
    choice,        ///< One of `choices`, listed in the order of the C++ enumeration.
  };

  std::string_view name;
  Kind kind;
  std::string_view help;
  bool positional = false;
  /// An argument that isn't required defaults to `fallback`, or to the first choice.
  bool required = false;
  int lowest = 0;
  int highest = 0;
  int fallback = 0;
  std::vector<std::string_view> choices = {};
};

/// An argument as it was given: not at all, as a number, or as the index of a choice.
using Argument = std::variant<std::monostate, Number, int>;

struct Operator;

/// An operator with an argument for each of its parameters.
struct Step {
  const Operator* op;
  std::vector<Argument> arguments;

  [[nodiscard]] bool has(std::string_view parameter) const;
  template <class Enum>
  [[nodiscard]] Enum choice(std::string_view parameter) const {
    const int* const index = std::get_if<int>(&argument(parameter));
    return static_cast<Enum>(index != nullptr ? *index : 0);
  }
  [[nodiscard]] const std::string& image_name(std::string_view parameter) const;
  // These two need a step whose named numbers are bound.
  [[nodiscard]] int whole_number(std::string_view parameter) const;
  /// In the units of `sample`, not rounded.
  [[nodiscard]] double pixel_value(std::string_view parameter, Sample sample) const;

 private:
  [[nodiscard]] std::size_t index_of(std::string_view parameter) const;
  [[nodiscard]] const Argument& argument(std::string_view parameter) const {
    return arguments[index_of(parameter)];
  }
};

struct Operator {
  std::string_view name;
  std::string_view summary;
  std::string_view details;
  std::string_view alpha;
  std::string_view example;
  std::vector<Parameter> parameters = {};
  bool measures = false;  ///< Whether it yields numbers, and so ends a pipeline.
  /// Throws if arguments that are each in range don't go together. May be null.
  void (*check)(const Step& step) = nullptr;
  /// States the step's arithmetic, and with it the format of its result.
  void (*lower)(const Step& step, Planner& planner) = nullptr;
};

}  // namespace pixfuse::detail
