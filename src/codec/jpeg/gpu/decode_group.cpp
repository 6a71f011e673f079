#include "codec/jpeg/gpu/decode_group.hpp"

#include <algorithm>

#include "backend/cuda/runtime/phases.hpp"
#include "base/thread_pool.hpp"
#include "codec/jpeg/gpu/decode_geometry.hpp"
#include "codec/jpeg/gpu/settle_states.hpp"
#include "codec/jpeg/gpu/unstuff.hpp"

namespace pixfuse::detail::io::jpeg {

namespace {

using kernels::jpeg::chunk_pieces;
using kernels::jpeg::DecodedPicture;
using kernels::jpeg::Piece;

constexpr std::int64_t piece_bytes = math::jpeg::piece_bits / 8;
// A bit's position must fit 31 bits.
constexpr std::uint64_t most_scan_bytes = 255 << 20;
constexpr std::int64_t lookup_words =
    std::int64_t{math::jpeg::table_count} * math::jpeg::lookup_entries;

// The room for a scan: whole pieces, and one more vector for the words that a walk reads ahead.
std::int64_t padded_size(std::int64_t scan_bytes) {
  return round_up(scan_bytes, piece_bytes) + 16;
}

// The scan's size isn't known until it is read, so some of these chunks may be empty.
std::int64_t most_chunks(const FileToDecode& file) {
  return ceil_div(file.rest_bytes, chunk_pieces * piece_bytes);
}

// Whether each of a table's codes lies in a tier of the lookup table that is fine enough for it.
bool fits_lookup(const HuffmanTable& table) {
  int first_bits = 0;
  int tier = 0;
  for (int length = 1; length <= 16; ++length) {
    if (length > math::jpeg::lookup_tier(tier).longest_code) ++tier;
    const int count = table.counts[length - 1];
    if (count > 0 && first_bits < math::jpeg::lookup_tier(tier).first_bits) return false;
    first_bits += count << (16 - length);
  }
  return true;
}

std::optional<PlainScan> scan_for_gpu(const ScanSource* source) {
  if (source == nullptr || source->rest_size_bytes() > most_scan_bytes) return std::nullopt;
  std::optional<PlainScan> scan = source->plain_scan();
  if (scan && !std::ranges::all_of(scan->tables, fits_lookup)) scan.reset();
  return scan;
}

// A guess falls into step within some dozens of blocks, so longer blocks need more rounds. A scan
// that takes many more repeats itself, and the host walks that faster.
int rounds_for(const DecodedPicture& picture) {
  const std::int64_t block_bits = 8 * piece_bytes * picture.piece_count / picture.block_count;
  return static_cast<int>(
      std::min<std::int64_t>(16 + block_bits / 4, kernels::jpeg::chunk_threads));
}

}  // namespace

bool is_for_gpu(const Reader& reader) {
  return scan_for_gpu(dynamic_cast<const ScanSource*>(&reader)).has_value();
}

std::optional<FileToDecode> FileToDecode::of(DecodeItem& item) {
  auto* const source = dynamic_cast<ScanSource*>(item.reader);
  const std::optional<PlainScan> scan = scan_for_gpu(source);
  if (!scan) return std::nullopt;
  FileToDecode file{&item, source,
                    describe_picture(*scan, source->reduction(),
                                     channel_count(item.reader->header.format), item.region),
                    static_cast<std::int64_t>(source->rest_size_bytes())};
  file.picture.spreads_gray = item.target.format == rgb8 ? 1 : 0;
  // A block takes at least two bits, so a shorter file is damaged, and isn't worth the memory.
  if (file.picture.block_count > 4 * file.rest_bytes) return std::nullopt;
  return file;
}

std::int64_t FileToDecode::work_bytes() const {
  std::int64_t size_bytes = picture.block_count * std::int64_t{sizeof(kernels::jpeg::BlockStart)};
  for (const kernels::jpeg::Component& component : picture.components)
    size_bytes += sample_bytes_of(component);
  return size_bytes;
}

DecodeGroup::DecodeGroup(std::span<FileToDecode* const> files, cuda::Gpu& gpu,
                         cuda::TransferSlot& slot, int threads)
    : files_(files),
      kernels_(gpu.attached<DecoderKernels>()),
      stream_(slot.stream.get()),
      threads_(threads),
      scratch_(gpu, stream_),
      parts_(files.size()) {
  lay_out();
  upload_.emplace(slot.up, upload_bytes_);
  download_.emplace(slot.down, std::ssize(files) * std::int64_t{sizeof(Verdict)});
  device_ = scratch_.allocate(device_bytes_);
  parallel_for(std::ssize(files), threads, [&](std::size_t index) {
    read_scan(index);
    describe(index);
  });
}

DecodeGroup::~DecodeGroup() {
  if (is_working_) cuda::driver().cuStreamSynchronize(stream_);
}

void DecodeGroup::start() {
  is_working_ = true;
  copy(device_, upload_->data(), upload_bytes_);
  launch_for_each_picture(DecoderEntry::make_lookups, math::jpeg::table_count);
  launch(DecoderEntry::guess_states, chunks_);
  // In dense noise, mending one seam often opens the next.
  constexpr int rounds_of_noise = 128;
  const bool has_noise = std::ranges::any_of(files_, [](const FileToDecode* file) {
    return file->picture.most_rounds >= rounds_of_noise;
  });
  for (int i = 0; i < (has_noise ? 3 : 1); ++i) launch(DecoderEntry::mend_seams, chunks_);
  launch_from_states();
}

void DecodeGroup::lay_out() {
  Arena arena;
  const auto claim = [](Owners& owners, std::int64_t blocks) {
    return std::exchange(owners.count, owners.count + blocks);
  };
  for (std::size_t i = 0; i < files_.size(); ++i) {
    DecodedPicture& picture = files_[i]->picture;
    parts_[i].scan = arena.add<std::uint8_t>(padded_size(files_[i]->rest_bytes));
    parts_[i].interval_ends = arena.add<math::u32>(picture.scan.intervals);
    picture.first_chunk = claim(chunks_, most_chunks(*files_[i]));
    for (auto& component : picture.components)
      component.first_tile = claim(tiles_, tile_count(component));
    picture.first_color_tile = claim(color_tiles_, color_tile_count(picture));
  }
  pictures_ = arena.add<DecodedPicture>(std::ssize(files_));
  verdicts_ = arena.add<Verdict>(std::ssize(files_));
  for (Owners* const owners : {&chunks_, &tiles_, &color_tiles_})
    owners->list = arena.add<math::u32>(owners->count);
  upload_bytes_ = arena.size_bytes();

  for (std::size_t i = 0; i < files_.size(); ++i) {
    const DecodedPicture& picture = files_[i]->picture;
    parts_[i].lookups = arena.add<math::u16>(lookup_words);
    parts_[i].pieces = arena.add<Piece>(ceil_div(files_[i]->rest_bytes, piece_bytes));
    parts_[i].starts = arena.add<kernels::jpeg::BlockStart>(picture.block_count);
    for (int c = 0; c < picture.channels; ++c)
      parts_[i].samples.at(c) = arena.add<math::u8>(sample_bytes_of(picture.components[c]));
  }
  device_bytes_ = arena.size_bytes();
}

void DecodeGroup::read_scan(std::size_t index) {
  FileToDecode& file = *files_[index];
  Parts& parts = parts_[index];
  // Reading the file may fail. Otherwise the item stays declined until the GPU has decoded it.
  file.item->result.attempt([&] {
    std::uint8_t* const to = parts.scan.in(upload_->data());
    const std::optional<UnstuffedScan> scan =
        unstuff(file.source->rest(), to,
                {parts.interval_ends.in(upload_->data()), file.picture.scan.intervals});
    if (!scan) return false;
    const auto size_bytes = static_cast<std::int64_t>(scan->size_bytes);
    std::fill(to + size_bytes, to + padded_size(size_bytes), 0);
    file.picture.piece_count = ceil_div(size_bytes, piece_bytes);
    file.picture.most_rounds = rounds_for(file.picture);
    parts.stored_bytes = scan->stored_bytes;
    return false;
  });
}

// Completes a picture's record, and marks its blocks of each launch as its own.
void DecodeGroup::describe(std::size_t index) const {
  unsigned char* const host = upload_->data();
  const Parts& parts = parts_[index];
  const auto mark = [&](const Owners& owners, math::u32 first, std::int64_t blocks, int component) {
    std::fill_n(owners.list.in(host) + first, blocks, 4 * index + component);
  };
  DecodedPicture& picture = files_[index]->picture;
  picture.scan.lookups = parts.lookups.in(device_);
  picture.scan.interval_ends = parts.interval_ends.in(device_);
  picture.words = reinterpret_cast<const math::u32*>(parts.scan.in(device_));
  picture.pieces = parts.pieces.in(device_);
  picture.starts = parts.starts.in(device_);
  mark(chunks_, picture.first_chunk, most_chunks(*files_[index]), 0);
  for (int c = 0; c < picture.channels; ++c) {
    kernels::jpeg::Component& component = picture.components[c];
    component.samples = parts.samples.at(c).in(device_);
    mark(tiles_, component.first_tile, tile_count(component), c);
  }
  mark(color_tiles_, picture.first_color_tile, color_tile_count(picture), 0);
  const Plane& target = files_[index]->item->target.planes[0];
  picture.target = static_cast<math::u8*>(target.data);
  picture.row_stride = target.row_stride_bytes;
  picture.pixel_stride = target.pixel_stride_bytes;
  pictures_.in(host)[index] = picture;
  verdicts_.in(host)[index] = {0, parts.stored_bytes == 0 ? 1U : 0U, 0};
}

void DecodeGroup::launch(DecoderEntry entry, const Owners& owners) const {
  kernels_.launch(entry, owners.count, stream_,
                  kernels::jpeg::Decoding{pictures_.in(device_), verdicts_.in(device_),
                                          owners.list.in(device_)});
}

void DecodeGroup::launch_for_each_picture(DecoderEntry entry, int blocks_each, int layers) const {
  kernels_.launch(entry, std::ssize(files_) * blocks_each, stream_,
                  kernels::jpeg::Decoding{pictures_.in(device_), verdicts_.in(device_), nullptr},
                  layers);
}

void DecodeGroup::launch_from_states() const {
  launch_for_each_picture(DecoderEntry::place_blocks);
  launch(DecoderEntry::index_blocks, chunks_);
  launch_for_each_picture(DecoderEntry::sum_dc, 1, 3);
  launch(DecoderEntry::reconstruct_blocks, tiles_);
  launch(DecoderEntry::convert_colors, color_tiles_);
  copy(download_->data(), verdicts_.in(device_),
       std::ssize(files_) * std::int64_t{sizeof(Verdict)});
}

// Corrects the states of some pictures, and runs the later kernels again on those alone.
void DecodeGroup::settle_on_host(std::span<const std::size_t> indices) {
  std::vector<std::vector<Piece>> pieces;
  const auto bytes_in = [](const std::vector<Piece>& list) {
    return std::ssize(list) * std::int64_t{sizeof(Piece)};
  };
  pieces.reserve(indices.size());
  for (const std::size_t index : indices) {
    const DecodedPicture& picture = files_[index]->picture;
    std::vector<Piece>& own = pieces.emplace_back(picture.piece_count);
    copy(own.data(), picture.pieces, bytes_in(own));
  }
  cuda::synchronise(stream_);
  unsigned char* const host = upload_->data();
  parallel_for(std::ssize(indices), threads_, [&](std::size_t i) {
    const DecodedPicture& picture = files_[indices[i]]->picture;
    const Parts& parts = parts_[indices[i]];
    math::jpeg::Scan scan = picture.scan;
    scan.interval_ends = parts.interval_ends.in(host);
    settle_states(picture.tables, scan, parts.scan.in(host), pieces[i]);
  });
  std::fill_n(verdicts_.in(host), files_.size(), Verdict{1, 0, 0});
  for (std::size_t i = 0; i < indices.size(); ++i) {
    verdicts_.in(host)[indices[i]] = {};
    copy(files_[indices[i]]->picture.pieces, pieces[i].data(), bytes_in(pieces[i]));
  }
  copy(verdicts_.in(device_), verdicts_.in(host),
       std::ssize(files_) * std::int64_t{sizeof(Verdict)});
  launch_from_states();
  cuda::synchronise(stream_);
}

void DecodeGroup::finish() {
  cuda::synchronise(stream_);
  const auto* const verdicts = reinterpret_cast<const Verdict*>(download_->data());
  const auto accept_if_decoded = [&](std::size_t index) {
    const Verdict& verdict = verdicts[index];
    if ((verdict.is_unsettled | verdict.is_damaged | verdict.overflows) != 0) return;
    files_[index]->source->accept_scan(parts_[index].stored_bytes);
    files_[index]->item->result.state = ItemResult::State::done;
  };
  std::vector<std::size_t> unsettled;
  for (std::size_t index = 0; index < files_.size(); ++index) {
    accept_if_decoded(index);
    if (verdicts[index].is_unsettled != 0) unsettled.push_back(index);
  }
  if (!unsettled.empty()) settle_on_host(unsettled);
  std::ranges::for_each(unsettled, accept_if_decoded);
  is_working_ = false;
  scratch_.release();
}

void DecodeGroup::copy(void* to, const void* from, std::int64_t size_bytes) const {
  const cuda::Driver& cu = cuda::driver();
  cu.check(cu.cuMemcpyAsync(to, from, size_bytes, stream_), "copy a JPEG's scan");
}

}  // namespace pixfuse::detail::io::jpeg
