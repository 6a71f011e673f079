#include <pixfuse/io.hpp>

#include "core/check_view.hpp"
#include "core/view.hpp"
#include "io/naming.hpp"
#include "io/saver.hpp"

namespace pixfuse {
namespace detail::io {
namespace {

void write_image(Output& output, const View& image, Layout layout, const Metadata& own,
                 const Codec& codec, const SaveOptions& options) {
  const View picture = checked_view(image, "image");
  if (is_yuv420(picture.format)) {
    return write_image(output, Pipeline()(picture, {.device = device_to_reach(picture)}),
                       Layout::interleaved, own, codec, options);
  }
  Saver saver(output, picture.width, picture.height, picture.format, layout, own, codec, options);
  saver.write(picture);
  saver.finish();
}

Blob encode_with(const View& image, Layout layout, const Metadata& own, FileFormat format,
                 const SaveOptions& options) {
  return reporting_allocation_failure([&] {
    return write_memory([&](Output& output) {
      write_image(output, image, layout, own, codec_for(format), options);
    });
  });
}

void save_with(const View& image, Layout layout, const Metadata& own,
               const std::filesystem::path& path, const SaveOptions& options) {
  const Codec& codec = reporting_allocation_failure([&]() -> const Codec& {
    return codec_for(options.format ? *options.format : file_format_of(path));
  });
  naming_file(path, [&] {
    write_file(path, options.sync,
               [&](Output& output) { write_image(output, image, layout, own, codec, options); });
  });
}

}  // namespace
}  // namespace detail::io

std::vector<std::byte> encode(const View& image, FileFormat format, const SaveOptions& options) {
  return detail::io::encode_with(image, Layout::interleaved, {}, format, options);
}

std::vector<std::byte> encode(const Image& image, FileFormat format, const SaveOptions& options) {
  return detail::io::encode_with(image, image.layout(), image.metadata(), format, options);
}

void save(const View& image, const std::filesystem::path& path, const SaveOptions& options) {
  detail::io::save_with(image, Layout::interleaved, {}, path, options);
}

void save(const Image& image, const std::filesystem::path& path, const SaveOptions& options) {
  detail::io::save_with(image, image.layout(), image.metadata(), path, options);
}

}  // namespace pixfuse
