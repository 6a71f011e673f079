#pragma once

// Turns a data set of picture files into batches of tensors. docs/training.md is the manual.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <pixfuse/dataset.hpp>
#include <pixfuse/export.hpp>
#include <pixfuse/pipeline.hpp>
#include <pixfuse/targets.hpp>

namespace pixfuse {

namespace detail {
class LoaderState;
}

struct LoaderOptions {
  std::size_t batch_size = 1;
  bool shuffle = false;
  bool drop_last = false;  ///< Whether an epoch leaves out a last batch that isn't full.
  /// The order, and all that random steps draw, depend only on the seed and the epoch.
  std::uint64_t seed = 0;
  /// Each of `world_size` processes takes its own share of each epoch. The shares are equally long,
  /// so a few items are repeated, or with `drop_last` left out.
  std::size_t rank = 0;
  std::size_t world_size = 1;

  Device device = cpu();  ///< Where files are decoded, the pipeline runs, and the batches lie.
  int threads = 0;        ///< The most CPU threads to use; 0 means one for each core.
  /// How many batches may be ready or being made. 0 means 3, or more if it takes more small batches
  /// to occupy the CPU's threads.
  int prefetch = 0;
  /// The memory for the files and pictures that are being worked on. A picture that needs more is
  /// worked on alone. The batches themselves come on top.
  std::uint64_t memory_bytes = std::uint64_t{768} << 20;

  bool skip_bad = true;  ///< If false, `next` throws the error of an item that is bad.
  /// Whether each picture is made `rgb8` before the pipeline, as by Pillow's convert("RGB").
  bool to_rgb = true;
  bool orient = true;  ///< Whether pictures and masks are turned upright.
  std::uint64_t max_pixels = std::uint64_t{1} << 28;  ///< A picture with more is bad.
  std::map<std::string, double> numbers = {};         ///< The pipeline's `$names`.

  /// MixUp's and CutMix's alpha, or 0 for none. With both, each item draws one of them.
  double mixup = 0;
  double cutmix = 0;
  double mask_fill = 0;      ///< A mask's value where the picture gets a constant border.
  bool with_valid = false;   ///< Whether batches have `valid`.
  bool with_matrix = false;  ///< Whether items have a `matrix`, even if they have no targets.
};

/// Pictures of one shape that lie one after another, without padding.
struct PIXFUSE_API Tensor {
  /// The memory goes back to the loader when the last copy of this pointer is gone.
  std::shared_ptr<void> data = {};
  std::size_t count = 0;
  Shape shape = {};
  Device device = cpu();

  [[nodiscard]] std::size_t picture_bytes() const;
  [[nodiscard]] View view(std::size_t index) const;
};

struct LoadedItem {
  std::size_t index = 0;  ///< The item's index in the data set.
  std::size_t place = 0;  ///< Its place among the `Records` that the batch was made of.
  std::int64_t label = -1;
  /// With MixUp or CutMix, the item that is mixed in, and its share of the result.
  std::size_t other_place = 0;
  std::int64_t other_label = -1;
  double other_share = 0;

  std::vector<Box> boxes = {};  ///< The boxes that the result shows, clipped to it.
  std::vector<bool> kept = {};  ///< Whether each of the record's boxes is among `boxes`.
  std::vector<Point> keypoints = {};
  std::vector<bool> visible = {};  ///< Whether the result shows each keypoint.
  /// From the upright picture to the result, if the item has targets or `with_matrix` is set.
  std::optional<std::array<double, 9>> matrix = {};
};

struct LoadedBatch {
  Tensor pictures = {};
  Tensor masks = {};  ///< `gray32i`, if the records have masks.
  Tensor valid = {};  ///< As `Geometry::valid_pixels` makes them, with `with_valid`.
  std::vector<LoadedItem> items = {};
  std::shared_ptr<void> owner = {};  ///< The owner of the `Records`.
};

struct SkippedItem {
  std::size_t index = 0;
  std::string name;
  std::string reason;
};

/// Reads, decodes and transforms a data set ahead of its consumer, on threads of its own. One
/// thread at a time may call it. It doesn't work in a child that is forked after `start`.
class PIXFUSE_API Loader {
 public:
  /// The pipeline must give every picture the same size and format.
  Loader(Dataset dataset, const Pipeline& pipeline, const LoaderOptions& options);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  /// The number of batches in an epoch. Without other ranks, a batch whose items are all bad is
  /// left out.
  [[nodiscard]] std::size_t size() const;

  /// Starts an epoch, from a `position` that an earlier loader had reached in it.
  void start(std::uint64_t epoch, std::size_t position = 0);
  /// Ends the threads' work, and frees what they had prepared.
  void stop();
  /// How many of this rank's items an epoch has, and how many its batches have used up so far.
  [[nodiscard]] std::size_t length() const;
  [[nodiscard]] std::size_t position() const;

  /// Returns whether `next` would return at once, after waiting up to `timeout` for that.
  bool wait_for(std::chrono::milliseconds timeout);
  /// Returns the next batch, which lacks its bad items, or nothing at the epoch's end. Throws once
  /// most items have turned out bad, and after any error the epoch is stopped.
  ///
  /// The batch is complete, so any stream may read it. `stream` is the cudaStream_t that will:
  /// the memory isn't used again until the work that is queued there at its release has finished.
  std::optional<LoadedBatch> next(void* stream = nullptr);

  /// The bad items of all the batches so far, each once, in the order of their indices.
  [[nodiscard]] std::vector<SkippedItem> skipped() const;

 private:
  std::unique_ptr<detail::LoaderState> state_;
};

/// Makes one batch of these records, as a loader would, and throws if any is bad. Their indices
/// count from `first_index`. The options that concern a whole epoch have no effect, and
/// `stream` is as in `Loader::next`.
PIXFUSE_API LoadedBatch load_batch(const std::vector<Record>& records, const Pipeline& pipeline,
                                   const LoaderOptions& options, std::uint64_t epoch = 0,
                                   std::size_t first_index = 0, void* stream = nullptr);

}  // namespace pixfuse
