#include "job/run_file.hpp"

#include <algorithm>

#include "base/stopwatch.hpp"
#include "base/thread_pool.hpp"
#include "job/color_flow.hpp"
#include "job/gpu_pictures.hpp"
#include "job/load.hpp"
#include "job/memory_estimate.hpp"
#include "job/naming.hpp"
#include "job/save/replacing.hpp"
#include "job/save/saver.hpp"
#include "job/shortcuts.hpp"
#include "job/strip_stream.hpp"
#include "ops/graph.hpp"
#include "run/bind.hpp"
#include "run/execute.hpp"

namespace pixfuse {
namespace detail::io {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t most_bytes_on_gpu = 256 << 20;

bool is_pipe(const fs::path& path) {
  std::error_code error;
  return Descriptor::inherited(path) || fs::is_other(path, error);
}

// Calls `work`, and keeps the output file's name out of its errors, which aren't about that file.
template <class Work>
auto naming_no_file(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw NamedError(error);
  }
}

// One run from a file to a file. The constructor reads the header, and plans the run and the
// saving. `write` then decodes, computes and encodes, in strips where it can.
class FileJob {
 public:
  FileJob(const Pipeline& pipeline, const fs::path& input, const fs::path& output,
          const RunFileOptions& options, GpuCodec* gpu_codec)
      : pipeline_(pipeline),
        input_path_(input),
        output_path_(output),
        options_(options),
        loading_(options.load),
        gpu_codec_(gpu_codec) {
    loading_.require_whole = true;
    if (!input.empty() || pipeline.needs_input()) decoding([&] { open_input(); });
    const Metadata none;
    const Metadata& given = reader_ ? reader_->header.metadata : none;
    const std::shared_ptr<const Origin> replaced = origin_replaced_by(output, given);
    if (!replaced) naming_file(output, [&] { refuse_to_replace_other_inputs(); });
    // A JPEG that is replaced keeps its original's tables, which nvJPEG can't do.
    if (replaced) gpu_codec_ = nullptr;
    const Codec& codec = output_codec(replaced.get());

    pipeline_ = pipeline_.for_levels_of(given);
    flow_.emplace(pipeline_, pipeline.needs_input() ? given : none,
                  reader_ ? loaded_format(reader_->header) : Format{}, std::nullopt, options.run,
                  &codec == &npy_codec, loading_.on_warning);
    const Metadata metadata = plan_run(given);
    naming_file(output, [&] {
      saving_.emplace(saved_format(codec), Size{result_.width, result_.height}, metadata, codec,
                      options.save, replaced ? metadata.origin : nullptr);
    });
    if (options.keep_format && reader_) saving_->take_after(*reader_->source);
  }

  RunFileResult write() {
    const FileJobShape shape{sizing_,          reader_.get(),    *saving_->codec,
                             flow_->options(), saving_->options, saving_->looks_at_colors()};
    if (loading_.on_memory_need)
      loading_.on_memory_need(memory_need_of(shape, is_pipe(output_path_)));

    Stopwatch stopwatch;
    naming_file(output_path_, [&] {
      saving_->write_to(output_path_, [&](Output& output) {
        if (saving_->looks_at_colors()) {
          write_picture(output, make_result(shape, nullptr).value(), result_type().layout,
                        *saving_);
        } else {
          // The saver is made first, so that a size which the file can't have is refused before any
          // work is done.
          Saver saver(output, {result_.width, result_.height}, saved_format(*saving_->codec),
                      result_type().layout, *saving_, stays_on_gpu_ ? gpu_codec_ : nullptr);
          if (const std::optional<View> whole = make_result(shape, &saver)) saver.write(*whole);
          saver.finish();
        }
        // Windows doesn't replace a file that is open.
        if (input_) input_->close();
      });
    });
    result_.encode_ms += stopwatch.lap_ms() - working_ms_;
    return result_;
  }

 private:
  template <class Work>
  void decoding(const Work& work) {
    add_time(result_.decode_ms, [&] { naming_file(input_path_, work); });
  }

  void open_input() {
    if (!input_) input_.emplace(input_path_);
    reader_ = open_file(*input_, input_path_, loading_).reader;
  }

