#include "io/load.hpp"

#include <utility>

#include <pixfuse/pipeline.hpp>

#include "cpu/thread_pool.hpp"
#include "io/metadata/upright.hpp"
#include "io/naming.hpp"
#include "io/orientation.hpp"

namespace pixfuse {
namespace detail::io {
namespace {

void check(const LoadOptions& options) {
  cpu::check_threads(options.threads);
  if (options.alpha < FileAlpha::automatic || options.alpha > FileAlpha::ignore) {
    fail(ErrorCode::invalid_argument, "alpha is {}; it must be an enumerator of FileAlpha",
         static_cast<int>(options.alpha));
  }
}

void read_into(Reader& reader, const View& target) {
  const Format stored = reader.header.format;
  if (stored == target.format && is_dense(target)) return reader.read(target);

  // Enough rows that a column of them fills a cache line.
  const std::int32_t least_rows = is_dense(target) ? 1 : 64;
  const std::int32_t rows =
      std::min(target.height, std::max(least_rows, rows_in_cache(row_bytes_of(target))));
  const ScratchImage scratch(target.width, rows, stored);
  const Pipeline copy;
  for_each_band(target, rows, [&](const View& place, std::int32_t) {
    const View band = scratch.view().region(0, 0, place.width, place.height);
    reader.read(band);
    if (stored == place.format) return scatter(band, place);
    copy.run(band, place, {.device = pixfuse::cpu(), .threads = 1});
  });
}

Image read_with_metadata(Input& input, const LoadOptions& options) {
  const OpenFile file = open_file(input, options);
  if (options.on_memory_need) {
    options.on_memory_need(
        {file.reader->header.size_bytes() + file.reader->memory_need().size_bytes,
         "the picture is loaded whole"});
  }
  Image image = read_image(*file.reader);
  image.metadata() = std::move(file.reader->header.metadata);
  return image;
}

}  // namespace

OpenFile open_file(Input& input, const LoadOptions& options) {
  check(options);
  const Codec& codec = codec_for(input);
  if (options.detected_format != nullptr) *options.detected_format = codec.format;
  OpenFile file{codec, codec.open_reader(input, options)};
  // A program that writes to a pipe fails if the pipe is left unread.
  static_cast<void>(input.size());
  Header& header = file.reader->header;
  header.metadata = upright(std::move(header.metadata), header.orientation);
  return file;
}

Size upright_size(const Header& header) {
  return is_transposed(header.orientation) ? Size{header.height, header.width}
                                           : Size{header.width, header.height};
}

Image read_image(Reader& reader) {
  const Header& header = reader.header;
  const Size size = upright_size(header);
  Image image(size.width, size.height, file_order(header.format));
  read_into(reader, as_stored(image, header.orientation));
  reader.finish();
  return image;
}

}  // namespace detail::io

Image decode(std::span<const std::byte> bytes, const LoadOptions& options) {
  detail::Input input(detail::bytes_of(bytes));
  return detail::reporting_allocation_failure(
      [&] { return detail::io::read_with_metadata(input, options); });
}

Image load(const std::filesystem::path& path, const LoadOptions& options) {
  return detail::io::naming_file(path, [&] {
    detail::Input input(path);
    return detail::io::read_with_metadata(input, options);
  });
}

}  // namespace pixfuse
