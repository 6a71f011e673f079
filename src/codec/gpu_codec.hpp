#pragma once

// Coding pictures on a GPU. A GPU codec does only the heavy part, which is the compressed pixels.
// The format's reader or writer still deals with the header, the metadata and the file's end, and
// it takes over any picture that the GPU codec declines.

#include <exception>
#include <functional>
#include <span>

#include "backend/cuda/runtime/gpu.hpp"
#include "codec/reader.hpp"
#include "codec/writer.hpp"

namespace pixfuse::detail::io {

/// How one item of a batch has ended. It doesn't depend on the other items.
struct ItemResult {
  enum class State {
    declined,  ///< The reader or writer is as it was, so the CPU can code the picture.
    done,      ///< All that is left is to call the reader's or writer's `finish`.
    failed,    ///< The reader or writer can't be used any more.
  };

  State state = State::declined;
  std::exception_ptr failure = nullptr;

  /// Sets the result from `work`, which returns whether it has done the item, or throws.
  template <class Work>
  void attempt(const Work& work) {
    try {
      state = work() ? State::done : State::declined;
    } catch (const Error&) {
      state = State::failed;
      failure = std::current_exception();
    }
  }

  /// Returns true for an item that is done and false for a declined one, and throws a failure.
  [[nodiscard]] bool is_done_or_throw() const {
    if (state == State::failed) std::rethrow_exception(failure);
    return state == State::done;
  }
};

struct DecodeItem {
  Reader* reader;  ///< It must have given no rows yet.
  /// The rectangle to decode, of the picture as the file stores it.
  Rect region;
  /// Interleaved pixels on the GPU, of the region's size and the header's format. They get what
  /// `Reader::read` would give. The strides may be anything, so the view can turn them upright.
  /// For a gray8 picture the target may also be rgb8, and then gets the gray in each channel.
  View target;
  /// If it is set, it is called on some thread as soon as the item is done, while the GPU may still
  /// be decoding others. It may destroy the reader.
  std::function<void()> on_done = {};
  ItemResult result = {};
};

struct EncodeItem {
  Writer* writer;  ///< It must have been given no rows yet.
  View picture;    ///< Dense, interleaved rows on the GPU, in the destination's format.
  ItemResult result = {};
};

/// One file format's coder on one GPU. Any number of threads may share it.
class GpuCodec {
 public:
  GpuCodec() = default;
  GpuCodec(const GpuCodec&) = delete;
  GpuCodec& operator=(const GpuCodec&) = delete;
  virtual ~GpuCodec() = default;

  [[nodiscard]] virtual cuda::Gpu& gpu() const = 0;

  /// These return false if an item with this reader or writer is certain to be declined, so that
  /// the caller needn't make room for its pixels on the GPU. They are cheap.
  [[nodiscard]] virtual bool may_decode(const Reader& /*reader*/) const { return false; }
  [[nodiscard]] virtual bool may_encode(const Writer& writer) const = 0;

  /// These code a batch after the earlier work of `stream`, with up to so many host threads. When
  /// they return, each item has its result. They throw only for a failure of the whole batch, such
  /// as the GPU's.
  virtual void decode(std::span<DecodeItem> /*items*/, cuda::Handle /*stream*/, int /*threads*/) {}
  virtual void encode(std::span<EncodeItem> items, cuda::Handle stream, int threads) = 0;
};

}  // namespace pixfuse::detail::io
