#include "job/gpu_pictures.hpp"

#include "backend/cuda/runtime/phases.hpp"
#include "codec/orientation.hpp"
#include "image/view.hpp"
#include "job/load.hpp"

namespace pixfuse::detail::io {

GpuPictures::GpuPictures(GpuCodec& codec)
    : codec_(codec),
      gpu_(codec.gpu()),
      scope_(gpu_.context()),
      scratch_(gpu_, cuda::per_thread_stream()) {}

View GpuPictures::make(std::int32_t width, std::int32_t height, Format format, Layout layout) {
  return scratch_.device_copy(packed_view(nullptr, width, height, format, layout, Memory::host));
}

RunOptions GpuPictures::options_from(RunOptions options) const {
  options.device = pixfuse::cuda(gpu_.index());
  options.stream = cuda::per_thread_stream();
  return options;
}

void GpuPictures::wait() {
  cuda::synchronise(cuda::per_thread_stream());
}

std::vector<DecodeItem> GpuPictures::decode(std::span<Reader* const> readers) {
  std::vector<DecodeItem> items;
  for (Reader* const reader : readers) {
    const Header& header = reader->header;
    items.push_back({reader, codec_.may_decode(*reader) ? make(header.width, header.height,
                                                               header.format, Layout::interleaved)
                                                        : View()});
  }
  codec_.decode(items, cuda::per_thread_stream());
  return items;
}

void GpuPictures::finish_reading(const DecodeItem& item, const View& target) const {
  // Never destroyed: threads may outlive statics.
  static const auto& copy = *new Pipeline();
  Reader& reader = *item.reader;
  if (!item.result.is_done_or_throw())
    return copy.run(read_image(reader), target, options_from({}));
  reader.finish();
  if (!same_pixels(item.target, target))
    copy.run(item.target, as_stored(target, reader.header.orientation), options_from({}));
}

View GpuPictures::read(Reader& reader) {
  const Header& header = reader.header;
  const DecodeItem item = decode(std::array{&reader})[0];
  const Size size = upright_size(header);
  const View target =
      item.result.is_done_or_throw() && header.orientation == 1
          ? item.target
          : make(size.width, size.height, loaded_format(header), Layout::interleaved);
  finish_reading(item, target);
  return target;
}

}  // namespace pixfuse::detail::io
