#pragma once

#include <string>
#include <vector>

#include "ir/plan.hpp"
#include "plan/builder.hpp"

namespace pixfuse::detail {

/// A stage whose programs are still values among the whole pipeline's instructions.
struct PendingStage {
  PictureId domain;         ///< A picture with the size of the pixels that `load` visits.
  std::vector<Value> load;  ///< A value for each slot of `work`.
  Format work;
  Stage::Kind kind = Map{};
  int own_filter = -1;
  std::vector<PictureId> maps = {};
  PictureId target = no_picture;
  /// The program of the map that a filter has taken over, which reads the picture `stored`.
  std::vector<Value> store = {};
  PictureId stored = no_picture;
  std::vector<std::string> steps = {};
  int phase = 0;
  PictureId second = no_picture;
};

/// Whether a program is small and plain enough to be a filter's load, which streams one picture, or
/// its store, which may stream two.
bool fits_a_filter(const Reads& reads, std::size_t most_streamed);

/// Gives the plan its stages: the pending stages that an output depends on. A map that alone reads
/// a filter's result becomes that filter's store, if it fits.
void make_stages(const ProgramBuilder& program, std::vector<PendingStage> pending_stages,
                 Plan& plan);

}  // namespace pixfuse::detail
