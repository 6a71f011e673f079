#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/builder.hpp"
#include "plan/plan.hpp"

namespace pixfuse::detail {

/// A stage whose programs are still values among the whole pipeline's instructions.
struct StageDraft {
  PictureId frame;
  std::vector<Value> load;  ///< A value for each slot of `work`.
  Format work;
  PictureId target = no_picture;
  std::optional<BoxFilter> box = {};
  std::optional<Measurement> measurement = {};
  std::optional<math::Tabulation> tabulation = {};
  std::vector<Value> store = {};  ///< A filter's, in terms of the picture that it made at first.
  std::vector<std::string> steps = {};
};

/// Whether a program is small and plain enough to be a filter's load or store.
bool fits_a_filter(const Reads& reads);

/// Gives the plan its stages: the drafts that the output depends on, with each map that can be so
/// made the store of the filter that it reads.
void make_stages(const ProgramBuilder& program, std::vector<StageDraft> drafts, Plan& plan);

}  // namespace pixfuse::detail
