#include "plan/drafts.hpp"

#include <algorithm>
#include <utility>

namespace pixfuse::detail {
namespace {

class StageMaker {
 public:
  StageMaker(const ProgramBuilder& program, Plan& plan) : program_(program), plan_(plan) {}

  void make(std::vector<StageDraft> drafts) {
    count_readers(drafts);
    std::vector<StageDraft> fused;
    for (StageDraft& draft : drafts) {
      if (!is_wanted(draft)) continue;
      const auto filter = std::ranges::find(fused, filter_read_by(draft), &StageDraft::target);
      if (filter != fused.end() && filter->box && filter->store.empty()) {
        filter->store = std::move(draft.load);
        filter->target = draft.target;
        filter->steps.insert(filter->steps.end(), draft.steps.begin(), draft.steps.end());
        // What the store fetches may have been made since.
        std::rotate(filter, filter + 1, fused.end());
      } else {
        fused.push_back(std::move(draft));
      }
    }
    for (StageDraft& draft : fused) plan_.stages.push_back(stage_of(std::move(draft)));
  }

 private:
  [[nodiscard]] bool is_wanted(const StageDraft& draft) const {
    return plan_.pictures[draft.target].is_callers() || readers_[draft.target] > 0;
  }

  void count_readers(const std::vector<StageDraft>& drafts) {
    readers_.resize(plan_.pictures.size());
    for (std::size_t i = drafts.size(); i-- > 0;) {
      if (!is_wanted(drafts[i])) continue;
      const Reads reads = program_.reads_of(drafts[i].load);
      for (const PictureId picture : reads.streamed) ++readers_[picture];
      for (const PictureId picture : reads.fetched) ++readers_[picture];
    }
  }

  // The picture whose filter could do a map's work.
  [[nodiscard]] PictureId filter_read_by(const StageDraft& draft) const {
    if (draft.box || draft.measurement || draft.tabulation) return no_picture;
    const Reads reads = program_.reads_of(draft.load);
    return fits_a_filter(reads) && readers_[reads.streamed[0]] == 1 ? reads.streamed[0]
                                                                    : no_picture;
  }

  Stage stage_of(StageDraft draft) {
    Stage stage;
    std::vector<PictureId> streamed = program_.reads_of(draft.load).streamed;
    // The latest scratch picture comes first, since the stage may follow on from its maker.
    std::ranges::stable_sort(streamed, std::greater(), [&](PictureId picture) {
      return plan_.pictures[picture].kind == Picture::Kind::scratch ? picture : no_picture;
    });
    if (streamed.empty()) {
      streamed.push_back(static_cast<PictureId>(plan_.pictures.size()));
      plan_.pictures.push_back({Picture::Kind::blank, gray8, draft.frame});
    }
    stage.source = streamed[0];
    if (streamed.size() > 1) stage.other = streamed[1];
    stage.target = draft.target;
    stage.input = plan_.pictures[stage.source].stage_format();
    stage.work = draft.work;
    stage.output = draft.measurement ? draft.work : plan_.pictures[stage.target].stage_format();
    stage.load = localize(std::move(draft.load), stage.source, stage.input, stage);
    if (draft.store.empty()) {
      stage.store = copy_stage(stage.work).store;
    } else {
      const PictureId filtered = program_.reads_of(draft.store).streamed[0];
      stage.store = localize(std::move(draft.store), filtered, stage.work, stage);
    }
    stage.literal_load = stage.load;
    stage.literal_store = stage.store;
    stage.box = draft.box;
    stage.measurement = draft.measurement;
    stage.tabulation = draft.tabulation;
    stage.steps = std::move(draft.steps);
    return stage;
  }

  // Renames pictures to the stage's own. Past two, those read in step are fetched.
  Program localize(std::vector<Value> outputs, PictureId source, Format format,
                   Stage& stage) const {
    Program program = extract(program_.code(), std::move(outputs), channel_count(format));
    for (Instruction& instruction : program.code) {
      const PictureId picture = std::exchange(instruction.picture, 0);
      if (instruction.opcode == Opcode::input && picture != source) {
        program.is_identity = false;
        instruction.opcode = picture == stage.other ? Opcode::other : Opcode::fetch;
        if (instruction.opcode == Opcode::fetch) instruction.reach = math::Reach::relative;
      }
      if (instruction.opcode != Opcode::fetch) continue;
      program.reads_position = program.reads_position || instruction.reads_position();
      instruction.picture =
          static_cast<int>(std::ranges::find(stage.fetched, picture) - stage.fetched.begin());
      if (instruction.picture == std::ssize(stage.fetched)) stage.fetched.push_back(picture);
    }
    return program;
  }

  const ProgramBuilder& program_;
  Plan& plan_;
  std::vector<int> readers_;
};

}  // namespace

bool fits_a_filter(const Reads& reads) {
  constexpr int most_cost = 512;
  return reads.streamed.size() == 1 && reads.fetched.size() <= 2 && reads.cost <= most_cost;
}

void make_stages(const ProgramBuilder& program, std::vector<StageDraft> drafts, Plan& plan) {
  StageMaker(program, plan).make(std::move(drafts));
}

}  // namespace pixfuse::detail
