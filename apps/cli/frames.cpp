// `pixfuse run` with --raw or --raw-out. Three frames are in progress at a time: one is read, the
// one before it is computed, and the one before that is written.

#include <array>
#include <cerrno>
#include <functional>
#include <future>
#include <system_error>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "bindings.hpp"
#include "commands.hpp"
#include "errors.hpp"
#include "files.hpp"
#include "outputs.hpp"
#include "raw_format.hpp"
#include "report.hpp"
#include "system.hpp"
#include "tables.hpp"

namespace cli {
namespace {

struct Frame {
  pf::Image image;
  std::vector<std::string> warnings;  // These have already been printed.
};

// Reads the input's frames: raw frames with --raw, and otherwise the pictures that the arguments
// name.
class FrameReader {
 public:
  FrameReader(const RunArguments& arguments, const pf::Pipeline& pipeline,
              const std::optional<std::string>& output)
      : arguments_(arguments), loading_(arguments.loading) {
    // Pictures are converted to sRGB, because a raw frame can't carry a colour profile.
    loading_.srgb = true;
    if (arguments.raw) {
      shape_ = parse_raw_shape(*arguments.raw, arguments.loading.max_pixels);
      if (arguments.inputs.size() > 1)
        throw UsageError("--raw takes one input; join several with cat");
      files_.push_back({arguments.inputs.empty() ? "-" : arguments.inputs[0]});
      if (files_[0].name == "-" && is_terminal(stdin))
        throw UsageError("standard input is a terminal; pipe the frames in, or name their file");
    } else {
      Inputs inputs = find_inputs(arguments);
      if (!inputs.errors.empty()) throw std::runtime_error(inputs.errors[0].message);
      files_ = std::move(inputs.files);
    }
    const std::vector<std::string> others = other_inputs(arguments, pipeline);
    for (const InputFile& file : files_) {
      if (file.is_unreadable) refuse_unreadable(file);
      if (output) check_one_output(file.name, others, *output);
    }
    if (shape_) stream_ = open_or_throw(files_[0].name, false);
  }

  /// Reads the next frame. Returns false if there are no more.
  bool read(Frame& frame) {
    if (shape_) return read_raw(frame.image);
    if (count_ == files_.size()) return false;
    const std::string& name = files_[count_++].name;
    frame.warnings.clear();
    if (!name.empty()) frame.image = load_input(name, loading_, &frame.warnings);
    return true;
  }

  [[nodiscard]] std::string name_of_frame(std::size_t number) const {
    return shape_ ? fmt::format("frame {}", number) : files_[number].name;
  }

 private:
  bool read_raw(pf::Image& frame) {
    if (frame.width() == 0) frame = shape_->make_frame();
    const std::size_t size = std::fread(frame.data(), 1, frame.size_bytes(), stream_.get());
    const std::string name = files_[0].name == "-" ? "standard input" : files_[0].name;
    if (std::ferror(stream_.get()) != 0)
      throw std::system_error(errno, std::generic_category(), name + ": can't read it");
    if (size > 0 && size < frame.size_bytes()) {
      throw std::runtime_error(
          fmt::format("{}: it ends {} bytes into frame {}, which has {}; is it really {}?", name,
                      size, count_, frame.size_bytes(), *arguments_.raw));
    }
    ++count_;
    return size > 0;
  }

  const RunArguments& arguments_;
  pf::LoadOptions loading_;
  std::vector<InputFile> files_;
  std::optional<RawShape> shape_;
  Stream stream_{nullptr, nullptr};
  std::size_t count_ = 0;
};

class FrameJob {
 public:
  FrameJob(const RunArguments& arguments, const pf::Pipeline& pipeline)
      : arguments_(arguments),
        pipeline_(pipeline),
        output_(pipeline.measures() ? std::nullopt : std::optional(arguments.output.value_or("-"))),
        format_(arguments.raw_out ? std::optional(parse_raw_format(*arguments.raw_out, "--raw-out"))
                                  : std::nullopt),
        reader_(arguments, pipeline, output_),
        bindings_(arguments) {
    bindings_.require_all_of(pipeline);
  }

