// Each strip is run with its halo, as a picture of its own, and the halo's results are dropped. It
// also has the row above, which the writer may need.

#include "job/strip_stream.hpp"

#include <cstring>

#include "backend/cpu/executor.hpp"
#include "base/integers.hpp"
#include "base/stopwatch.hpp"
#include "base/thread_pool.hpp"
#include "job/naming.hpp"

namespace pixfuse::detail::io {
namespace {

struct Worker {
  ScratchImage source;
  ScratchImage target;
  ScratchImage adapted;
  // The picture's rows that the source holds.
  std::int64_t first = 0;
  std::int64_t last = 0;
  Timing total;
  double encode_ms = 0;

  [[nodiscard]] View rows(const ScratchImage& image, std::int64_t begin, std::int64_t end) const {
    return image.view().region(0, static_cast<std::int32_t>(begin - first), image.view().width,
                               static_cast<std::int32_t>(end - begin));
  }

  /// Takes the rows that have been read already from the strip before, which may be this worker's
  /// own, and returns the first that is still to be read.
  std::int64_t move_to(std::int64_t begin, std::int64_t end, const Worker* previous) {
    const std::int64_t unread = previous == nullptr ? 0 : previous->last;
    if (previous != nullptr)
      std::memmove(source.row(0), previous->source.row(begin - previous->first),
                   (unread - begin) * row_bytes_of(source.view()));
    first = begin;
    last = end;
    return unread;
  }
};

}  // namespace

StripTimes stream_strips(Reader& reader, const std::filesystem::path& path,
                         const Pipeline& pipeline, std::int64_t halo, const RunOptions& options,
                         const Saver& saver) {
  const std::int64_t height = reader.header.height;
  const std::int64_t rows = round_up(std::max<std::int64_t>(1, 8 * halo), saver.strip_rows());
  const std::int64_t strips = ceil_div(height, rows);
  const int threads = thread_count(options.threads);
  const auto worker_count = static_cast<int>(std::min<std::int64_t>(threads, strips));
  std::vector<Worker> workers(worker_count);
  const Worker* previous = nullptr;
  StripTimes times;

  const auto read = [&](int number, std::int64_t strip) {
    Worker& worker = workers[number];
    if (worker.last == 0) {
      const auto room = static_cast<std::int32_t>(std::min(height, rows + 2 * halo + 1));
      worker.source = ScratchImage(reader.header.width, room, reader.header.row_format());
      worker.target = ScratchImage(reader.header.width, room, saver.best_format());
    }
    const std::int64_t unread =
        worker.move_to(std::max<std::int64_t>(0, strip * rows - halo - 1),
                       std::min(height, (strip + 1) * rows + halo), previous);
    previous = &worker;
    if (unread == worker.last) return;
    add_time(times.decode_ms, [&] {
      naming_file(path, [&] { reader.read(worker.rows(worker.source, unread, worker.last)); });
    });
  };

  const auto run = [&](int number, std::int64_t strip) -> LastStep {
    Worker& worker = workers[number];
    Timing timing;
    RunOptions own = options;
    own.threads = threads / worker_count;
    own.timing = &timing;
    pipeline.run(worker.rows(worker.source, worker.first, worker.last),
                 worker.rows(worker.target, worker.first, worker.last), own);
    worker.total.device = timing.device;
    worker.total.compile_ms += timing.compile_ms;
    worker.total.compute_ms += timing.compute_ms;

    const auto y = static_cast<std::int32_t>(strip * rows);
    const View made = worker.rows(worker.target, std::max(0, y - 1), std::min(height, y + rows));
    LastStep rest;
    add_time(worker.encode_ms, [&] { rest = saver.prepare(made, y, worker.adapted); });
    return [&worker, write = std::move(rest)] { add_time(worker.encode_ms, write); };
  };

  ordered_pipeline(strips, worker_count, read, run);

  Timing total{.device = worker_count == 1
                             ? workers[0].total.device
                             : cpu::device_name(threads / worker_count * worker_count)};
  for (const Worker& worker : workers) {
    total.compile_ms += worker.total.compile_ms;
    total.compute_ms += worker.total.compute_ms;
    times.encode_ms += worker.encode_ms;
  }
  if (options.timing != nullptr) *options.timing = total;
  return times;
}

}  // namespace pixfuse::detail::io
