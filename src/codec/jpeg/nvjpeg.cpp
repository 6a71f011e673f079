#include "codec/jpeg/nvjpeg.hpp"

#include <algorithm>
#include <array>
#include <exception>

#include "backend/cuda/runtime/phases.hpp"
#include "base/fail.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr unsigned most_engines = 32;
// nvJPEG's encoder counts up to 6 bytes a pixel in an int. When that overflows, it can destroy the
// CUDA context.
constexpr std::int64_t most_encoded_pixels = 1 << 28;

nvjpeg::Planes planes_for(const View& view) {
  return {{static_cast<unsigned char*>(view.planes[0].data)},
          {static_cast<std::size_t>(view.planes[0].row_stride_bytes)}};
}

nvjpeg::Pixels pixels_for(const View& view) {
  return has_color(view.format) ? nvjpeg::Pixels::interleaved_rgb : nvjpeg::Pixels::luma;
}

// Makes a handle on first use.
template <auto destroy, class Create>
Handle made(Owned& owner, const Create& create) {
  if (owner.get() != nullptr) return owner.get();
  Handle handle = nullptr;
  if (const Result result = create(&handle); result != success) {
    fail(result == nvjpeg::allocation_failed ? ErrorCode::out_of_memory : ErrorCode::device_failure,
         "nvJPEG failed to start (status {})", result);
  }
  owner = Owned(handle, [](Handle unused) { (nvjpeg::functions().*destroy)(unused); });
  return handle;
}

}  // namespace

/// The stream and the nvJPEG handles that one thread works with.
struct Nvjpeg::Tools {
  Handle decoder_of(const Nvjpeg& owner) {
    return made<&nvjpeg::Functions::nvjpegJpegStateDestroy>(decoder, [&](Handle* handle) {
      return owner.nv_.nvjpegJpegStateCreate(owner.library_.get(), handle);
    });
  }

  Owned stream = create_stream();
  Owned parser;
  Owned decoder;
  Owned encoder;
  Owned settings;
};

/// Lends a set of tools to one thread, and returns it to the spare ones afterwards. The GPU's
/// context must be current.
class Nvjpeg::Loan {
 public:
  Loan(Nvjpeg& owner, std::vector<std::unique_ptr<Tools>>& spare) : owner_(owner), spare_(spare) {
    const std::lock_guard lock(owner.mutex_);
    if (spare.empty()) spare.push_back(std::make_unique<Tools>());
    tools_ = std::move(spare.back());
    spare.pop_back();
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    try {
      // After a failure the tools' state isn't known, so they are destroyed.
      if (std::uncaught_exceptions() > 0) {
        synchronise(tools_->stream.get());
        return;
      }
      const std::lock_guard lock(owner_.mutex_);
      spare_.push_back(std::move(tools_));
    } catch (const std::exception&) {
      // A destructor can't report a failure.
    }
  }

  Tools& operator*() const { return *tools_; }
  Tools* operator->() const { return tools_.get(); }

 private:
  Nvjpeg& owner_;
  std::vector<std::unique_ptr<Tools>>& spare_;
  std::unique_ptr<Tools> tools_;
};

Nvjpeg::Nvjpeg(int gpu_index, bool uses_engines) : gpu_(Gpu::get(gpu_index)) {
  const ContextScope scope(gpu_.context());
  made<&nvjpeg::Functions::nvjpegDestroy>(library_, [&](Handle* handle) {
    const auto create = [&](nvjpeg::Backend backend) {
      const Result result =
          nv_.nvjpegCreateEx(backend, nullptr, nullptr, nvjpeg::interpolates_chroma, handle);
      return result == success ? result : nv_.nvjpegCreateEx(backend, nullptr, nullptr, 0, handle);
    };
    if (!uses_engines || create(nvjpeg::Backend::hardware) != success)
      return create(nvjpeg::Backend::any);
    // The defaults are an A100's, the only such GPU that an nvJPEG without this query supports.
    unsigned engines = 1;
    unsigned cores = 5;
    if (nv_.nvjpegGetHardwareDecoderInfo != nullptr)
      nv_.nvjpegGetHardwareDecoderInfo(*handle, &engines, &cores);
    engines_ = std::clamp(engines * cores, 1U, most_engines);
    return success;
  });
}

