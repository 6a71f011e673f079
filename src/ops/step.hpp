#pragma once

// Checking, binding and printing a step's arguments, by its operator's declaration.

#include <span>
#include <string>
#include <string_view>

#include "ops/operator.hpp"

namespace pixfuse::detail {

/// Makes a list together with its `table`. The table is a single row, except that a palette has a
/// row of `columns` numbers for each entry.
List table_list(std::vector<Number> items, std::size_t columns = 0);

/// Describes what the parameter accepts, such as "a whole number from 0 to 16384".
std::string describe_range(const Parameter& parameter);

/// Throws an error saying that the parameter doesn't accept `given`, the text of an argument.
[[noreturn]] void refuse_argument(const Operator& op, const Parameter& parameter,
                                  std::string_view given, std::string_view hint = "");

/// The `$names` among an argument's numbers, without the $.
std::vector<std::string> names_of_numbers(const Argument& argument);

void check_argument(const Operator& op, const Parameter& parameter, const Argument& argument);

/// Checks each of the step's arguments, and then that they go together.
void check_step(const Step& step);

/// Whether the step has named or random numbers, and no item for them, as when it is parsed.
bool has_unbound_numbers(const Step& step);

/// Throws unless each named or random number of a bound step is one that its parameter accepts.
void check_named_numbers(const Step& step);

/// Prints steps or an argument as pipeline text. Arguments that weren't given, and default choices,
/// are left out.
std::string to_text(const Step& step);
std::string to_text(std::span<const Step> steps);
std::string to_text(const Parameter& parameter, const Argument& argument);

}  // namespace pixfuse::detail
