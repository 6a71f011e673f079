#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <pixfuse/device.hpp>
#include <pixfuse/export.hpp>
#include <pixfuse/format.hpp>
#include <pixfuse/image.hpp>
#include <pixfuse/named_input.hpp>
#include <pixfuse/view.hpp>

namespace pixfuse {

namespace detail {
class Graph;
}

/// Where one run's time went.
struct Timing {
  std::string device;      ///< Such as "cpu (AVX2, 8 threads)" or "cuda:0 (NVIDIA H100)".
  double startup_ms = 0;   ///< Starting the GPU.
  double compile_ms = 0;   ///< Planning, and compiling kernels or loading them from the cache.
  double transfer_ms = 0;  ///< Copies between host and GPU.
  double compute_ms = 0;
};

struct RunOptions {
  Device device = {};
  /// A cudaStream_t of the device's primary context; a null one is CUDA's null stream. If every
  /// view is device or pinned memory, the run is queued on it and the call returns at once.
  /// Otherwise the run follows the stream's earlier work and is complete on return.
  std::optional<void*> stream = {};
  int threads = 0;                             ///< The most CPU threads to use; 0 is one a core.
  std::map<std::string, double> numbers = {};  ///< Values of `$names`, without the `$`.
  Timing* timing = nullptr;  ///< Filled in if not null. A timed run is complete on return.
  /// The pictures that `$names` stand for, without the `$`.
  std::map<std::string, NamedInput> inputs = {};
};

/// One pass over memory.
struct StageInfo {
  /// "map", "separable", "window", "resample", "warp", "flood", "reduce" or "table".
  std::string skeleton;
  std::vector<std::string> steps;  ///< The steps fused into it, as text.
  Format input;
  Format output;
  std::string method;           ///< How the device runs it, for people to read.
  std::size_t value_count = 0;  ///< The numbers that a reduction makes of its `output` pixels.
};

/// A `$name`, and what the first step that uses it takes there.
struct VariableInfo {
  enum class Kind { number, whole_number, pixel_value, picture };

  std::string name;  ///< Without the `$`.
  Kind kind = Kind::number;
  std::string step;
  std::string parameter;
  double lowest = 0;  ///< A bound may be infinite.
  double highest = 0;
};

/// What a run makes: a picture, whose `value_count` is 0, or only numbers.
struct Shape {
  std::int32_t width = 0;
  std::int32_t height = 0;
  Format format = {};
  Layout layout = Layout::interleaved;
  std::size_t value_count = 0;
};

/// How many pixels to each side of its own place a result depends on.
struct Halo {
  std::int64_t x = 0;
  std::int64_t y = 0;
};

/// Room for a measurement's numbers.
struct Values {
  double* data = nullptr;
  std::size_t capacity = 0;  ///< In numbers.
  Memory memory = Memory::host;
};

/// A chain of steps. An immutable value: cheap to copy and safe to share between threads.
class PIXFUSE_API Pipeline {
 public:
  /// No steps: the same as `copy()`.
  Pipeline();
  // Declaring the copies leaves out the moves, so that no pipeline is ever left hollow.
  Pipeline(const Pipeline&) = default;
  Pipeline& operator=(const Pipeline&) = default;
  ~Pipeline() = default;

  /// Reads text such as "gray | box_blur(5)".
  static Pipeline parse(std::string_view text);
  /// Text that parses to the same pipeline.
  [[nodiscard]] std::string text() const;
  /// Each `$name`, once, in the order of the steps.
  [[nodiscard]] std::vector<VariableInfo> variables() const;

  /// The pipeline to run on a view or a batch of pictures that have this metadata, so that the
  /// levels that `sobel` left mean what they do in an image.
  [[nodiscard]] Pipeline for_levels_of(const Metadata& input) const;

  /// The files that its steps were read from, such as a `lut`'s.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;

  /// Runs into a new image, which lies in GPU memory only if the input does.
  [[nodiscard]] Image operator()(const View& input, const RunOptions& options = {}) const;
  /// The same, and the result has the input's metadata, brought up to date. Colours are converted
  /// where the input's profile won't describe the result, and so are named images to the input's.
  [[nodiscard]] Image operator()(const Image& input, const RunOptions& options = {}) const;
  /// Runs into the caller's memory, in its format. The views may overlap in any way.
  void run(const View& input, const View& output, const RunOptions& options = {}) const;

  /// The same, with metadata and colours as `operator()` has them for an image.
  void run(const Image& input, Image& output, const RunOptions& options = {}) const;
  /// The same for views, where `metadata` is the input's. Returns the result's.
  [[nodiscard]] Metadata run_with_metadata(const View& input, const Metadata& metadata,
                                           const View& output,
                                           const RunOptions& options = {}) const;

  /// False if the first step is a source with a size, such as `canvas(800, 600)`. Every call then
  /// ignores its input, which may be an empty `View{}`.
  [[nodiscard]] bool needs_input() const;
  /// Runs such a pipeline into a new image, which lies on the GPU if the options name one.
  [[nodiscard]] Image generate(const RunOptions& options = {}) const;
  void generate_into(const View& output, const RunOptions& options = {}) const;

  /// Whether the last step is a measuring one, such as `mean`. Such a pipeline is run by `measure`.
  [[nodiscard]] bool measures() const;
  /// The numbers of each channel in turn: gray, or red, green and blue; then any alpha.
  [[nodiscard]] std::vector<double> measure(const View& input,
                                            const RunOptions& options = {}) const;
  /// The same, with named images converted to the input's colours.
  [[nodiscard]] std::vector<double> measure(const Image& input,
                                            const RunOptions& options = {}) const;
  /// The same, into the caller's memory, and returns how many there are. With a stream, and all
  /// memory a GPU's or pinned, it doesn't wait.
  // NOLINTNEXTLINE(modernize-use-nodiscard): the caller often knows the count.
  std::size_t measure_into(const View& input, const Values& values,
                           const RunOptions& options = {}) const;
  /// The same, where `metadata` is the input's, as it is for an image.
  void measure_with_metadata(const View& input, const Metadata& metadata, const Values& values,
                             const RunOptions& options = {}) const;
  /// How many numbers `measure` gives, or 0 if the result is a picture.
  [[nodiscard]] std::size_t value_count(Format input, const RunOptions& options = {}) const;

  /// Starts the GPU and compiles the kernels that a run would, and touches no pixel. A view's data
  /// may be null, for memory that is still to be allocated. Without an output, the run is that of
  /// `operator()` or `measure`.
  void prepare(const View& input, const std::optional<View>& output = {},
               const RunOptions& options = {}) const;

  /// The format of the image that `operator()` returns.
  [[nodiscard]] Format output_format(Format input, const RunOptions& options = {}) const;
  /// All that is known of the result before a run. The views' data may be null.
  [[nodiscard]] Shape output_shape(const View& input, const RunOptions& options = {}) const;
  /// The overlap with which tiles, each run as a picture, give the bytes of the whole. Throws, and
  /// names the step, if one needs more than the nearby pixels of the input.
  [[nodiscard]] Halo halo(Format input, const RunOptions& options = {}) const;
  /// The passes that a run would make. Needs no GPU, whichever device the options name.
  [[nodiscard]] std::vector<StageInfo> explain(Format input, const RunOptions& options = {}) const;

  friend PIXFUSE_API Pipeline operator|(const Pipeline& first, const Pipeline& second);

 private:
  friend class detail::Graph;
  explicit Pipeline(std::shared_ptr<const detail::Graph> graph);

  std::shared_ptr<const detail::Graph> graph_;
};

}  // namespace pixfuse
