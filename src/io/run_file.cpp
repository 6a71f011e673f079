#include <pixfuse/run_file.hpp>

#include <cstring>

#include "core/integers.hpp"
#include "core/stopwatch.hpp"
#include "cpu/executor.hpp"
#include "cpu/thread_pool.hpp"
#include "io/load.hpp"
#include "io/naming.hpp"
#include "io/saver.hpp"
#include "ops/graph.hpp"

namespace pixfuse {
namespace detail::io {
namespace {

namespace fs = std::filesystem;

template <class Work>
void add_time(double& total_ms, const Work& work) {
  Stopwatch stopwatch;
  work();
  total_ms += stopwatch.lap_ms();
}

bool is_bilevel(const Image& image) {
  const Bytes samples(static_cast<const std::uint8_t*>(image.data()), image.size_bytes());
  return image.format() == gray8 &&
         std::ranges::all_of(samples, [](int value) { return value == 0 || value == 255; });
}

class FileJob {
 public:
  FileJob(const Pipeline& pipeline, const fs::path& input, const RunFileOptions& options)
      : pipeline_(pipeline), path_(input), options_(options), saving_(options.save) {
    decoding([&] {
      OpenFile file = open_file(input_.emplace(input), options.load);
      input_format_ = file.codec.format;
      reader_ = std::move(file.reader);
    });
    const Header& header = reader_->header;
    if (options.keep_format) take_after_input();
    const std::shared_ptr<const Plan> plan =
        Graph::of(pipeline).plan(file_order(header.format), std::nullopt, options.run.numbers);
    const std::optional<std::int64_t> halo = local_halo(*plan);
    // Several bands' worth of a wide halo could be more than the picture.
    if (halo && *halo < header.height / 16 && header.orientation == 1 &&
        header.format.alpha == Alpha::straight && options.run.device.kind != Device::Kind::cuda &&
        !may_stay_bilevel()) {
      halo_ = static_cast<std::int32_t>(*halo);
      result_.width = header.width;
      result_.height = header.height;
      result_.format = plan->back().output;
    } else {
      make_whole();
    }
  }

  RunFileResult write(const fs::path& path) {
    Stopwatch stopwatch;
    double between_ms = 0;
    const Codec& codec = codec_for(output_format(path));
    naming_file(path, [&] {
      write_file(path, options_.save.sync, [&](Output& output) {
        Saver saver(output, result_.width, result_.height, result_.format, reader_->header.metadata,
                    codec, saving_);
        Stopwatch between;
        if (halo_ && saver.needs_whole()) make_whole();
        if (halo_) stream(saver);
        between_ms = between.lap_ms();
        if (!halo_) saver.write(whole_);
        saver.finish();
      });
    });
    result_.encode_ms += stopwatch.lap_ms() - between_ms;
    return result_;
  }

 private:
  template <class Work>
  void decoding(const Work& work) {
    add_time(result_.decode_ms, [&] { naming_file(path_, work); });
  }

  void take_after_input() {
    const Header& header = reader_->header;
    if (!saving_.quality) saving_.quality = header.like_quality;
    if (!saving_.effort) saving_.effort = header.like_effort;
    if (header.loses_color_space && options_.load.on_warning)
      naming_file(path_, [&] {
        options_.load.on_warning("the file's CMYK or Lab colours can only be written as RGB");
      });
  }

  // A file that is read as pnm is a PBM.
  [[nodiscard]] bool may_stay_bilevel() const {
    return options_.keep_format && input_format_ == FileFormat::pnm;
  }

  [[nodiscard]] FileFormat output_format(const fs::path& path) const {
    if (may_stay_bilevel() && is_bilevel(whole_)) return FileFormat::pbm;
    if (options_.keep_format) return input_format_;
    if (options_.save.format) return *options_.save.format;
    return path.has_extension() ? file_format_of(path) : input_format_;
  }

  void make_whole() {
    halo_.reset();
    decoding([&] { whole_ = read_image(*reader_); });
    whole_ = pipeline_(whole_.view(), options_.run);
    result_.width = whole_.width();
    result_.height = whole_.height();
    result_.format = whole_.format();
  }

