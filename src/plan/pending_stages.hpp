#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/plan.hpp"
#include "plan/builder.hpp"

namespace pixfuse::detail {

/// A stage whose programs are still values among the whole pipeline's instructions.
struct PendingStage {
  PictureId domain;
  std::vector<Value> load;  ///< A value for each slot of `work`.
  Format work;
  PictureId target = no_picture;
  std::optional<Filter> filter = {};
  std::vector<PictureId> maps = {};
  std::optional<Measurement> measurement = {};
  std::optional<math::Tabulation> tabulation = {};
  std::vector<Value> store = {};  ///< A filter's, in terms of the picture `stored`.
  /// What the filter made at first, or a subviews of that.
  PictureId stored = no_picture;
  std::vector<std::string> steps = {};
};

/// Whether a program is small and plain enough to be a filter's load, which reads one
/// picture in step, or its store, which may read two.
bool fits_a_filter(const Reads& reads, std::size_t most_streamed);

/// The picture itself, unless it is framed.
PictureId base_of(const Plan& plan, PictureId picture);

/// Gives the plan its stages: the pending stages that the output depends on, with each map that can
/// be so made the store of the filter that it reads.
void make_stages(const ProgramBuilder& program, std::vector<PendingStage> pending_stages,
                 Plan& plan);

}  // namespace pixfuse::detail
