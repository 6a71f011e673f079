#include "job/gpu_pictures.hpp"

#include "backend/cuda/runtime/phases.hpp"
#include "codec/orientation.hpp"
#include "image/view.hpp"
#include "job/load.hpp"

namespace pixfuse::detail::io {

GpuPictures::GpuPictures(cuda::Nvjpeg& nvjpeg)
    : nvjpeg_(nvjpeg),
      gpu_(nvjpeg.gpu()),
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

std::vector<View> GpuPictures::decode(std::span<Reader* const> readers) {
  std::vector<cuda::Nvjpeg::Decoding> files;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < readers.size(); ++i) {
    const Header& header = readers[i]->header;
    if (readers[i]->converts_colors()) continue;
    if (const Bytes file = readers[i]->as_plain_jpeg(); !file.empty()) {
      files.push_back(
          {file, make(header.width, header.height, header.format, Layout::interleaved)});
      places.push_back(i);
    }
  }
  wait();
  nvjpeg_.decode(files);
  std::vector<View> pictures(readers.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i].is_done) pictures[places[i]] = files[i].target;
  }
  return pictures;
}

void GpuPictures::finish_reading(Reader& reader, const View& decoded, const View& target) const {
  // Never destroyed: threads may outlive statics.
  static const auto& copy = *new Pipeline();
  if (decoded.width == 0) return copy.run(read_image(reader), target, options_from({}));
  reader.skip_plain_jpeg();
  reader.finish();
  if (!same_pixels(decoded, target))
    copy.run(decoded, as_stored(target, reader.header.orientation), options_from({}));
}

View GpuPictures::read(Reader& reader) {
  const Header& header = reader.header;
  const View decoded = decode(std::array{&reader})[0];
  const Size size = upright_size(header);
  const View target =
      decoded.width > 0 && header.orientation == 1
          ? decoded
          : make(size.width, size.height, loaded_format(header), Layout::interleaved);
  finish_reading(reader, decoded, target);
  return target;
}

}  // namespace pixfuse::detail::io
