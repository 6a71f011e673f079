#include <pixfuse/gpu_jpeg.hpp>

#include <deque>

#include "backend/cuda/executor.hpp"
#include "codec/jpeg/nvjpeg_codec.hpp"
#include "image/check_view.hpp"
#include "image/format.hpp"
#include "job/gpu_pictures.hpp"
#include "job/load.hpp"
#include "job/naming.hpp"
#include "job/run_file.hpp"
#include "job/save/replacing.hpp"
#include "job/save/saver.hpp"
#include "run/execute.hpp"

namespace pixfuse {
namespace detail::io {
namespace {

int index_of_named_gpu(Device device) {
  check_device(device);
  if (device.kind != Device::Kind::cpu) return device.index;
  fail(ErrorCode::invalid_argument, "GpuJpeg: the device is cpu; it must be a GPU, such as cuda:0");
}

// Reads the inputs into images on the codec's GPU. `path` is that of a single input, or empty.
// `about(i, work)` calls `work`, and names input `i` in any error that it throws.
template <class About>
std::vector<Image> read_onto_gpu(GpuCodec& codec, std::deque<Input>& inputs,
                                 const std::filesystem::path& path, const LoadOptions& options,
                                 const About& about) {
  std::vector<std::unique_ptr<Reader>> owners;
  std::vector<Reader*> readers;
  MemoryNeed need{0, "the picture is loaded whole"};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    about(i, [&] { owners.push_back(open_file(inputs[i], path, options).reader); });
    const Reader& reader = *readers.emplace_back(owners.back().get());
    need.size_bytes =
        std::max(need.size_bytes, reader.header.size_bytes() + reader.memory_need().size_bytes);
  }
  if (options.on_memory_need) options.on_memory_need(need);
  GpuPictures pictures(codec);
  const std::vector<DecodeItem> decoded = pictures.decode(readers);
  std::vector<Image> images;
  for (std::size_t i = 0; i < readers.size(); ++i) {
    Header& header = readers[i]->header;
    const Size size = upright_size(header);
    Image& image = images.emplace_back(size.width, size.height, loaded_format(header),
                                       pixfuse::cuda(codec.gpu().index()));
    about(i, [&] { pictures.finish_reading(decoded[i], image); });
    image.metadata() = std::move(header.metadata);
    remember_unless_bare(image.metadata());
  }
  GpuPictures::wait();
  return images;
}

}  // namespace
}  // namespace detail::io

GpuJpeg::GpuJpeg(Device gpu)
    : codec_(detail::reporting_allocation_failure(
          [&] { return detail::io::jpeg::open_nvjpeg(detail::io::index_of_named_gpu(gpu)); })) {}

Image GpuJpeg::load(const std::filesystem::path& path, const LoadOptions& options) const {
  return detail::io::naming_file(path, [&] {
    std::deque<detail::Input> inputs;
    inputs.emplace_back(path);
    const auto plainly = [](std::size_t, const auto& work) { work(); };
    return std::move(detail::io::read_onto_gpu(*codec_, inputs, path, options, plainly)[0]);
  });
}

std::vector<Image> GpuJpeg::decode(std::span<const std::span<const std::byte>> files,
                                   const LoadOptions& options) const {
  return detail::reporting_allocation_failure([&] {
    std::deque<detail::Input> inputs;
    for (const std::span<const std::byte> file : files) inputs.emplace_back(detail::bytes_of(file));
    const auto by_number = [](std::size_t i, const auto& work) {
      detail::naming_one("file", i, work);
    };
    return detail::io::read_onto_gpu(*codec_, inputs, {}, options, by_number);
  });
}

std::vector<std::byte> GpuJpeg::encode(const View& image, const SaveOptions& options) const {
  return detail::reporting_allocation_failure([&] {
    const View source = detail::checked_view(image, "image");
    detail::io::GpuPictures pictures(*codec_);
    const Pipeline copy;
    // The copy is made on this thread's stream, which follows the null stream's work. It also gives
    // nvJPEG rows that run down and right, which are all that it takes.
    const View picture = pictures.make(source.width, source.height,
                                       copy.output_format(source.format), Layout::interleaved);
    copy.run(source, picture, pictures.options_from({}));
    detail::io::GpuPictures::wait();
    return detail::write_memory([&](detail::Output& output) {
      const detail::io::SavePlan plan(picture.format, {picture.width, picture.height}, {},
                                      detail::io::jpeg_codec, options);
      detail::io::write_picture(output, picture, picture.layout, plan, codec_.get());
    });
  });
}

RunFileResult GpuJpeg::run_file(const Pipeline& pipeline, const std::filesystem::path& input,
                                const std::filesystem::path& output,
                                const RunFileOptions& options) const {
  RunFileOptions own = options;
  own.run.device = cuda(codec_->gpu().index());
  own.draft = false;
  if (options.run.stream) detail::cuda::wait_for(*options.run.stream);
  return detail::io::run_file(pipeline, input, output, own, codec_.get());
}

}  // namespace pixfuse
