#include <pixfuse/run_file.hpp>

#include <algorithm>

#include "core/stopwatch.hpp"
#include "cpu/thread_pool.hpp"
#include "io/band_stream.hpp"
#include "io/load.hpp"
#include "io/naming.hpp"
#include "io/orientation.hpp"
#include "io/saver.hpp"
#include "ops/reshaping.hpp"

namespace pixfuse {
namespace detail::io {
namespace {

namespace fs = std::filesystem;

bool is_bilevel(const Image& image) {
  const Bytes samples(static_cast<const std::uint8_t*>(image.data()), image.size_bytes());
  return image.format() == gray8 &&
         std::ranges::all_of(samples, [](int value) { return value == 0 || value == 255; });
}

class FileJob {
 public:
  FileJob(const Pipeline& pipeline, const fs::path& input, const RunFileOptions& options)
      : pipeline_(pipeline), path_(input), options_(options), saving_(options.save) {
    if (input.empty() && !pipeline.needs_input()) {
      plan_ = Graph::of(pipeline).plan({}, std::nullopt, options.run);
      make_whole();
      return;
    }
    decoding([&] {
      OpenFile file = open_file(input_.emplace(input), options.load);
      input_format_ = file.codec.format;
      reader_ = std::move(file.reader);
    });
    const Header& header = reader_->header;
    if (options.keep_format) take_after_input();
    reduce_for_thumbnail();
    plan_ = Graph::of(pipeline_).plan(file_order(header.format), std::nullopt, options.run);
    const std::optional<std::int64_t> halo = local_halo(*plan_);
    // Several bands' worth of a wide halo could be more than the picture.
    if (halo && *halo < header.height / 16 && header.orientation == 1 &&
        header.format.alpha == Alpha::straight && options.run.device.kind != Device::Kind::cuda &&
        !may_stay_bilevel()) {
      halo_ = static_cast<std::int32_t>(*halo);
      result_.width = header.width;
      result_.height = header.height;
      result_.format = plan_->output_format();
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
        Saver saver(output, result_.width, result_.height, saved_format(codec), plan_->layout,
                    reader_ ? reader_->header.metadata : Metadata{}, codec, saving_);
        Stopwatch between;
        if (halo_ && saver.needs_whole()) make_whole();
        if (halo_) stream(saver);
        between_ms = between.lap_ms();
        if (!halo_) {
          View view = whole_.view();
          view.format.alpha = saved_format(codec).alpha;
          saver.write(view);
        }
        saver.finish();
        // Windows doesn't replace a file that is open.
        if (input_) input_->close();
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

  void reduce_for_thumbnail() {
    std::vector<Step> steps = Graph::of(pipeline_).steps();
    if (steps.empty() || steps[0].op->name != "thumbnail") return;
    const Header& header = reader_->header;
    const int orientation = header.orientation;
    const Size whole = is_transposed(orientation) ? Size{header.height, header.width}
                                                  : Size{header.width, header.height};
    const Size size =
        thumbnail_size(whole, bind_numbers(steps[0], options_.run.numbers).whole_number("size"));
    const auto most = static_cast<int>(
        std::min(whole.width / (1.5 * size.width), whole.height / (1.5 * size.height)));
    int factor = 1;
    if (most >= 2)
      decoding([&] { factor = reader_->reduce(most, cpu::thread_count(options_.run.threads)); });
    // Turning the picture upright may bring its last column or row to the front.
    steps[0].reduction = {whole, factor, orientation % 4 >= 2,
                          orientation % 4 == 3 || orientation % 4 == 0};
    pipeline_ = Graph::make_pipeline(std::move(steps));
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
    if (reader_) decoding([&] { whole_ = read_image(*reader_); });
    whole_ = pipeline_(whole_.view(), options_.run);
    if (whole_.device() != pixfuse::cpu()) whole_ = whole_.to(pixfuse::cpu());
    result_.width = whole_.width();
    result_.height = whole_.height();
    result_.format = whole_.format();
  }

  // What `premultiply` made is written as it is, to a file that has alpha.
  [[nodiscard]] Format saved_format(const Codec& codec) const {
    Format format = result_.format;
    if (plan_->stays_premultiplied && has_alpha(codec.stored_format(format)))
      format.alpha = Alpha::straight;
    return format;
  }

  void stream(Saver& saver) {
    const BandTimes times = stream_bands(*reader_, path_, pipeline_, *halo_, options_.run, saver);
    result_.decode_ms += times.decode_ms;
    result_.encode_ms += times.encode_ms;
    decoding([&] { reader_->finish(); });
  }

  Pipeline pipeline_;
  const fs::path& path_;
  const RunFileOptions& options_;
  SaveOptions saving_;
  std::shared_ptr<const Plan> plan_;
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
  detail::Graph::of(pipeline).require_picture();
  return detail::reporting_allocation_failure(
      [&] { return detail::io::FileJob(pipeline, input, options).write(output); });
}

}  // namespace pixfuse
