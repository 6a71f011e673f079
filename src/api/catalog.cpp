#include <pixfuse/catalog.hpp>

#include "ops/registry.hpp"
#include "ops/step.hpp"

namespace pixfuse {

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
        parameter, parameter.kind == detail::Parameter::Kind::choice ? parameter.default_choice()
                                                                     : parameter.fallback);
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
