#include "job/memory_estimate.hpp"

#include <algorithm>
#include <vector>

#include "base/integers.hpp"
#include "base/thread_pool.hpp"
#include "codec/orientation.hpp"
#include "job/load.hpp"
#include "run/operands.hpp"

namespace pixfuse::detail::io {
namespace {

std::uint64_t pixels_in(const View& view) {
  return std::uint64_t{1} * view.width * view.height;
}

// The plan and its views, with no pixels behind them.
Operands sized_operands(const FileJobShape& job) {
  if (job.reader == nullptr) return operands_for_preparing(job.pipeline, {}, {}, job.running);
  const Header& header = job.reader->header;
  View input{header.width, header.height, loaded_format(header)};
  if (is_transposed(header.orientation)) std::swap(input.width, input.height);
  return operands_for_preparing(job.pipeline, input, {}, job.running);
}

// The input, the result, and the most that lies between two passes at once.
std::uint64_t bytes_when_whole(const Operands& operands) {
  const Plan& plan = *operands.plan;
  const auto size_of = [&](PictureId picture) {
    return pixels_in(operands.views[picture]) * pixel_bytes(plan.pictures[picture].format);
  };
  std::uint64_t own = 0;
  for (PictureId i = 0; i < std::ssize(plan.pictures); ++i) {
    const Picture::Kind kind = plan.pictures[i].kind;
    if (kind == Picture::Kind::input || kind == Picture::Kind::output) own += size_of(i);
  }
  std::uint64_t most_between = 0;
  std::vector<PictureId> live;
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    const PictureId target = plan.stages[i].target;
    const bool is_in_strips = i + 1 < plan.stages.size() && plan.follows_on(i + 1);
    if (plan.pictures[target].kind == Picture::Kind::scratch && !is_in_strips)
      live.push_back(target);
    std::uint64_t between = 0;
    for (const PictureId picture : live) between += size_of(picture);
    most_between = std::max(most_between, between);
    if (!is_in_strips) std::erase_if(live, [&](PictureId id) { return plan.is_spent(id, i); });
  }
  return own + most_between;
}

// Each thread has a strip as it is read, as it is made, and as it is encoded.
std::uint64_t bytes_in_strips(const FileJobShape& job) {
  const Header& header = job.reader->header;
  const std::int64_t halo = *local_halo(job.plan);
  const std::int64_t read = std::int64_t{header.width} * pixel_bytes(header.format);
  const std::int64_t made = std::int64_t{header.width} * pixel_bytes(job.plan.output_format());
  const std::int64_t rows = std::max<std::int64_t>(8 * halo, rows_in_cache(made));
  const std::int64_t worker_count =
      std::min<std::int64_t>(thread_count(job.running.threads), ceil_div(header.height, rows));
  return worker_count * std::min<std::int64_t>(rows + 2 * halo + 1, header.height) *
         (read + 2 * made);
}

}  // namespace

std::string_view obstacle_to_strips(const FileJobShape& job) {
  if (job.reader == nullptr) return "a source step makes its picture whole";
  const Header& header = job.reader->header;
  const std::optional<std::int64_t> halo = local_halo(job.plan);
  if (!halo) {
    return std::ranges::any_of(job.plan.stages,
                               [](const Stage& stage) {
                                 return stage.filter && is_local(*stage.filter) &&
                                        stage.around().border == math::Edge::wrap;
                               })
               ? "a wrap border needs the whole picture"
               : "a step needs the whole picture";
  }
  // Several strips' worth of a wide halo could be more than the picture.
  if (*halo >= header.height / 16) return "the radii add up to a sixteenth of the height or more";
  if (header.orientation != 1) return "a rotated or mirrored picture is held whole to turn it";
  if (header.format.alpha == Alpha::premultiplied) return "a premultiplied file is read whole";
  if (job.running.device.kind == Device::Kind::cuda) return "a picture goes to the GPU whole";
  if (job.looks_at_colors)
    return "a PBM or a palette is held whole to see whether it gains colours";
  if (job.output.writes_bottom_up) return "a BMP or a PFM is written last row first";
  return {};
}

MemoryNeed memory_need_of(const FileJobShape& job, bool writes_to_pipe) {
  const Operands operands = sized_operands(job);
  const std::uint64_t pixels = pixels_in(operands.views[operands.plan->result]);
  const Format format = job.plan.output_format();
  const std::uint64_t stored_bytes = pixels * pixel_bytes(job.output.stored_format(file_order(
                                                  {format.channels, work_sample(format.sample)})));
  const std::string_view obstacle = obstacle_to_strips(job);

  std::vector<MemoryNeed> parts{
      {obstacle.empty() ? bytes_in_strips(job) : bytes_when_whole(operands),
       std::string(obstacle)}};
  if (job.reader != nullptr) parts.push_back(job.reader->memory_need());
  if (job.output.writer_need != nullptr)
    parts.push_back(job.output.writer_need(pixels, format, job.saving));
  if (job.plan.layout == Layout::planar && job.output.format == FileFormat::npy)
    parts.push_back({stored_bytes, "a tensor is written a plane at a time"});
  if (writes_to_pipe) parts.push_back({stored_bytes, "a pipe gets nothing until the job is done"});

  MemoryNeed total = std::ranges::max(parts, {}, &MemoryNeed::size_bytes);
  total.size_bytes = 0;
  for (const MemoryNeed& part : parts) total.size_bytes += part.size_bytes;
  return total;
}

}  // namespace pixfuse::detail::io
