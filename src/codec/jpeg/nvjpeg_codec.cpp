#include "codec/jpeg/nvjpeg_codec.hpp"

#include <vector>

#include "backend/cuda/runtime/phases.hpp"
#include "codec/jpeg/nvjpeg.hpp"
#include "codec/jpeg/scan_access.hpp"

namespace pixfuse::detail::io::jpeg {
namespace {

class NvjpegCodec : public GpuCodec {
 public:
  explicit NvjpegCodec(int gpu_index) : nvjpeg_(gpu_index) {}

  [[nodiscard]] cuda::Gpu& gpu() const override { return nvjpeg_.gpu(); }

  [[nodiscard]] bool may_decode(const Reader& reader) const override {
    const auto* const source = dynamic_cast<const ScanSource*>(&reader);
    return source != nullptr && source->has_plain_scan();
  }

  [[nodiscard]] bool may_encode(const Writer& writer) const override {
    return encoding_for(writer).has_value();
  }

  void decode(std::span<DecodeItem> items, cuda::Handle stream) override {
    std::vector<cuda::Nvjpeg::Decoding> files;
    std::vector<DecodeItem*> owners;
    for (DecodeItem& item : items) {
      if (!may_decode(*item.reader)) continue;
      Bytes file;
      // Reading the file may fail. Otherwise the item stays declined until nvJPEG has decoded it.
      item.result.attempt([&] {
        file = dynamic_cast<ScanSource&>(*item.reader).plain_file();
        return false;
      });
      if (file.empty()) continue;
      files.push_back({file, item.target});
      owners.push_back(&item);
    }
    wait_for(stream);
    nvjpeg_.decode(files);
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (!files[i].is_done) continue;
      dynamic_cast<ScanSource&>(*owners[i]->reader).skip_plain_file();
      owners[i]->result.state = ItemResult::State::done;
    }
  }

  void encode(std::span<EncodeItem> items, cuda::Handle stream) override {
    wait_for(stream);
    for (EncodeItem& item : items) {
      const std::optional<cuda::Nvjpeg::Encoding> encoding = encoding_for(*item.writer);
      if (!encoding) continue;
      item.result.attempt([&] {
        const std::optional<Blob> file = nvjpeg_.encode(item.picture, *encoding);
        if (file) dynamic_cast<ScanSink&>(*item.writer).write_plain_file(bytes_of(*file));
        return file.has_value();
      });
    }
  }

 private:
  static std::optional<cuda::Nvjpeg::Encoding> encoding_for(const Writer& writer) {
    const auto* const sink = dynamic_cast<const ScanSink*>(&writer);
    const std::optional<ScanSink::Settings> settings =
        sink != nullptr ? sink->plain_settings() : std::nullopt;
    if (!settings) return std::nullopt;
    using enum cuda::nvjpeg::Chroma;
    return cuda::Nvjpeg::Encoding{settings->quality,
                                  settings->subsampling == Subsampling::yuv444   ? full
                                  : settings->subsampling == Subsampling::yuv422 ? half_across
                                                                                 : half_both_ways,
                                  settings->optimizes_codes};
  }

  // nvJPEG works on streams of its own, which don't follow the caller's.
  void wait_for(cuda::Handle stream) const {
    cuda::ContextScope scope(gpu().context());
    cuda::synchronise(stream);
    scope.leave();
  }

  cuda::Nvjpeg nvjpeg_;
};

}  // namespace

std::shared_ptr<GpuCodec> open_nvjpeg(int gpu_index) {
  return std::make_shared<NvjpegCodec>(gpu_index);
}

}  // namespace pixfuse::detail::io::jpeg
