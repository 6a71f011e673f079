#pragma once

// What an operator's file declares. Each file src/ops/FAMILY/NAME.cpp defines
// `Operator define_NAME()`, and the build lists it in the registry.

#include <cstddef>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <pixfuse/number.hpp>

#include "plan/planner.hpp"

namespace pixfuse::detail {

struct Cube;
struct Expression;
struct Operator;
struct Step;

/// Several numbers. A colour keeps the word that named it, if one did.
struct List {
  std::vector<Number> items;
  std::string word = {};
  /// As a step's table: graya32f, of each plain number and each share of full scale. It is made
  /// once, so that a GPU's copy lasts as long as the pipeline. Named numbers are 0 in it.
  std::shared_ptr<const ConstantTable> table = {};
  std::vector<int> named_places = {};
  std::size_t columns = 0;  ///< Of a matrix or a palette that was written as rows.
};

/// A second picture: steps, if any, on a named input or else on the picture as it is.
struct Branch {
  std::string name;
  std::shared_ptr<const std::vector<Step>> steps;
};

/// An argument as it was given. An `int` is the index of a choice, and a string is letters.
using Argument = std::variant<std::monostate, Number, int, List, std::string, Branch,
                              std::shared_ptr<const Cube>, std::shared_ptr<const Expression>>;

struct Parameter {
  enum class Kind {
    whole_number,  ///< From `lowest` to `highest`.
    number,        ///< The same, but any; 50% is 0.5.
    pixel_value,   ///< In the sample's units, or a percentage of full scale.
    choice,        ///< One of `choices`, listed in the order of the C++ enumeration.
    numbers,       ///< A `List`, with one of the `counts`.
    matrix,        ///< A `List` of any length, whose rows may be told apart.
    color,         ///< A `List` of pixel values: gray, or red, green and blue; then any alpha.
    letters,       ///< One to four of r, g, b, a, 0 and 1.
    image,         ///< A `Branch`.
    table,         ///< A `List` of pixel values, or a `Cube`.
    expression,
  };

  std::string_view name;
  Kind kind;
  std::string_view help;
  bool positional = false;
  /// An argument that isn't required defaults to `fallback`, or to the first choice.
  bool required = false;
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
  Argument fallback = {};
  std::vector<std::string_view> choices = {};  ///< A pixel value may have some too.
  std::vector<int> counts = {};

  /// The index of the choice that it has by default.
  [[nodiscard]] int default_choice() const {
    const int* const index = std::get_if<int>(&fallback);
    return index != nullptr ? *index : 0;
  }
};

/// How a picture was made smaller as it was decoded.
struct Reduction {
  Size whole;
  int factor;
  /// Whether the pixel that stands for fewer than the others comes first.
  bool starts_short_x;
  bool starts_short_y;
};

/// An operator with an argument for each of its parameters. Copies share the arguments, which never
/// change. A step is bound if it has an item, from which it reads its named numbers.
struct Step {
  Step(const Operator& own_operator, std::vector<Argument> given);

  const Operator* op;
  std::span<const Argument> arguments;
  const Item* item = nullptr;
  std::optional<Reduction> reduction = {};  ///< Set if a decoder has shrunk a resize's input.

  /// A bound copy that is quick to make, and must outlive neither this step nor the item.
  [[nodiscard]] Step bound_to(const Item& own_item) const { return {*this, own_item}; }

  /// Whether the caller gave an argument for the parameter.
  [[nodiscard]] bool has(std::string_view parameter) const;
  /// The argument or its default, or null if that isn't a T.
  template <class T>
  [[nodiscard]] const T* find(std::string_view parameter) const {
    return std::get_if<T>(&argument(parameter));
  }
  template <class Enum>
  [[nodiscard]] Enum choice(std::string_view parameter) const {
    const int* const index = find<int>(parameter);
    return static_cast<Enum>(index != nullptr ? *index : 0);
  }

  // Only a bound step can give the value of a named number. Each of these throws if it has none.
  [[nodiscard]] double named_number(const std::string& name) const;
  /// A number's value, be it plain, named or a percentage of `white`.
  [[nodiscard]] double value_of(const Number& number, double white = 1) const;
  [[nodiscard]] double number(std::string_view parameter) const;
  [[nodiscard]] int whole_number(std::string_view parameter) const {
    return static_cast<int>(number(parameter));
  }
  /// A level in the sample's units, not rounded. A percentage is of `white`.
  [[nodiscard]] double pixel_value(std::string_view parameter, double white) const;
  /// A list's numbers. A percentage is of `white`.
  [[nodiscard]] std::vector<double> values(std::string_view parameter, double white = 1) const;

 private:
  Step(const Step& owner, const Item& own_item)
      : op(owner.op), arguments(owner.arguments), item(&own_item), reduction(owner.reduction) {}

  [[nodiscard]] std::size_t index_of(std::string_view parameter) const;
  [[nodiscard]] const Argument& argument(std::string_view parameter) const;

  std::shared_ptr<const std::vector<Argument>> storage_;
};

/// Makes a value function for the planner out of function(step, ...), which then gets the step as
/// each item binds it. The function outlives `lower`, so it must capture nothing by reference.
template <class Function>
auto per_item(const Step& step, Function function) {
  return [step, function](const Item& item, const auto&... more) {
    return function(step.bound_to(item), more...);
  };
}

/// What the values of a step's second picture are.
enum class SecondPicture {
  numbers,  ///< Such as a mask or a map. They are used as they are stored.
  gains,    ///< Colours if the picture has a profile, and otherwise numbers.
  colors,   ///< They must be in the first picture's colour space.
};

struct Operator {
  std::string_view name;
  std::string_view summary;
  std::string_view details;
  std::string_view alpha;
  std::string_view example;
  std::vector<Parameter> parameters = {};
  bool measures = false;   ///< Whether it yields numbers, and so ends a pipeline.
  bool is_source = false;  ///< Whether, given a width and a height, it needs no picture.
  SecondPicture second = SecondPicture::numbers;
  /// Whether it does no more than read pixels from other places, and paint a border.
  bool is_geometry = false;
  /// Throws if arguments that are each in range don't go together. May be null.
  void (*check)(const Step& step) = nullptr;
  /// States the step's arithmetic, and with it the format of its result. Which instructions it
  /// adds must not depend on the values of numbers, or changing one would compile a kernel.
  void (*lower)(const Step& step, Planner& planner) = nullptr;
};

}  // namespace pixfuse::detail
