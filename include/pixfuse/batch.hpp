#pragma once

// Runs one pipeline on many pictures at once. docs/batches.md is the manual.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <pixfuse/export.hpp>
#include <pixfuse/pipeline.hpp>
#include <pixfuse/view.hpp>

namespace pixfuse {

namespace detail {
class BatchState;
}

/// One picture of a batch. The input is first cropped, then flipped, and then given to the
/// pipeline.
struct BatchItem {
  struct Crop {
    std::int32_t x = 0;
    std::int32_t y = 0;
    std::int32_t width = 0;
    std::int32_t height = 0;
  };

  View input = {};
  View output = {};
  std::optional<Crop> crop = {};
  bool flip_horizontal = false;  ///< Swaps left and right.
  bool flip_vertical = false;
  /// The item's own values for `$names`. They are added to those in `RunOptions`, and override any
  /// of the same name.
  std::map<std::string, double> numbers = {};
  std::map<std::string, NamedInput> inputs = {};
  /// The index that random steps draw for. By default it is `RunOptions::index` plus the item's
  /// place in the batch.
  std::optional<std::uint64_t> index = {};
};

/// Runs the pipeline on every item, with the same result as calling `Pipeline::run` on each in
/// turn. All items are checked before a pixel is written.
///
/// If every view is in the memory of one GPU, each stage is launched once for all the items, and a
/// call that has a stream doesn't wait for them to finish. On the CPU, threads share the items.
PIXFUSE_API void run_batch(const Pipeline& pipeline, std::span<const BatchItem> items,
                           const RunOptions& options = {});

/// A batch that is planned, compiled and allocated once, and then run many times on the same memory
/// as its pixels change.
///
/// If every view is in the memory of one GPU, a run on a stream allocates nothing and waits for
/// nothing, so a CUDA graph can capture it. Keep this object for as long as the graph exists.
/// Copies of a `PreparedBatch` share their scratch memory, so their runs must not overlap.
class PIXFUSE_API PreparedBatch {
 public:
  /// Prepares the batch without reading or writing a pixel. `options.stream` and `options.timing`
  /// are ignored.
  PreparedBatch(const Pipeline& pipeline, std::span<const BatchItem> items,
                const RunOptions& options = {});
  /// Prepares a batch of one item.
  PreparedBatch(const Pipeline& pipeline, const View& input, const View& output,
                const RunOptions& options = {});
  // Declaring the copy operations suppresses the moves, so a batch that was moved from still works.
  PreparedBatch(const PreparedBatch&) = default;
  PreparedBatch& operator=(const PreparedBatch&) = default;
  ~PreparedBatch() = default;

  /// Runs the batch on the views' current pixels. `stream` works as `RunOptions::stream` does.
  void run(std::optional<void*> stream = {}) const;

 private:
  std::shared_ptr<const detail::BatchState> state_;
};

}  // namespace pixfuse
