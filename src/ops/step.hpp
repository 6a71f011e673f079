#pragma once

// Checking, binding and printing a step's arguments, by its operator's declaration.

#include <span>
#include <string>
#include <string_view>

#include "ops/operator.hpp"

namespace pixfuse::detail {

/// A list with its `table`, which is one row, or for a palette has a row of `columns` for each
/// entry.
List table_list(std::vector<Number> items, std::size_t columns = 0);

/// Such as "a whole number from 0 to 16384".
std::string describe_range(const Parameter& parameter);

/// Reports that `given`, an argument's text, isn't one that the parameter takes.
[[noreturn]] void refuse_argument(const Operator& op, const Parameter& parameter,
                                  std::string_view given, std::string_view hint = "");

void check_argument(const Operator& op, const Parameter& parameter, const Argument& argument);

/// Checks each argument, and all of them together.
void check_step(const Step& step);

/// Whether the step has named numbers and no item to read them from, as when it is parsed.
bool has_unbound_numbers(const Step& step);

/// Throws unless each named number of a bound step has a value that its parameter accepts.
void check_named_numbers(const Step& step);

/// As pipeline text, without the arguments that have their defaults.
std::string to_text(const Step& step);
std::string to_text(std::span<const Step> steps);
std::string to_text(const Parameter& parameter, const Argument& argument);

}  // namespace pixfuse::detail
