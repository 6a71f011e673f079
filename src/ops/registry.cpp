#include "ops/registry.hpp"

#include <vector>

#include "base/fail.hpp"
#include "base/suggest.hpp"

namespace pixfuse::detail {

#define PIXFUSE_OPERATOR(name) Operator define_##name();
#include "operator_list.inc"
#undef PIXFUSE_OPERATOR

namespace {

// The hint for an unknown step: the names that contain it, or else the nearest name, or else all
// names.
std::string suggest_step(std::string_view name, const std::vector<std::string_view>& names) {
  std::vector<std::string_view> likely;
  for (const std::string_view known : names) {
    if (known.find(name) != std::string_view::npos) likely.push_back(known);
  }
  const std::string_view nearest = nearest_name(name, names);
  if (likely.empty() && !nearest.empty()) likely = {nearest};
  if (likely.empty()) return "it must be " + list_choices(names);
  return likely.size() == 1 ? fmt::format("did you mean '{}'?", likely[0])
                            : fmt::format("did you mean {}?", list_choices(likely));
}

}  // namespace

std::span<const Operator> all_operators() {
  // Never destroyed, since a caller's static pipelines may run after our statics have gone.
  static const auto& operators = *new std::vector<Operator>{
#define PIXFUSE_OPERATOR(name) define_##name(),
#include "operator_list.inc"
#undef PIXFUSE_OPERATOR
  };
  return operators;
}

const Operator& find_operator(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Operator& op : all_operators()) {
    if (op.name == name) return op;
    names.push_back(op.name);
  }
  fail(ErrorCode::invalid_pipeline, "there is no step '{}'; {}", printable(name),
       suggest_step(name, names));
}

}  // namespace pixfuse::detail