Nvjpeg::~Nvjpeg() {
  try {
    const ContextScope scope(gpu().context());
    spare_tools_.clear();
    spare_batch_tools_.clear();
    library_ = {};
  } catch (const std::exception&) {
    // The context has gone with all that was in it, or this is a forked child.
    for (auto* const spare : {&spare_tools_, &spare_batch_tools_}) {
      for (const std::unique_ptr<Tools>& tools : *spare) {
        for (Owned* const part :
             {&tools->stream, &tools->parser, &tools->decoder, &tools->encoder, &tools->settings})
          part->abandon();
      }
    }
    library_.abandon();
  }
}

Gpu& Nvjpeg::gpu() const {
  if (gpu_.is_alive()) return gpu_;
  fail(ErrorCode::device_failure,
       "cuda:{} has been reset since this GpuJpeg was made; make another", gpu_.index());
}

void Nvjpeg::decode(std::span<Decoding> files) {
  ContextScope scope(gpu().context());
  std::vector<Decoding*> for_engines;
  {
    const Loan tools(*this, spare_tools_);
    for (Decoding& file : files) {
      if (!can_take(*tools, file)) continue;
      if (engines_ > 0) {
        for_engines.push_back(&file);
        continue;
      }
      nvjpeg::Planes target = planes_for(file.target);
      file.is_done = nv_.nvjpegDecode(library_.get(), tools->decoder_of(*this), file.file.data(),
                                      file.file.size(), pixels_for(file.target), &target,
                                      tools->stream.get()) == success;
      synchronise(tools->stream.get());
    }
  }
  decode_in_batches(for_engines);
  scope.leave();
}

bool Nvjpeg::can_take(Tools& tools, const Decoding& file) const {
  int components = 0;
  nvjpeg::Chroma chroma{};
  std::array<int, 4> widths{};
  std::array<int, 4> heights{};
  // nvJPEG must find the size that the target was made for.
  if (nv_.nvjpegGetImageInfo(library_.get(), file.file.data(), file.file.size(), &components,
                             &chroma, widths.data(), heights.data()) != success ||
      static_cast<int>(chroma) < 0 || components != channel_count(file.target.format) ||
      widths[0] != file.target.width || heights[0] != file.target.height)
    return false;
  if (engines_ == 0) return true;
  Handle parser = made<&nvjpeg::Functions::nvjpegJpegStreamDestroy>(
      tools.parser,
      [&](Handle* handle) { return nv_.nvjpegJpegStreamCreate(library_.get(), handle); });
  int is_refused = 1;
  return nv_.nvjpegJpegStreamParseHeader(library_.get(), file.file.data(), file.file.size(),
                                         parser) == success &&
         nv_.nvjpegDecodeBatchedSupported(library_.get(), parser, &is_refused) == success &&
         is_refused == 0;
}

// The hardware engines work on one call's files at a time, and take as long for one file as for a
// full batch. So files are queued, and a thread that would otherwise wait decodes those at the
// front, whichever thread they belong to.
void Nvjpeg::decode_in_batches(const std::vector<Decoding*>& files) {
  std::size_t left = files.size();
  std::unique_lock lock(mutex_);
  std::vector<Waiting> own;
  own.reserve(left);
  for (Decoding* const file : files) own.push_back({file, &left});
  waiting_.insert(waiting_.end(), own.begin(), own.end());
  std::exception_ptr failure;
  while (true) {
    batch_done_.wait(lock, [&] { return left == 0 || !is_decoding_; });
    if (left == 0) break;
    std::array<Waiting, most_engines> batch{};
    const std::size_t count = take_batch(std::span(batch).first(engines_));
    is_decoding_ = true;
    lock.unlock();
    try {
      decode_batch(std::span(batch).first(count));
    } catch (...) {
      // The failure is thrown later, since other threads may still be writing this thread's
      // targets.
      failure = std::current_exception();
    }
    lock.lock();
    is_decoding_ = false;
    for (std::size_t i = 0; i < count; ++i) --*batch[i].left;
    batch_done_.notify_all();
  }
  if (failure) std::rethrow_exception(failure);
}

