#include "codec/jpeg/gpu/encode_group.hpp"

#include <algorithm>
#include <numeric>

#include "backend/cuda/runtime/phases.hpp"
#include "base/thread_pool.hpp"
#include "codec/jpeg/zigzag.hpp"

namespace pixfuse::detail::io::jpeg {

namespace {

using kernels::jpeg::EncodedPicture;
using kernels::jpeg::run_blocks;
using kernels::jpeg::SymbolWords;

// A baseline scan without restart markers, of a sampling that the kernels know.
bool can_encode(const PlainScan& scan) {
  // This bounds the device memory, at about 400 bytes for each block.
  constexpr std::int64_t most_pixels = 1 << 28;
  const auto parts = std::span(scan.components).first(scan.component_count);
  const auto is_baseline = [](const JpegCoding::Component& part) {
    return std::ranges::max(part.steps) <= 255;
  };
  const auto has_one_block = [](const JpegCoding::Component& part) {
    return part.across == 1 && part.down == 1;
  };
  return scan.restart_interval == 0 && parts[0].across != 3 && parts[0].down <= 2 &&
         std::int64_t{scan.size.width} * scan.size.height <= most_pixels &&
         std::ranges::all_of(parts, is_baseline) &&
         std::ranges::all_of(parts.subspan(1), has_one_block);
}

EncodedPicture describe_scan(const PlainScan& scan, const View& pixels) {
  EncodedPicture picture{};
  picture.pixels = static_cast<const math::u8*>(pixels.planes[0].data);
  picture.row_stride = pixels.planes[0].row_stride_bytes;
  picture.width = pixels.width;
  picture.height = pixels.height;
  picture.channels = scan.component_count;
  picture.across = scan.components[0].across;
  picture.down = scan.components[0].down;
  picture.mcus_across = static_cast<int>(ceil_div(pixels.width, std::int64_t{8} * picture.across));
  picture.mcus_down = static_cast<int>(ceil_div(pixels.height, std::int64_t{8} * picture.down));
  picture.mcu_blocks = picture.across * picture.down + picture.channels - 1;
  picture.block_count = picture.mcus_across * picture.mcus_down * picture.mcu_blocks;
  picture.run_count = ceil_div(picture.block_count, run_blocks);
  for (int c = 0; c < picture.channels; ++c) {
    for (std::size_t i = 0; i < zigzag_order.size(); ++i) {
      // The transform's results are 8 times too large.
      const unsigned divisor = 8U * scan.components.at(c).steps.at(zigzag_order.at(i));
      picture.divisors[c][i] = static_cast<math::u16>(divisor);
      picture.reciprocals[c][i] = UINT32_MAX / divisor + 1;
    }
  }
  return picture;
}

std::int64_t group_tile_count(const EncodedPicture& picture) {
  return ceil_div(std::int64_t{2} * picture.across * picture.mcus_across,
                  kernels::jpeg::group_tile_width) *
         picture.mcus_down;
}

// The words of one of a picture's four tables.
template <class Words>
auto words_of_table(Words& all, int table) {
  const bool is_ac = table % 2 != 0;
  return std::span(all.words).subspan(
      table / 2 * SymbolWords::class_symbols + (is_ac ? SymbolWords::dc_symbols : 0),
      is_ac ? 256 : SymbolWords::dc_symbols);
}

class EncodeGroup {
 public:
  EncodeGroup(std::span<FileToEncode* const> files, cuda::Gpu& gpu, cuda::TransferSlot& slot,
              int threads)
      : files_(files),
        kernels_(gpu.attached<EncoderKernels>()),
        slot_(slot),
        stream_(slot.stream.get()),
        threads_(threads),
        scratch_(gpu, stream_) {
    lay_out();
  }