  struct Worker {
    ScratchImage source;
    ScratchImage target;
    ScratchImage adapted;
    // The picture's rows that the source holds.
    std::int64_t first = 0;
    std::int64_t last = 0;
    Timing timing;
    double compute_ms = 0;
    double encode_ms = 0;

    [[nodiscard]] View rows(const ScratchImage& image, std::int64_t begin, std::int64_t end) const {
      return image.view().region(0, static_cast<std::int32_t>(begin - first), image.view().width,
                                 static_cast<std::int32_t>(end - begin));
    }
  };

  // Each band is run with its halo, as a picture of its own, and the halo's results are dropped. It
  // also has the row above, which the writer may need.
  void stream(Saver& saver) {
    const std::int64_t height = result_.height;
    const std::int64_t halo = *halo_;
    const std::int64_t rows = round_up(std::max<std::int64_t>(1, 8 * halo), saver.band_rows());
    const std::int64_t bands = ceil_div(height, rows);
    const int threads = cpu::thread_count(options_.run.threads);
    std::vector<Worker> workers(std::min<std::int64_t>(threads, bands));
    const Worker* previous = nullptr;

    const auto read = [&](int number, std::int64_t band) {
      Worker& worker = workers[number];
      if (worker.last == 0) {
        const auto room = static_cast<std::int32_t>(std::min(height, rows + 2 * halo + 1));
        worker.source = ScratchImage(result_.width, room, reader_->header.format);
        worker.target = ScratchImage(result_.width, room, saver.best_format());
      }
      read_rows(worker, std::max<std::int64_t>(0, band * rows - halo - 1),
                std::min(height, (band + 1) * rows + halo), previous);
      previous = &worker;
    };
    const auto run = [&](int number, std::int64_t band) -> cpu::LastStep {
      Worker& worker = workers[number];
      RunOptions options = options_.run;
      options.threads = threads / static_cast<int>(workers.size());
      options.timing = &worker.timing;
      pipeline_.run(worker.rows(worker.source, worker.first, worker.last),
                    worker.rows(worker.target, worker.first, worker.last), options);
      worker.compute_ms += worker.timing.compute_ms;
      const View made = worker.rows(worker.target, std::max<std::int64_t>(0, band * rows - 1),
                                    std::min(height, (band + 1) * rows));
      cpu::LastStep rest;
      add_time(worker.encode_ms, [&] {
        rest = saver.prepare(made, static_cast<std::int32_t>(band * rows), worker.adapted);
      });
      return [&worker, write = std::move(rest)] { add_time(worker.encode_ms, write); };
    };
    cpu::assembly_line(bands, static_cast<int>(workers.size()), read, run);
    decoding([&] { reader_->finish(); });

    Timing timing{.device = cpu::device_name(static_cast<int>(workers.size()))};
    for (const Worker& worker : workers) {
      timing.compute_ms += worker.compute_ms;
      result_.encode_ms += worker.encode_ms;
    }
    if (options_.run.timing != nullptr) *options_.run.timing = timing;
  }

  // Rows that have been read already come from the band before, which may be the worker's own.
  void read_rows(Worker& worker, std::int64_t first, std::int64_t last, const Worker* previous) {
    const std::int64_t read = previous == nullptr ? 0 : previous->last;
    if (previous != nullptr)
      std::memmove(worker.source.row(0), previous->source.row(first - previous->first),
                   (read - first) * row_bytes_of(worker.source.view()));
    worker.first = first;
    worker.last = last;
    if (last > read) decoding([&] { reader_->read(worker.rows(worker.source, read, last)); });
  }

  const Pipeline& pipeline_;
  const fs::path& path_;
  const RunFileOptions& options_;
  SaveOptions saving_;
  std::optional<Input> input_;
  FileFormat input_format_{};
  std::unique_ptr<Reader> reader_;
  RunFileResult result_;

  /// Set if the picture goes through in bands. Otherwise `whole_` has the result.
  std::optional<std::int32_t> halo_;
  Image whole_;
};

}  // namespace
}  // namespace detail::io

RunFileResult run_file(const Pipeline& pipeline, const std::filesystem::path& input,
                       const std::filesystem::path& output, const RunFileOptions& options) {
  detail::cpu::check_threads(options.run.threads);
  return detail::reporting_allocation_failure(
      [&] { return detail::io::FileJob(pipeline, input, options).write(output); });
}

}  // namespace pixfuse