  void refuse_to_replace_other_inputs() const {
    std::vector<fs::path> inputs = pipeline_.files();
    for (const auto& [name, picture] : options_.run.inputs) {
      if (picture.metadata && picture.metadata->origin)
        inputs.push_back(picture.metadata->origin->file->path);
    }
    if (std::ranges::any_of(
            inputs, [&](const fs::path& input) { return takes_place_of(output_path_, input); }))
      fail(ErrorCode::invalid_argument,
           "it is one of the pipeline's inputs; write the result to another file");
  }

  [[nodiscard]] const Codec& output_codec(const Origin* replaced) const {
    const FileFormat own = reader_ ? reader_->source->format : FileFormat::png;
    if (options_.keep_format || (!options_.save.format && !output_path_.has_extension()))
      return codec_for(own);
    return codec_to_write(output_path_, options_.save, replaced);
  }

  // Hands the reader the steps that it can do while decoding, and plans the rest. Returns the
  // result's metadata.
  Metadata plan_run(const Metadata& given) {
    View input;
    int dropped_shrinking = 1;
    if (reader_) {
      if (flow_->to_srgb()) reader_->convert_colors(flow_->to_srgb());
      // A picture that is too large to keep on the GPU is processed as it would be without a GPU
      // codec, in strips.
      stays_on_gpu_ = gpu_codec_ != nullptr && reader_->header.size_bytes() <= most_bytes_on_gpu;
      if (!stays_on_gpu_) {
        const Shortcuts shortcuts = take_shortcuts(*reader_, pipeline_, options_);
        pipeline_ = shortcuts.rest;
        dropped_shrinking = shortcuts.dropped_shrinking;
      }
      const Size size = upright_size(reader_->header);
      input = {size.width, size.height, loaded_format(reader_->header)};
    }
    add_time(planning_ms_, [&] { sizing_ = bind_for_sizing(pipeline_, input, flow_->options()); });
    const Size size = sizing_.result().whole;
    result_.width = size.width;
    result_.height = size.height;
    result_.format = result_type().format;

    Placement placement =
        Placement::of_resize({dropped_shrinking, dropped_shrinking}, {1, 1}, Rect::of({1, 1}));
    placement.then(pipeline_.needs_input() ? sizing_.values->placement : Placement::unknown());
    Metadata metadata = flow_->follow(given, result_type().outcome, placement,
                                      reader_ && reader_->source->size == size);
    return pipeline_.needs_input()
               ? metadata
               : Metadata{.has_8_bit_levels = metadata.has_8_bit_levels, .origin = metadata.origin};
  }

  [[nodiscard]] const ImageType& result_type() const { return sizing_.plan->result_type(); }

  // Returns the whole result, or nothing if it has gone to the saver in strips. Without a saver it
  // is always whole.
  std::optional<View> make_result(const FileJobShape& shape, const Saver* saver) {
    std::optional<View> result;
    add_time(working_ms_, [&] {
      if (obstacle_to_strips(shape).empty()) {
        result = make_in_strips(obstacle_to_writing_strips(shape).empty() ? saver : nullptr);
      } else {
        result = naming_no_file([&] { return make_whole(); });
      }
    });
    if (result && result->format == result_.format) result->format = saved_format(*saving_->codec);
    return result;
  }

  // Allocates the binding's result, in memory that lasts as long as the job.
  void hold_result(Binding& binding) {
    whole_ = Image(result_.width, result_.height, binding.plan->result_type().format,
                   pixfuse::cpu(), result_type().layout);
    binding.place(binding.plan->result(), whole_.view());
  }

  void start_timing() const {
    if (Timing* const timing = flow_->options().timing)
      *timing = {.device = "", .compile_ms = planning_ms_};
  }

