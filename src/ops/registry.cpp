#include "ops/registry.hpp"

#include <vector>

#include <pixfuse/catalog.hpp>

#include "core/fail.hpp"
#include "core/suggest.hpp"
#include "ops/step.hpp"

namespace pixfuse {
namespace detail {

#define PIXFUSE_OPERATOR(name) Operator define_##name();
#include "operator_list.inc"
#undef PIXFUSE_OPERATOR

namespace {

// For a misspelling, or for part of a name.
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

}  // namespace detail

OperatorInfo describe_operator(std::string_view name) {
  const detail::Operator& op = detail::find_operator(name);
  OperatorInfo info{std::string(op.name),
                    std::string(op.summary),
                    std::string(op.details),
                    std::string(op.alpha),
                    std::string(op.example),
                    {},
                    op.measures};
  for (const detail::Parameter& parameter : op.parameters) {
    const std::string fallback = to_text(
        parameter, parameter.kind == detail::Parameter::Kind::choice ? 0 : parameter.fallback);
    info.parameters.push_back({std::string(parameter.name), std::string(parameter.help),
                               detail::describe_range(parameter),
                               parameter.required ? "" : fallback, parameter.positional});
  }
  return info;
}

std::vector<OperatorInfo> operators() {
  std::vector<OperatorInfo> infos;
  for (const detail::Operator& op : detail::all_operators())
    infos.push_back(describe_operator(op.name));
  return infos;
}

}  // namespace pixfuse
