#include "codec/jpeg/gpu/codec.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "backend/cuda/runtime/phases.hpp"
#include "base/thread_pool.hpp"
#include "codec/jpeg/gpu/decode_group.hpp"
#include "codec/jpeg/gpu/encode_group.hpp"

namespace pixfuse::detail::io::jpeg {

namespace {

// A batch is decoded in groups, so that the host reads one while an earlier one goes up, and a
// third is in the kernels. A smaller group would leave much of a large GPU idle.
constexpr std::int64_t least_group_scan_bytes = 3 << 20;
constexpr std::int64_t most_group_scan_bytes = 7 << 20;
// The device memory of a group, unless one file needs more.
constexpr std::int64_t most_decoding_bytes = 64 << 20;
constexpr std::int64_t most_encoding_bytes = 192 << 20;

template <class File, class Item>
std::vector<File> files_for_gpu(std::span<Item> items) {
  std::vector<File> files;
  files.reserve(items.size());
  for (Item& item : items) {
    if (const std::optional<File> file = File::of(item)) files.push_back(*file);
  }
  return files;
}

// Removes and returns the first files, as many as `fits` accepts and at least one. `fits` is called
// on each in turn.
template <class File, class Fits>
std::span<File> take_group(std::span<File>& files, Fits fits) {
  std::size_t count = 0;
  while (count < files.size() && fits(files[count])) ++count;
  count = std::max<std::size_t>(count, 1);
  return std::exchange(files, files.subspan(count)).first(count);
}

// Calls `work`, and returns false if it finds no room on the GPU.
template <class Work>
bool finds_room(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    return false;
  }
}

class JpegCodec : public GpuCodec {
 public:
  explicit JpegCodec(cuda::Gpu& gpu) : gpu_(gpu) {}

  [[nodiscard]] cuda::Gpu& gpu() const override { return gpu_; }
  [[nodiscard]] bool may_decode(const Reader& reader) const override { return is_for_gpu(reader); }
  [[nodiscard]] bool may_encode(const Writer& writer) const override { return is_for_gpu(writer); }

  void decode(std::span<DecodeItem> items, cuda::Handle stream, int threads) override {
    std::vector<FileToDecode> files = files_for_gpu<FileToDecode>(items);
    if (files.empty()) return;
    cuda::ContextScope scope(gpu_.context());
    gpu_.attached<DecoderKernels>().load();
    // The groups have streams of their own, which don't follow the caller's.
    cuda::synchronise(stream);
    decode_in_groups(files, threads);
    scope.leave();
  }

  void encode(std::span<EncodeItem> items, cuda::Handle stream, int threads) override {
    std::vector<FileToEncode> files = files_for_gpu<FileToEncode>(items);
    if (files.empty()) return;
    cuda::ContextScope scope(gpu_.context());
    gpu_.attached<EncoderKernels>().load();
    cuda::synchronise(stream);
    cuda::TransferSlotPool::Lease lease(gpu_.slots());
    for (std::span<FileToEncode> rest = files; !rest.empty();) {
      const std::span group =
          take_group(rest, [work_bytes = std::int64_t{0}](const FileToEncode& file) mutable {
            return (work_bytes += file.work_bytes()) <= most_encoding_bytes;
          });
      finds_room([&] { encode_group(group, gpu_, lease.slot(0), threads); });
    }
    scope.leave();
  }

 private:
  void decode_in_groups(std::span<FileToDecode> files, int threads) const {
    constexpr std::size_t slots = std::tuple_size_v<cuda::TransferSlotPool::Slots>;
    std::int64_t all_bytes = 0;
    for (const FileToDecode& file : files) all_bytes += file.rest_bytes;
    const std::int64_t group_bytes = std::clamp(all_bytes / std::int64_t{slots} * 17 / 16,
                                                least_group_scan_bytes, most_group_scan_bytes);
    cuda::TransferSlotPool::Lease lease(gpu_.slots());
    std::array<std::optional<DecodeGroup>, slots> groups;
    std::size_t next = 0;
    const auto free_slot = [&] {
      const std::size_t slot = next++ % slots;
      if (groups.at(slot)) groups.at(slot)->finish();
      groups.at(slot).reset();
      return slot;
    };
    while (!files.empty()) {
      const std::span own =
          take_group(files, [&, scan_bytes = std::int64_t{0},
                             work_bytes = std::int64_t{0}](const FileToDecode& file) mutable {
            return (scan_bytes += file.rest_bytes) <= group_bytes &&
                   (work_bytes += file.work_bytes()) <= most_decoding_bytes;
          });
      const std::size_t slot = free_slot();
      std::optional<DecodeGroup>& group = groups.at(slot);
      if (finds_room([&] { group.emplace(own, gpu_, lease.slot(slot), threads); })) group->start();
    }
    for (std::size_t i = 0; i < slots; ++i) free_slot();
  }

  cuda::Gpu& gpu_;
};

}  // namespace

GpuCodec& codec_on(cuda::Gpu& gpu) {
  return gpu.attached<JpegCodec>();
}

void load_kernels(cuda::Gpu& gpu, int threads) {
  parallel_for(2, threads, [&](std::int64_t part) {
    cuda::ContextScope scope(gpu.context());
    if (part == 0) {
      gpu.attached<DecoderKernels>().load();
    } else {
      gpu.attached<EncoderKernels>().load();
    }
    scope.leave();
  });
}

}  // namespace pixfuse::detail::io::jpeg
