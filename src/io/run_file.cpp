#include "io/run_file.hpp"

#include <algorithm>

#include "core/stopwatch.hpp"
#include "cpu/thread_pool.hpp"
#include "io/band_stream.hpp"
#include "io/footprint.hpp"
#include "io/gpu_pictures.hpp"
#include "io/load.hpp"
#include "io/naming.hpp"
#include "io/saver.hpp"
#include "io/shortcuts.hpp"
#include "ops/graph.hpp"

namespace pixfuse {
namespace detail::io {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t most_bytes_on_gpu = 256 << 20;

bool is_bilevel(const Image& image) {
  const Bytes samples(static_cast<const std::uint8_t*>(image.data()), image.size_bytes());
  return image.format() == gray8 &&
         std::ranges::all_of(samples, [](int value) { return value == 0 || value == 255; });
}

bool is_pipe(const fs::path& path) {
  std::error_code error;
  return Descriptor::inherited(path) || fs::is_other(path, error);
}

class FileJob {
 public:
  FileJob(const Pipeline& pipeline, const fs::path& input, const RunFileOptions& options,
          cuda::Nvjpeg* nvjpeg)
      : pipeline_(pipeline),
        path_(input),
        options_(options),
        saving_(options.save),
        nvjpeg_(nvjpeg) {
    if (input.empty() && !pipeline.needs_input()) {
      plan_ = Graph::of(pipeline).plan({}, std::nullopt, options.run);
      return;
    }
    decoding([&] {
      OpenFile file = open_file(input_.emplace(input), options.load);
      input_format_ = file.codec.format;
      reader_ = std::move(file.reader);
    });
    if (options.keep_format) take_after_input();
    // A larger picture goes through in strips, as it would without nvJPEG.
    stays_on_gpu_ = nvjpeg != nullptr && !may_stay_bilevel() &&
                    reader_->header.size_bytes() <= most_bytes_on_gpu;
    if (!stays_on_gpu_) pipeline_ = take_shortcuts(*reader_, pipeline_, options);
    plan_ =
        Graph::of(pipeline_).plan(file_order(reader_->header.format), std::nullopt, options.run);
  }

  RunFileResult write(const fs::path& path) {
    const FileJobShape shape{
        pipeline_,    *plan_,  reader_.get(),     codec_for(output_format(path)),
        options_.run, saving_, may_stay_bilevel()};
    if (options_.load.on_memory_need)
      options_.load.on_memory_need(memory_need_of(shape, is_pipe(path)));
    const bool in_bands = obstacle_to_bands(shape).empty();
    View whole;
    if (!in_bands) whole = stays_on_gpu_ ? make_on_gpu_if_there_is_room() : make_whole();
    result_.width = in_bands ? reader_->header.width : whole.width;
    result_.height = in_bands ? reader_->header.height : whole.height;
    result_.format = in_bands ? plan_->output_format() : whole.format;

    Stopwatch stopwatch;
    double streaming_ms = 0;
    const Codec& codec = may_stay_bilevel() && is_bilevel(whole_) ? pbm_codec : shape.output;
    naming_file(path, [&] {
      write_file(path, options_.save.sync, [&](Output& output) {
        Saver saver(output, result_.width, result_.height, saved_format(codec), plan_->layout,
                    reader_ ? reader_->header.metadata : Metadata{}, codec, saving_,
                    on_gpu_ ? nvjpeg_ : nullptr);
        if (in_bands) {
          add_time(streaming_ms, [&] { stream(saver); });
        } else {
          whole.format.alpha = saved_format(codec).alpha;
          saver.write(whole);
        }
        saver.finish();
        // Windows doesn't replace a file that is open.
        if (input_) input_->close();
      });
    });
    result_.encode_ms += stopwatch.lap_ms() - streaming_ms;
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
    if (options_.keep_format) return input_format_;
    if (options_.save.format) return *options_.save.format;
    return path.has_extension() ? file_format_of(path) : input_format_;
  }

  View make_whole() {
    if (reader_) decoding([&] { whole_ = read_image(*reader_); });
    whole_ = pipeline_(whole_.view(), options_.run);
    if (whole_.device() != pixfuse::cpu()) whole_ = whole_.to(pixfuse::cpu());
    return whole_.view();
  }

  View make_on_gpu_if_there_is_room() {
    try {
      return make_on_gpu();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory) throw;
    }
    on_gpu_.reset();
    // The reader may have given its rows already.
    decoding([&] { reader_ = open_file(input_.value(), options_.load).reader; });
    return make_whole();
  }

  View make_on_gpu() {
    GpuPictures& pictures = on_gpu_.emplace(*nvjpeg_);
    View input;
    decoding([&] { input = pictures.read(*reader_); });
    const RunOptions running = pictures.options_from(options_.run);
    const Shape shape = pipeline_.output_shape(input, running);
    const View result = pictures.make(shape.width, shape.height, shape.format, shape.layout);
    pipeline_.run(input, result, running);
    GpuPictures::wait();
    return result;
  }

  // What `premultiply` made is written as it is, to a file that has alpha.
  [[nodiscard]] Format saved_format(const Codec& codec) const {
    Format format = result_.format;
    if (plan_->stays_premultiplied && has_alpha(codec.stored_format(format)))
      format.alpha = Alpha::straight;
    return format;
  }

  void stream(Saver& saver) {
    const BandTimes times =
        stream_bands(*reader_, path_, pipeline_, *local_halo(*plan_), options_.run, saver);
    result_.decode_ms += times.decode_ms;
    result_.encode_ms += times.encode_ms;
    decoding([&] { reader_->finish(); });
  }

  Pipeline pipeline_;
  const fs::path& path_;
  const RunFileOptions& options_;
  SaveOptions saving_;
  cuda::Nvjpeg* nvjpeg_;
  bool stays_on_gpu_ = false;
  std::shared_ptr<const Plan> plan_;
  std::optional<Input> input_;
  FileFormat input_format_{};
  std::unique_ptr<Reader> reader_;
  RunFileResult result_;
  // One of these holds the result, unless it goes through in bands.
  Image whole_;
  std::optional<GpuPictures> on_gpu_;
};

}  // namespace

RunFileResult run_file(const Pipeline& pipeline, const fs::path& input, const fs::path& output,
                       const RunFileOptions& options, cuda::Nvjpeg* nvjpeg) {
  cpu::check_threads(options.run.threads);
  Graph::of(pipeline).require_picture();
  return reporting_allocation_failure(
      [&] { return FileJob(pipeline, input, options, nvjpeg).write(output); });
}

}  // namespace detail::io

RunFileResult run_file(const Pipeline& pipeline, const std::filesystem::path& input,
                       const std::filesystem::path& output, const RunFileOptions& options) {
  return detail::io::run_file(pipeline, input, output, options, nullptr);
}

}  // namespace pixfuse