  void run() {
    for (std::size_t i = 0; i < files_.size(); ++i) set_codes(i);
    copy(device_, host_, upload_bytes_);
    launch(EncoderEntry::split_components, tile_count_, tile_owners_);
    launch_on_runs(EncoderEntry::quantize_blocks);
    if (std::ranges::any_of(files_,
                            [](const auto* file) { return file->sink->optimizes_tables(); }))
      optimize_tables();
    launch_on_runs(EncoderEntry::code_runs);
    launch_on_runs(EncoderEntry::measure_runs);
    download(scan_bytes_);
    deliver_scans();
    scratch_.release();
  }

 private:
  template <class T>
  using Place = Arena::Place<T>;

  // Allocates all the memory but the scans', and fills the host's copy of the records.
  void lay_out() {
    for (FileToEncode* const file : files_) {
      EncodedPicture& picture = file->picture;
      picture.first_tile = std::exchange(tile_count_, tile_count_ + group_tile_count(picture));
      picture.first_run = std::exchange(run_count_, run_count_ + picture.run_count);
    }
    Arena arena;
    const auto pictures = arena.add<EncodedPicture>(std::ssize(files_));
    tile_owners_ = arena.add<math::u32>(tile_count_);
    run_owners_ = arena.add<math::u32>(run_count_);
    scan_bytes_ = arena.add<math::u64>(std::ssize(files_));
    codes_ = arena.add<SymbolWords>(std::ssize(files_));
    upload_bytes_ = arena.size_bytes();
    counts_ = arena.add<SymbolWords>(std::ssize(files_));
    host_ = staging_.emplace(slot_.up, arena.size_bytes()).data();
    const auto runs = arena.add<kernels::jpeg::Run>(run_count_);
    const auto run_words = arena.add<math::u32>(run_count_ * kernels::jpeg::most_run_words);
    const auto coefficients = arena.add<math::s16>(run_count_ * run_blocks * 64);
    const auto samples = arena.add<math::u8>(run_count_ * run_blocks * 64);
    device_ = scratch_.allocate(arena.size_bytes());
    arguments_ = {.pictures = pictures.in(device_),
                  .owners = nullptr,
                  .counts = counts_.in(device_),
                  .codes = codes_.in(device_),
                  .coefficients = coefficients.in(device_),
                  .run_words = run_words.in(device_),
                  .runs = runs.in(device_),
                  .scan_bytes = scan_bytes_.in(device_),
                  .scans = nullptr};

    for (std::size_t i = 0; i < files_.size(); ++i) {
      EncodedPicture& picture = files_[i]->picture;
      const std::int64_t chroma_bytes = std::int64_t{64} * picture.mcus_across * picture.mcus_down;
      picture.samples[0] = samples.in(device_) + std::int64_t{picture.first_run} * run_blocks * 64;
      for (int c = 1; c < picture.channels; ++c)
        picture.samples[c] =
            picture.samples[0] + (picture.across * picture.down + c - 1) * chroma_bytes;
      pictures.in(host_)[i] = picture;
      std::fill_n(tile_owners_.in(host_) + picture.first_tile, group_tile_count(picture), i);
      std::fill_n(run_owners_.in(host_) + picture.first_run, picture.run_count, i);
      scan_bytes_.in(host_)[i] = 0;
    }
  }

  void set_codes(std::size_t index) const {
    SymbolWords& codes = codes_.in(host_)[index] = {};
    for (int table = 0; table < math::jpeg::table_count; ++table)
      assign_codes(files_[index]->tables.at(table), words_of_table(codes, table));
  }

  void optimize_tables() {
    const std::int64_t size_bytes = std::ssize(files_) * std::int64_t{sizeof(SymbolWords)};
    driver_.check(driver_.cuMemsetD8Async(counts_.in(device_), 0, size_bytes, stream_),
                  "clear memory");
    launch_on_runs(EncoderEntry::count_symbols);
    download(counts_);
    parallel_for(std::ssize(files_), threads_, [&](std::size_t i) {
      FileToEncode& file = *files_[i];
      if (!file.sink->optimizes_tables()) return;
      for (int table = 0; table < (file.picture.channels == 1 ? 2 : 4); ++table)
        file.tables.at(table) = optimal_table(words_of_table(counts_.in(host_)[i], table));
      set_codes(i);
    });
    copy(codes_.in(device_), codes_.in(host_), size_bytes);
  }

