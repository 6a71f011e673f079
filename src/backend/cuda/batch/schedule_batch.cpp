#include "backend/cuda/batch/schedule_batch.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "backend/cuda/passes.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"
#include "base/thread_pool.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail::cuda {
namespace {

LayoutAssumption common_assumption(const SurfaceSpec& a, const SurfaceSpec& b) {
  if (a.dense != b.dense || a.mirrored != b.mirrored) return LayoutAssumption::nothing;
  return a.alignment != b.alignment ? LayoutAssumption::density : LayoutAssumption::alignment;
}

LayoutAssumption common_assumption_of_sources(const KernelSpec& a, const KernelSpec& b) {
  LayoutAssumption assumed = common_assumption(a.source, b.source);
  if (a.other && b.other) assumed = std::max(assumed, common_assumption(*a.other, *b.other));
  for (std::size_t i = 0; i < std::min(a.fetched.size(), b.fetched.size()); ++i)
    assumed = std::max(assumed, common_assumption(a.fetched[i], b.fetched[i]));
  return assumed;
}

void add_launches(const Schedule& schedule, BatchSchedule::ItemLaunch own,
                  BatchSchedule::Share& share) {
  constexpr std::size_t head_bytes = offsetof(kernels::Arguments, words);
  const auto words = std::as_bytes(std::span(schedule.words));
  own.layers = schedule.layers;
  own.zeroed_bytes = schedule.zeroed_bytes;
  own.size_bytes =
      round_up(head_bytes + std::max(words.size(), sizeof(int)), alignof(kernels::Arguments));
  for (std::size_t i = 0; i < schedule.tables.size(); ++i) {
    if (schedule.tables[i] != nullptr) own.tables[i] = schedule.tables[i]->words();
  }
  for (const Launch& launch : schedule.launches) {
    own.entry = launch.entry;
    own.threads = launch.threads;
    own.blocks = launch.blocks;
    own.shared_bytes = launch.shared_bytes;
    own.offset = share.arguments.size();
    share.arguments.resize(own.offset + own.size_bytes);
    std::memcpy(&share.arguments[own.offset], &launch.arguments, head_bytes);
    std::ranges::copy(words, &share.arguments[own.offset + head_bytes]);
    share.launches.push_back(own);
    ++own.place;
  }
}

}  // namespace

BatchSchedule::BatchSchedule(std::span<const Binding> items, const Gpu& gpu, int threads,
                             const Allocate& allocate)
    : items_(items),
      gpu_(gpu),
      threads_(threads),
      shares_(ceil_div(items.size(), tuning::batch_grain)) {
  schedule_all({});
  if (weaken_assumptions()) schedule_all({});
  std::vector<std::uintptr_t> scratch;
  scratch.reserve(shares_.size());
  std::int64_t size_bytes = 0;
  for (const Share& share : shares_)
    scratch.push_back(std::exchange(size_bytes, size_bytes + share.scratch_bytes));
  if (size_bytes == 0) return;
  const auto first = reinterpret_cast<std::uintptr_t>(allocate(size_bytes));
  for (std::uintptr_t& address : scratch) address += first;
  schedule_all(scratch);
}

void BatchSchedule::schedule_all(std::span<const std::uintptr_t> scratch) {
  kernels_.clear();
  parallel_ranges(items_.size(), tuning::batch_grain, threads_,
                  [&](std::size_t begin, std::size_t end) {
                    const std::size_t number = begin / tuning::batch_grain;
                    Scratch memory = scratch.empty() ? Scratch() : Scratch(scratch[number]);
                    Share share;
                    share.launches.reserve(end - begin);
                    share.arguments.reserve((end - begin) * 2 * sizeof(kernels::Arguments));
                    for (std::size_t i = begin; i < end; ++i) schedule_item(i, memory, share);
                    share.scratch_bytes = memory.used_bytes();
                    shares_[number] = std::move(share);
                  });
}

void BatchSchedule::schedule_item(std::size_t item, Scratch& memory, Share& share) {
  Binding binding = items_[item];
  use_resident_constants(binding, gpu_.index());
  const std::size_t first = share.launches.size();
  std::int64_t kernels_bytes = 0;
  ItemLaunch own{};
  own.item = item;
  for_each_pass(binding, memory, [&](const BoundStage& bound) {
    const Batching batching = own.pass < assumptions_.size() ? assumptions_[own.pass] : Batching{};
    Schedule schedule = schedule_stage(bound, gpu_.info().chip, batching);
    schedule.check_grid();
    kernels_bytes = std::max(kernels_bytes, schedule.scratch_bytes);
    own.kernel = unique(own.pass, schedule.kernel, share);
    add_launches(schedule, own, share);
    ++own.pass;
  });
  unsigned char* const kernels_scratch = memory.allocate(kernels_bytes);
  for (const ItemLaunch& launch : std::span(share.launches).subspan(first)) {
    std::memcpy(&share.arguments[launch.offset + offsetof(kernels::Arguments, scratch)],
                static_cast<const void*>(&kernels_scratch), sizeof kernels_scratch);
  }
}

const KernelSpec* BatchSchedule::unique(std::size_t pass, KernelSpec& kernel, const Share& share) {
  // Mostly it is the last item's, which takes no lock.
  const auto last = std::find_if(share.launches.rbegin(), share.launches.rend(),
                                 [&](const ItemLaunch& launch) { return launch.pass == pass; });
  if (last != share.launches.rend() && *last->kernel == kernel) return last->kernel;
  const auto lock = lock_briefly(mutex_);
  for (const auto& [its_pass, known] : kernels_) {
    if (its_pass == pass && known == kernel) return &known;
  }
  return &kernels_.emplace_back(pass, std::move(kernel)).second;
}

bool BatchSchedule::weaken_assumptions() {
  bool is_lower = false;
  for (const auto& [pass, kernel] : kernels_) {
    assumptions_.resize(std::max(assumptions_.size(), pass + 1));
    Batching& assumed = assumptions_[pass];
    for (const auto& [its_pass, other] : kernels_) {
      if (its_pass != pass || other.skeleton != kernel.skeleton) continue;
      assumed.sources = std::max(assumed.sources, common_assumption_of_sources(kernel, other));
      assumed.target = std::max(assumed.target, common_assumption(kernel.target, other.target));
    }
    is_lower = is_lower || std::max(assumed.sources, assumed.target) != LayoutAssumption::alignment;
  }
  return is_lower;
}

}  // namespace pixfuse::detail::cuda
