#include "backend/cuda/passes.hpp"

#include <algorithm>
#include <utility>

namespace pixfuse::detail::cuda {
namespace {

// A stage's target takes the place of a spent picture of its shape, if there is one. `holders` are
// the latest picture in each scratch image.
void give_memory(const Plan& plan, std::size_t stage, Views& views, Scratch& scratch,
                 std::vector<PictureId>& holders) {
  const PictureId target = plan.stages[stage].target;
  View& view = views[target];
  const auto spent = std::ranges::find_if(holders, [&](PictureId picture) {
    const View& old = views[picture];
    return old.width == view.width && old.height == view.height && old.format == view.format &&
           plan.is_spent(picture, stage - 1);
  });
  if (spent != holders.end()) {
    view = views[std::exchange(*spent, target)];
  } else {
    view = scratch.image(view.width, view.height, view.format);
    holders.push_back(target);
  }
}

}  // namespace

void for_each_pass(const Plan& plan, Views& views, Scratch& scratch,
                   const std::function<void(const Stage&, const Views&)>& visit) {
  for (PictureId i = 0; i < std::ssize(views); ++i) {
    if (plan.pictures[i].kind > Picture::Kind::named || !needs_copy(plan, views, i, false))
      continue;
    const View copy = scratch.image(views[i].width, views[i].height, views[i].format);
    visit(copy_stage(copy.format), {views[i], copy});
    views[i] = copy;
  }
  std::vector<PictureId> holders;
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    const Stage& stage = plan.stages[i];
    if (plan.pictures[stage.target].kind == Picture::Kind::scratch)
      give_memory(plan, i, views, scratch, holders);
    place_subviews(plan, stage, views);
    visit(stage, views);
  }
}

}  // namespace pixfuse::detail::cuda
