#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <pixfuse/export.hpp>

namespace pixfuse {

struct ParameterInfo {
  std::string name;
  std::string help;
  std::string accepts;        ///< Such as "a whole number from 0 to 16384".
  std::string default_value;  ///< As pipeline text, or "none"; empty if it is required.
  bool positional = false;    ///< Whether it may be given without its name.
};

struct OperatorInfo {
  std::string name;
  std::string summary;
  std::string details;
  std::string alpha;    ///< What the step does with alpha.
  std::string example;  ///< A whole pipeline.
  std::vector<ParameterInfo> parameters;
  bool measures = false;  ///< Whether it ends a pipeline, and yields numbers.
};

/// Every step that pipeline text can name, in alphabetical order.
PIXFUSE_API std::vector<OperatorInfo> operators();

/// One of them. The error for an unknown name suggests the nearest.
PIXFUSE_API OperatorInfo describe_operator(std::string_view name);

}  // namespace pixfuse
