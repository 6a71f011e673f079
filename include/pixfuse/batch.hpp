#pragma once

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

/// One picture of a batch. The pipeline gets the input cropped, and then mirrored.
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
  /// These add to those of the run's options, and take the place of any of the same name.
  std::map<std::string, double> numbers = {};
  std::map<std::string, NamedInput> inputs = {};
};

/// Gives the bytes that `Pipeline::run` would for each item in turn, and checks all of them first.
/// If every view is one GPU's memory, each stage of all the items is one launch, and with a stream
/// the call doesn't wait for them. The CPU shares the items among its threads.
PIXFUSE_API void run_batch(const Pipeline& pipeline, std::span<const BatchItem> items,
                           const RunOptions& options = {});

/// The same work, prepared once for memory whose pixels change. If every view is one GPU's memory,
/// a run on a stream allocates nothing and waits for nothing, so a CUDA graph can capture it. Keep
/// the object for as long as such a graph. Copies share their scratch memory.
class PIXFUSE_API PreparedBatch {
 public:
  /// Touches no pixel. The options' `stream` and `timing` are ignored.
  PreparedBatch(const Pipeline& pipeline, std::span<const BatchItem> items,
                const RunOptions& options = {});
  /// A batch of one.
  PreparedBatch(const Pipeline& pipeline, const View& input, const View& output,
                const RunOptions& options = {});
  // Declaring the copies leaves out the moves, so that no batch is ever left hollow.
  PreparedBatch(const PreparedBatch&) = default;
  PreparedBatch& operator=(const PreparedBatch&) = default;
  ~PreparedBatch() = default;

  /// `stream` is as in `RunOptions`.
  void run(std::optional<void*> stream = {}) const;

 private:
  std::shared_ptr<const detail::BatchState> state_;
};

}  // namespace pixfuse
