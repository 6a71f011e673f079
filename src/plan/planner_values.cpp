// The run-time numbers of a plan, and the functions that compute them for each item.

#include <algorithm>
#include <cmath>

#include "image/format.hpp"
#include "plan/planner.hpp"

namespace pixfuse::detail {
namespace {

// The item, but noting in `read` each named or random number that it gives.
Item noting_reads(Item item, ItemReads& read) {
  item.reads = &read;
  return item;
}

// No integer sample lies between two whole levels, so a level may be rounded down.
std::int32_t encode_level(double level, Sample type) {
  if (type != Sample::f32)
    level = std::clamp(std::floor(level), lowest_value(type) - 1.0, full_scale(type));
  return encode_immediate(level, type);
}

}  // namespace

void Planner::add_value_function(ValueFunction function) {
  function(item_, values_);
  plan_.value_functions.push_back(std::move(function));
}

// A function that reads nothing of the item gives the same for all, so the plan needn't keep it.
int Planner::add_number(const OfItem<std::int32_t>& encoded) {
  const auto index = static_cast<int>(values_.numbers.size());
  ItemReads read;
  values_.numbers.push_back(encoded(noting_reads(item_, read)));
  plan_.constant_numbers.emplace_back();
  if (read.is_empty()) {
    plan_.constant_numbers.back() = values_.numbers.back();
    return index;
  }
  plan_.value_functions.emplace_back([index, encoded](const Item& item, ItemValues& values) {
    values.numbers[index] = encoded(item);
    return true;
  });
  return index;
}

void Planner::check(const OfItem<void>& checker) {
  ItemReads read;
  checker(noting_reads(item_, read));
  if (read.is_empty()) return;
  plan_.value_functions.emplace_back([checker](const Item& item, ItemValues& /*values*/) {
    checker(item);
    return true;
  });
}

Real Planner::number(const OfItem<double>& value) {
  const int index =
      add_number([value](const Item& item) { return encode_immediate(value(item), Sample::f32); });
  return {program_, program_.number(index)};
}

Real Planner::number_by_size(const OfSize<double>& value) {
  return number_by_sizes(pixel_.domain, [value](const Item& item, Size own, Size /*other*/) {
    return value(item, own);
  });
}

Real Planner::number_by_sizes(
    PictureId second, const std::function<double(const Item& item, Size own, Size other)>& value) {
  plan_.depends_on_size = true;
  const auto index = static_cast<int>(values_.numbers.size());
  values_.numbers.emplace_back();
  plan_.constant_numbers.emplace_back();
  add_value_function(
      [index, value, second, own = pixel_.domain](const Item& item, ItemValues& values) {
        values.numbers[index] =
            encode_immediate(value(item, values.size_of(own), values.size_of(second)), Sample::f32);
        return true;
      });
  return {program_, program_.number(index)};
}

Real Planner::number(double value) {
  return number([value](const Item& /*item*/) { return value; });
}

Level Planner::level(Sample type, const OfItem<double>& value) {
  return {add_number([value, type](const Item& item) { return encode_level(value(item), type); })};
}

Level Planner::level(Sample type, double value) {
  return level(type, [value](const Item& /*item*/) { return value; });
}

}  // namespace pixfuse::detail
