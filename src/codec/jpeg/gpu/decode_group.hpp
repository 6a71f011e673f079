#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backend/cuda/runtime/memory.hpp"
#include "backend/cuda/runtime/staging.hpp"
#include "codec/gpu_codec.hpp"
#include "codec/jpeg/gpu/arena.hpp"
#include "codec/jpeg/gpu/decode_kernel_records.hpp"
#include "codec/jpeg/gpu/kernels.hpp"
#include "codec/jpeg/scan_access.hpp"

namespace pixfuse::detail::io::jpeg {

/// A file that the GPU will try to decode.
struct FileToDecode {
  /// Nothing if the file isn't one for the GPU.
  static std::optional<FileToDecode> of(DecodeItem& item);

  /// About how much device memory the file needs, besides its scan and its pixels.
  [[nodiscard]] std::int64_t work_bytes() const;

  DecodeItem* item;
  ScanSource* source;
  kernels::jpeg::DecodedPicture picture;
  std::int64_t rest_bytes;  ///< The bytes from the scan's start to the file's end.
};

/// Whether the GPU may be able to decode the reader's file.
bool is_for_gpu(const Reader& reader);

/// Files that go to the GPU in one copy, and through each kernel in one launch.
class DecodeGroup {
 public:
  /// Reads the scans into the slot's pinned memory. The files must outlive the
  /// group, and the GPU's context be current while it lives.
  DecodeGroup(std::span<FileToDecode* const> files, cuda::Gpu& gpu, cuda::TransferSlot& slot,
              int threads);
  DecodeGroup(const DecodeGroup&) = delete;
  DecodeGroup& operator=(const DecodeGroup&) = delete;
  /// Waits for the stream, if a failure has left it working.
  ~DecodeGroup();

  /// Queues the upload and the kernels on the slot's stream.
  void start();
  /// Waits for the GPU, and sets each item's result.
  void finish();

 private:
  template <class T>
  using Place = Arena::Place<T>;
  using Verdict = kernels::jpeg::Verdict;

  /// Where one file's arrays lie.
  struct Parts {
    Place<std::uint8_t> scan;
    Place<math::u32> interval_ends;
    Place<math::u16> lookups;
    Place<kernels::jpeg::Piece> pieces;
    Place<kernels::jpeg::BlockStart> starts;
    std::array<Place<math::u8>, 3> samples;
    std::size_t stored_bytes = 0;  ///< The scan's size in its file, or 0 if it is malformed.
  };
  /// The list of the owners of a launch's blocks.
  struct Owners {
    Place<math::u32> list;
    math::u32 count = 0;
  };

  void lay_out();
  void read_scan(std::size_t index);
  void describe(std::size_t index) const;
  void launch(DecoderEntry entry, const Owners& owners) const;
  void launch_for_each_picture(DecoderEntry entry, int blocks_each = 1, int layers = 1) const;
  /// Queues the kernels that follow the finding of states, and the download of the verdicts.
  void launch_from_states() const;
  void settle_on_host(std::span<const std::size_t> indices);
  void copy(void* to, const void* from, std::int64_t size_bytes) const;

  std::span<FileToDecode* const> files_;
  const DecoderKernels& kernels_;
  cuda::Handle stream_;
  int threads_;
  cuda::Scratch scratch_;
  std::vector<Parts> parts_;
  Place<kernels::jpeg::DecodedPicture> pictures_;
  Place<Verdict> verdicts_;
  Owners chunks_;
  Owners tiles_;
  Owners color_tiles_;
  std::int64_t upload_bytes_ = 0;  // The arrays that the host fills come first.
  std::int64_t device_bytes_ = 0;
  std::optional<cuda::Staging> upload_;
  std::optional<cuda::Staging> download_;
  unsigned char* device_ = nullptr;
  bool is_working_ = false;
};

}  // namespace pixfuse::detail::io::jpeg