  View make_whole() {
    if (stays_on_gpu_) {
      try {
        return make_on_gpu();
      } catch (const Error& error) {
        if (error.code() != ErrorCode::out_of_memory) throw;
      }
      on_gpu_.reset();
      // The GPU is out of memory, so the CPU decodes the file. It is opened again, since the reader
      // may have given its rows already.
      decoding([&] { open_input(); });
      if (flow_->to_srgb()) reader_->convert_colors(flow_->to_srgb());
    }
    Binding binding = sizing_;
    Image input;
    if (pipeline_.needs_input()) {
      const Rect needed = binding.values->held(input_picture);
      decoding([&] { input = read_image(*reader_, needed); });
      binding.place(input_picture, input.view(), needed.columns.begin, needed.rows.begin);
    } else if (reader_) {
      // The pixels aren't used, but a replaced file must be known to be sound.
      decoding([&] { read_image(*reader_); });
    }
    hold_result(binding);
    start_timing();
    execute(binding, flow_->options());
    return whole_.view();
  }

  View make_on_gpu() {
    GpuPictures& pictures = on_gpu_.emplace(*gpu_codec_);
    View input;
    decoding([&] { input = pictures.read(*reader_); });
    const View result =
        pictures.make(result_.width, result_.height, result_.format, result_type().layout);
    pipeline_.run(input, result, pictures.options_from(flow_->options()));
    GpuPictures::wait();
    return result;
  }

  // Returns the format that the saver is told the result has. The result of a `premultiply` step is
  // called straight if the file has alpha, so that it is written unchanged.
  [[nodiscard]] Format saved_format(const Codec& codec) const {
    Format format = result_.format;
    if (result_type().stays_premultiplied && has_alpha(stored_format(codec, format)))
      format.alpha = Alpha::straight;
    return format;
  }

  // Binds the pipeline for strips. It reads rows in the input file's own channel order, and writes
  // them in the format `output`.
  [[nodiscard]] Binding bind_strips(Format output) const {
    View input;
    if (reader_) {
      const Header& header = reader_->header;
      const bool is_straight = header.format.alpha != Alpha::premultiplied;
      input = {header.width, header.height,
               is_straight ? header.row_format() : loaded_format(header)};
    }
    return bind_for_sizing(pipeline_, input, flow_->options(), output);
  }

  std::optional<View> make_in_strips(const Saver* saver) {
    const RunOptions& running = flow_->options();
    check_device(running.device);
    Binding binding = bind_strips(saver != nullptr ? saver->best_format() : result_.format);
    const StripLayout layout =
        lay_out_strips(binding, saver != nullptr ? saver->strip_rows() : 0, running.threads);
    if (layout.holds_result) naming_no_file([&] { hold_result(binding); });
    start_timing();
    const StripTimes times =
        stream_strips({reader_.get(), input_path_}, binding, layout, running, saver);
    result_.decode_ms += times.decode_ms;
    result_.encode_ms += times.encode_ms;
    if (reader_) decoding([&] { reader_->finish(); });
    return layout.holds_result ? std::optional(whole_.view()) : std::nullopt;
  }

  Pipeline pipeline_;
  const fs::path& input_path_;
  const fs::path& output_path_;
  const RunFileOptions& options_;
  LoadOptions loading_;
  GpuCodec* gpu_codec_;
  bool stays_on_gpu_ = false;
  Binding sizing_;  // The pipeline, bound to the input's size but to no pixels.
  double planning_ms_ = 0;
  double working_ms_ = 0;  // The time taken to make the result, with any encoding of strips.
  std::optional<Input> input_;
  std::unique_ptr<Reader> reader_;
  std::optional<ColorFlow> flow_;
  std::optional<SavePlan> saving_;
  RunFileResult result_;
  // One of these holds the result, unless it goes through in strips.
  Image whole_;
  std::optional<GpuPictures> on_gpu_;
};

}  // namespace

RunFileResult run_file(const Pipeline& pipeline, const fs::path& input, const fs::path& output,
                       const RunFileOptions& options, GpuCodec* gpu_codec) {
  check_threads(options.run.threads);
  Graph::of(pipeline).require_picture();
  return reporting_allocation_failure(
      [&] { return FileJob(pipeline, input, output, options, gpu_codec).write(); });
}

}  // namespace detail::io

RunFileResult run_file(const Pipeline& pipeline, const std::filesystem::path& input,
                       const std::filesystem::path& output, const RunFileOptions& options) {
  return detail::io::run_file(pipeline, input, output, options, nullptr);
}

}  // namespace pixfuse