  void run() {
    const bool makes_picture = output_ && (arguments_.format || format_named_by(*output_));
    if (makes_picture && format_) {
      throw UsageError(
          fmt::format("{} is a picture's name, and --raw-out writes raw frames", *output_));
    }
    if (!reader_.read(frames_[0])) throw std::runtime_error("the input has no frame");
    if (makes_picture) return save_only_frame();

    std::future<void> writing;
    for (std::size_t number = 0;; ++number) {
      // Most mistakes show in the first frame. Reading ahead starts after it, so that the error
      // needn't wait for a second frame to arrive.
      const bool overlaps = number > 0 && arguments_.threads != 1;
      std::future<bool> reading =
          std::async(overlaps ? std::launch::async : std::launch::deferred,
                     [this, number] { return reader_.read(frames_[(number + 1) % 2]); });
      compute(number);
      if (writing.valid()) writing.get();
      if (output_)
        writing = std::async(std::launch::async, [this, number] { write(results_[number % 2]); });
      if (!reading.get()) break;
    }
    if (writing.valid()) writing.get();
  }

 private:
  void save_only_frame() {
    pf::SaveOptions saving = saving_for(arguments_, *output_);
    if (reader_.read(frames_[1])) {
      throw std::runtime_error(
          fmt::format("{} holds one picture, and the input has more frames than one of {}",
                      *output_, *arguments_.raw));
    }
    compute(0, [&](Report& report) {
      saving.on_warning = report.warnings_about(*output_);
      pf::save(results_[0], output_path(*output_), saving);
    });
  }

  // Runs the pipeline on a frame and prints its report. `finish` is called between the two.
  void compute(std::size_t number, const std::function<void(Report&)>& finish = {}) {
    Times times;
    pf::RunOptions options = bindings_.options();
    options.timing = &times.run;
    options.index = number;
    Json line{{"frame", number}};
    const auto& [frame, warnings] = frames_[number % 2];
    Report report;
    report.warnings = bindings_.warnings();
    report.warnings.insert(report.warnings.end(), warnings.begin(), warnings.end());
    try {
      if (output_) {
        const pf::Image& result = make_result(frame, results_[number % 2], options);
        line.update({{"width", result.width()},
                     {"height", result.height()},
                     {"format", to_string(result.format())}});
      } else {
        const pf::Table table{pipeline_.columns(), pipeline_.measure(frame, options)};
        if (arguments_.json) {
          add_numbers(table, line);
        } else if (table.columns.empty()) {
          report.out = fmt::format("{}\n", fmt::join(table.values, " "));
        } else {
          if (number == 0) report.out = csv_header(table.columns, "frame");
          report.out += csv_rows(table, std::to_string(number));
        }
      }
    } catch (const pf::Error& error) {
      if (number == 0) throw;
      throw pf::Error(error.code(), reader_.name_of_frame(number) + ": " + error.what());
    }
    if (finish) finish(report);
    if (arguments_.time) report.err += times.table(reader_.name_of_frame(number));
    if (arguments_.json) {
      times.add_to(line);
      (output_ && is_standard_output(*output_) ? report.err : report.out) += report.json_line(line);
    }
    report.print();
  }

  // Runs the pipeline into `result`. The first frame's result fixes the size and format of every
  // later one.
  const pf::Image& make_result(const pf::Image& frame, pf::Image& result,
                               const pf::RunOptions& options) {
    if (!shape_) {
      result = pipeline_(frame, options);
      const RawFormat own{result.format(), result.layout()};
      shape_ = {result.width(), result.height(),
                format_ ? format_->settled(result.height(), frame.format()) : own};
      if (shape_->pixels == own) return result;
      result = {};
    }
    if (result.width() == 0) result = shape_->make_frame();
    pipeline_.run(frame, result, options);
    return result;
  }

  void write(const pf::Image& result) {
    const bool is_standard = is_standard_output(*output_);
    if (!stream_) stream_ = open_or_throw(is_standard ? "-" : *output_, true);
    if (std::fwrite(result.data(), result.size_bytes(), 1, stream_.get()) != 1 ||
        std::fflush(stream_.get()) != 0) {
      throw std::system_error(errno, std::generic_category(),
                              (is_standard ? "standard output" : *output_) + ": can't write it");
    }
  }

  const RunArguments& arguments_;
  const pf::Pipeline& pipeline_;
  std::optional<std::string> output_;  // Empty if the pipeline measures.
  std::optional<RawFormat> format_;
  FrameReader reader_;
  Bindings bindings_;
  std::optional<RawShape> shape_;
  std::array<Frame, 2> frames_;
  std::array<pf::Image, 2> results_;
  Stream stream_{nullptr, nullptr};
};

}  // namespace

int run_frames(const RunArguments& arguments, const pf::Pipeline& pipeline) {
  FrameJob(arguments, pipeline).run();
  return 0;
}

}  // namespace cli