std::size_t Nvjpeg::take_batch(std::span<Waiting> batch) {
  const Format format = waiting_.front().file->target.format;
  std::size_t count = 0;
  for (auto next = waiting_.begin(); next != waiting_.end() && count < batch.size();) {
    if (next->file->target.format != format) {
      ++next;
      continue;
    }
    batch[count++] = *next;
    next = waiting_.erase(next);
  }
  return count;
}

void Nvjpeg::decode_batch(std::span<const Waiting> batch) {
  const Loan tools(*this, spare_batch_tools_);
  const auto attempt = [&](std::span<const Waiting> part) {
    std::vector<const unsigned char*> files;
    std::vector<std::size_t> sizes;
    std::vector<nvjpeg::Planes> targets;
    for (const Waiting& one : part) {
      files.push_back(one.file->file.data());
      sizes.push_back(one.file->file.size());
      targets.push_back(planes_for(one.file->target));
    }
    Handle decoder = tools->decoder_of(*this);
    const bool is_done =
        nv_.nvjpegDecodeBatchedInitialize(library_.get(), decoder, static_cast<int>(part.size()), 1,
                                          pixels_for(part[0].file->target)) == success &&
        nv_.nvjpegDecodeBatched(library_.get(), decoder, files.data(), sizes.data(), targets.data(),
                                tools->stream.get()) == success;
    synchronise(tools->stream.get());
    for (const Waiting& one : part) one.file->is_done = is_done;
    return is_done;
  };
  if (attempt(batch) || batch.size() == 1) return;
  // The files are tried one by one, so that a file's pixels don't depend on its neighbours in the
  // queue.
  for (const Waiting& one : batch) attempt({&one, 1});
}

std::optional<Blob> Nvjpeg::encode(const View& picture, const Encoding& how) {
  if (std::int64_t{picture.width} * picture.height > most_encoded_pixels) return std::nullopt;
  const ContextScope scope(gpu().context());
  const Loan tools(*this, spare_tools_);
  Handle library = library_.get();
  Handle stream = tools->stream.get();
  Handle encoder = made<&nvjpeg::Functions::nvjpegEncoderStateDestroy>(
      tools->encoder,
      [&](Handle* handle) { return nv_.nvjpegEncoderStateCreate(library, handle, stream); });
  Handle settings = made<&nvjpeg::Functions::nvjpegEncoderParamsDestroy>(
      tools->settings,
      [&](Handle* handle) { return nv_.nvjpegEncoderParamsCreate(library, handle, stream); });
  const bool is_gray = !has_color(picture.format);
  const nvjpeg::Chroma chroma = is_gray ? nvjpeg::Chroma::none : how.chroma;
  const nvjpeg::Planes source = planes_for(picture);
  const auto start = [&] {
    return is_gray ? nv_.nvjpegEncodeYUV(library, encoder, settings, &source, chroma, picture.width,
                                         picture.height, stream)
                   : nv_.nvjpegEncodeImage(library, encoder, settings, &source, pixels_for(picture),
                                           picture.width, picture.height, stream);
  };
  std::size_t size = 0;
  bool is_done =
      nv_.nvjpegEncoderParamsSetQuality(settings, how.quality, stream) == success &&
      nv_.nvjpegEncoderParamsSetOptimizedHuffman(settings, how.fits_codes ? 1 : 0, stream) ==
          success &&
      nv_.nvjpegEncoderParamsSetSamplingFactors(settings, chroma, stream) == success &&
      start() == success &&
      nv_.nvjpegEncodeRetrieveBitstream(library, encoder, nullptr, &size, stream) == success;
  synchronise(stream);
  Blob file(size);
  is_done = is_done && nv_.nvjpegEncodeRetrieveBitstream(
                           library, encoder, reinterpret_cast<unsigned char*>(file.data()), &size,
                           stream) == success;
  synchronise(stream);
  if (!is_done) return std::nullopt;
  file.resize(size);
  return file;
}

}  // namespace pixfuse::detail::cuda
