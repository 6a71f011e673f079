#include "codec/jpeg/gpu/codec.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <vector>

#include "backend/cuda/runtime/memory.hpp"
#include "backend/cuda/runtime/phases.hpp"
#include "base/thread_pool.hpp"
#include "codec/jpeg/gpu/decode_group.hpp"
#include "codec/jpeg/gpu/encode_group.hpp"

namespace pixfuse::detail::io::jpeg {

namespace {

// A batch is decoded in groups, so that the host reads one while an earlier one goes up, and a
// third is in the kernels. A smaller group would leave much of a large GPU idle.
constexpr std::int64_t least_group_scan_bytes = 3 << 20;
constexpr std::int64_t most_group_scan_bytes = 15 << 19;
constexpr std::size_t slot_count = std::tuple_size_v<cuda::TransferSlotPool::Slots>;
// The device memory of a group, unless one file needs more.
constexpr std::int64_t most_decoding_bytes = 64 << 20;
constexpr std::int64_t most_encoding_bytes = 192 << 20;

// The items of a batch that the GPU will try.
template <class File>
class GpuFiles {
 public:
  template <class Item>
  GpuFiles(std::span<Item> items, int threads) : files_(items.size()) {
    constexpr std::size_t grain = 16;
    parallel_ranges(items.size(), grain, threads, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        if (const std::optional<File> file = File::of(items[i]))
          files_[i] = std::make_unique<File>(*file);
      }
    });
    list.reserve(files_.size());
    for (const std::unique_ptr<File>& file : files_) {
      if (file) list.push_back(file.get());
    }
  }

  std::vector<File*> list;

 private:
  std::vector<std::unique_ptr<File>> files_;
};

// Removes and returns the first files, as many as `fits` accepts and at least one. `fits` is called
// on each in turn.
template <class File, class Fits>
std::span<File* const> take_group(std::span<File* const>& files, Fits fits) {
  std::size_t count = 0;
  while (count < files.size() && fits(*files[count])) ++count;
  count = std::max<std::size_t>(count, 1);
  return std::exchange(files, files.subspan(count)).first(count);
}

std::vector<std::span<FileToDecode* const>> groups_of(std::span<FileToDecode* const> files) {
  std::int64_t all_bytes = 0;
  for (const FileToDecode* const file : files) all_bytes += file->rest_bytes;
  // Each slot gets one group if that isn't too large, with some room for uneven files.
  const std::int64_t group_bytes = std::clamp(all_bytes / std::int64_t{slot_count} * 17 / 16,
                                              least_group_scan_bytes, most_group_scan_bytes);
  std::vector<std::span<FileToDecode* const>> groups;
  while (!files.empty()) {
    groups.push_back(
        take_group(files, [&, scan_bytes = std::int64_t{0},
                           work_bytes = std::int64_t{0}](const FileToDecode& file) mutable {
          return (scan_bytes += file.rest_bytes) <= group_bytes &&
                 (work_bytes += file.work_bytes()) <= most_decoding_bytes;
        }));
  }
  return groups;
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

void announce_done(std::span<FileToDecode* const> files, int threads) {
  const auto listens = [](const FileToDecode* file) { return file->item->on_done != nullptr; };
  if (std::ranges::none_of(files, listens)) return;
  parallel_for(std::ssize(files), threads, [&](std::size_t i) {
    const DecodeItem& item = *files[i]->item;
    if (item.on_done && item.result.state == ItemResult::State::done) item.on_done();
  });
}

class JpegCodec : public GpuCodec {
 public:
  explicit JpegCodec(cuda::Gpu& gpu) : gpu_(gpu) {}

  [[nodiscard]] cuda::Gpu& gpu() const override { return gpu_; }
  [[nodiscard]] bool may_decode(const Reader& reader) const override { return is_for_gpu(reader); }
  [[nodiscard]] bool may_encode(const Writer& writer) const override { return is_for_gpu(writer); }

  void decode(std::span<DecodeItem> items, cuda::Handle stream, int threads) override {
    GpuFiles<FileToDecode> files(items, threads);
    if (files.list.empty()) return;
    cuda::ContextScope scope(gpu_.context());
    gpu_.attached<DecoderKernels>().load();
    // The groups have streams of their own, which don't follow the caller's.
    cuda::synchronise(stream);
    // Files with more blocks in an MCU take more rounds to settle, so they start first.
    std::ranges::stable_sort(files.list, std::greater(), [](const FileToDecode* file) {
      return file->picture.scan.mcu_blocks;
    });
    decode_in_groups(files.list, threads);
    scope.leave();
  }

  void encode(std::span<EncodeItem> items, cuda::Handle stream, int threads) override {
    const GpuFiles<FileToEncode> files(items, threads);
    if (files.list.empty()) return;
    cuda::ContextScope scope(gpu_.context());
    gpu_.attached<EncoderKernels>().load();
    cuda::synchronise(stream);
    cuda::TransferSlotPool::Lease lease(gpu_.slots());
    for (std::span<FileToEncode* const> rest = files.list; !rest.empty();) {
      const std::span group =
          take_group(rest, [work_bytes = std::int64_t{0}](const FileToEncode& file) mutable {
            return (work_bytes += file.work_bytes()) <= most_encoding_bytes;
          });
      finds_room([&] { encode_group(group, gpu_, lease.slot(0), threads); });
    }
    scope.leave();
  }

 private:
  // A driving thread takes groups in turn, and has other threads help it read their files.
  void decode_in_groups(std::span<FileToDecode* const> files, int threads) const {
    const std::vector<std::span<FileToDecode* const>> groups = groups_of(files);
    // A group that all threads read can go up soonest. If the call may use the whole pool, every
    // driver asks for all of it: the pool helps the oldest loop first, and goes on to the next
    // group while that one is launched. Otherwise the drivers divide the threads, and several drive
    // only if the groups have too few files to occupy them.
    const bool has_whole_pool = threads >= core_count();
    const std::size_t drivers = std::bit_floor(
        std::clamp<std::size_t>(has_whole_pool ? threads : threads * groups.size() / files.size(),
                                1, std::min(slot_count, groups.size())));
    const int threads_each = has_whole_pool ? threads : threads / static_cast<int>(drivers);
    cuda::TransferSlotPool::Lease lease(gpu_.slots());
    const auto drive = [&](std::size_t driver) {
      cuda::ContextScope scope(gpu_.context());
      const cuda::BesideCaptures relaxed;
      std::array<std::optional<DecodeGroup>, slot_count> working;
      for (std::size_t i = driver; i < groups.size() + slot_count; i += drivers) {
        std::optional<DecodeGroup>& group = working.at(i % slot_count);
        if (group) {
          group->finish();
          group.reset();
          announce_done(groups[i - slot_count], threads_each);
        }
        if (i >= groups.size()) continue;
        const auto read = [&] {
          group.emplace(groups[i], gpu_, lease.slot(i % slot_count), threads_each);
        };
        if (finds_room(read)) group->start();
      }
      scope.leave();
    };
    parallel_for(static_cast<std::int64_t>(drivers), static_cast<int>(drivers), drive);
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
