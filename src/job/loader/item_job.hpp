#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include <pixfuse/loader.hpp>

#include "base/buffer.hpp"
#include "codec/reader.hpp"
#include "ir/binding.hpp"

namespace pixfuse::detail::io {

/// Memory for the bytes of one batch's files. One block serves batch after batch, since the
/// allocator would give so many small ones back to the system, to be faulted in again.
class FileArena {
 public:
  explicit FileArena(std::size_t size_bytes) : memory_(size_bytes), size_bytes_(size_bytes) {}

  /// Returns null if there isn't room. Any thread may call it.
  std::uint8_t* take(std::uint64_t size_bytes);
  void clear() { used_bytes_ = 0; }

 private:
  Buffer memory_;
  std::size_t size_bytes_;
  std::atomic<std::uint64_t> used_bytes_ = 0;
};

/// What all the items of an epoch share.
struct ItemSettings {
  const Pipeline& pipeline;
  const LoaderOptions& options;
  std::uint64_t epoch;
};

/// Takes one record from its file to its place in a batch. An error that is the item's fault, such
/// as a damaged file, is kept in `failure`, and `attempt` then does no more work. Any other error
/// is thrown.
class ItemJob {
 public:
  ItemJob(const ItemSettings& settings, const Record& record, std::size_t index)
      : settings_(settings), record_(record), index_(index) {}

  template <class Work>
  void attempt(const Work& work) {
    try {
      if (!failure) reporting_allocation_failure(work);
    } catch (const Error& error) {
      if (!is_items_own(error)) throw;
      failure = error;
      close();
    }
  }

  /// Reads the file and its header, and plans the item's run.
  void open(FileArena& arena);
  /// Decodes the part of the picture that the run needs, in the format that the pipeline takes.
  [[nodiscard]] ScratchImage decode_on_cpu(int threads) const;
  /// Checks what follows the pixels, and frees the file.
  void finish_reading();
  /// Moves the record's targets, and writes its mask and its valid pixels into any view given.
  void follow(const View* mask, const View* valid);

  [[nodiscard]] const Record& record() const { return record_; }
  /// Whether the record has a mask, boxes or keypoints.
  [[nodiscard]] bool has_targets() const;
  /// Whether the record's targets, or the options, call for the `Geometry` of the item's run.
  [[nodiscard]] bool needs_geometry() const;
  [[nodiscard]] Reader& reader() const { return *file_->reader; }
  [[nodiscard]] std::string name() const;
  /// The part of the upright picture that the run needs.
  [[nodiscard]] Rect needed() const { return binding.values->held(input_picture); }
  [[nodiscard]] Format input_format() const { return binding.plan->pictures[input_picture].format; }
  /// Gives the binding the pixels of `needed`, and the view of its result.
  void place(const View& input, const View& result);
  [[nodiscard]] Shape result_shape() const;
  /// About how much memory the item takes while it is worked on.
  [[nodiscard]] std::uint64_t work_bytes() const;

  std::optional<Error> failure;
  Binding binding;  ///< It has a plan once the file is open.
  LoadedItem result;

 private:
  struct File {
    File(const EncodedPicture& picture, LoadOptions own, FileArena* arena);

    LoadOptions options;
    Buffer bytes;
    std::optional<Input> input;
    std::unique_ptr<Reader> reader;
  };

  static bool is_items_own(const Error& error);
  void close() { file_.reset(); }
  [[nodiscard]] LoadOptions load_options() const;
  void follow_mask(const Geometry& geometry, const View& mask) const;

  const ItemSettings& settings_;
  const Record& record_;
  std::size_t index_;
  std::unique_ptr<File> file_;
};

}  // namespace pixfuse::detail::io