  void deliver_scans() {
    const std::span sizes(scan_bytes_.in(host_), files_.size());
    std::vector<std::uint64_t> ends(sizes.size());
    std::partial_sum(sizes.begin(), sizes.end(), ends.begin());
    const auto size_bytes = static_cast<std::int64_t>(ends.back());
    arguments_.scans = scratch_.allocate(size_bytes);
    launch_on_runs(EncoderEntry::write_scans);
    const cuda::Staging scans(slot_.down, size_bytes);
    copy(scans.data(), arguments_.scans, size_bytes);
    cuda::synchronise(stream_);
    parallel_for(std::ssize(files_), threads_, [&](std::size_t i) {
      files_[i]->item->result.attempt([&] {
        files_[i]->sink->write_scan(files_[i]->tables, {scans.data() + ends[i] - sizes[i],
                                                        static_cast<std::size_t>(sizes[i])});
        return true;
      });
    });
  }

  void launch(EncoderEntry entry, std::int64_t blocks, Place<math::u32> owners) {
    arguments_.owners = owners.in(device_);
    kernels_.launch(entry, blocks, stream_, arguments_);
  }

  void launch_on_runs(EncoderEntry entry) { launch(entry, run_count_, run_owners_); }

  // Brings an array that has an element for each file to the host.
  template <class T>
  void download(Place<T> array) const {
    copy(array.in(host_), array.in(device_), std::ssize(files_) * std::int64_t{sizeof(T)});
    cuda::synchronise(stream_);
  }

  void copy(void* to, const void* from, std::int64_t size_bytes) const {
    driver_.check(driver_.cuMemcpyAsync(to, from, size_bytes, stream_), "copy a JPEG's scan");
  }

  const cuda::Driver& driver_ = cuda::driver();
  std::span<FileToEncode* const> files_;
  const EncoderKernels& kernels_;
  cuda::TransferSlot& slot_;
  cuda::Handle stream_;
  int threads_;
  cuda::Scratch scratch_;
  std::int64_t tile_count_ = 0;
  std::int64_t run_count_ = 0;
  Place<math::u32> tile_owners_;
  Place<math::u32> run_owners_;
  Place<math::u64> scan_bytes_;
  Place<SymbolWords> codes_;
  Place<SymbolWords> counts_;
  std::int64_t upload_bytes_ = 0;
  std::optional<cuda::Staging> staging_;
  unsigned char* host_ = nullptr;  // A copy of the first arrays in `device_`.
  unsigned char* device_ = nullptr;
  kernels::jpeg::Encoding arguments_{};
};

}  // namespace

bool is_for_gpu(const Writer& writer) {
  const auto* const sink = dynamic_cast<const ScanSink*>(&writer);
  const std::optional<PlainScan> scan = sink != nullptr ? sink->plain_scan() : std::nullopt;
  return scan && can_encode(*scan);
}

std::optional<FileToEncode> FileToEncode::of(EncodeItem& item) {
  auto* const sink = dynamic_cast<ScanSink*>(item.writer);
  const std::optional<PlainScan> scan = sink != nullptr ? sink->plain_scan() : std::nullopt;
  if (!scan || !can_encode(*scan)) return std::nullopt;
  return FileToEncode{&item, sink, describe_scan(*scan, item.picture), scan->tables};
}

std::int64_t FileToEncode::work_bytes() const {
  constexpr std::int64_t block_bytes = 64 + 128 + 4 * kernels::jpeg::most_block_words;
  return std::int64_t{picture.run_count} * run_blocks * block_bytes;
}

void encode_group(std::span<FileToEncode* const> files, cuda::Gpu& gpu, cuda::TransferSlot& slot,
                  int threads) {
  EncodeGroup(files, gpu, slot, threads).run();
}

}  // namespace pixfuse::detail::io::jpeg
