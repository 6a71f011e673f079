#include "job/loader/batch_maker.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "backend/cpu/executor.hpp"
#include "backend/cuda/batch/batch.hpp"
#include "backend/cuda/runtime/memory.hpp"
#include "backend/cuda/runtime/phases.hpp"
#include "base/integers.hpp"
#include "base/thread_pool.hpp"
#include "codec/jpeg/gpu/codec.hpp"
#include "codec/orientation.hpp"
#include "job/loader/epoch_order.hpp"
#include "job/loader/mixing.hpp"
#include "job/region_reader.hpp"
#include "ops/graph.hpp"
#include "run/execute.hpp"

namespace pixfuse::detail::io {
namespace {

constexpr std::uint64_t most_arena_bytes = 48 << 20;
// Allocations of a few sizes keep the GPU's pool from fragmenting.
constexpr std::int64_t input_granule_bytes = 16 << 20;

bool are_alike(const Shape& a, const Shape& b) {
  return a.width == b.width && a.height == b.height && a.format == b.format && a.layout == b.layout;
}

}  // namespace

void check_loading(const Pipeline& pipeline, const LoaderOptions& options) {
  const auto require = [](bool holds, std::string_view rule) {
    if (!holds) fail(ErrorCode::invalid_argument, "{}", rule);
  };
  check_device(options.device);
  check_threads(options.threads);
  require(options.batch_size >= 1 && options.batch_size <= 1 << 24,
          "batch_size must be 1 to 16777216");
  require(options.rank < options.world_size && options.world_size <= 1 << 24,
          "rank must be below world_size, which may be 16777216 at most");
  require(options.prefetch >= 0 && options.prefetch <= 1024,
          "prefetch must be 1 to 1024, or 0 for the default");
  require(options.memory_bytes >= 1 << 20 && options.memory_bytes <= std::uint64_t{1} << 48,
          "the memory must be 1 MiB to 256 TiB");
  require(
      options.mixup >= 0 && options.mixup <= 1000 && options.cutmix >= 0 && options.cutmix <= 1000,
      "mixup and cutmix must be 0 to 1000");
  require(options.mask_fill == std::floor(options.mask_fill) && options.mask_fill >= INT32_MIN &&
              options.mask_fill <= INT32_MAX,
          "mask_fill must be a whole number of 32 bits");
  require(!mixes_items(options) || !options.with_valid,
          "mixup and cutmix exclude the mask of valid pixels");
  require(pipeline.needs_input(), "the pipeline starts with a source, so it would use no file");
  Graph::of(pipeline).require_picture();
  for (const VariableInfo& variable : pipeline.variables()) {
    if (variable.kind == VariableInfo::Kind::picture)
      fail(ErrorCode::invalid_pipeline, "{}: a loader has no picture for ${}", variable.step,
           variable.name);
  }
  // This meets the errors that every item would.
  if (options.to_rgb)
    static_cast<void>(
        pipeline.output_format(rgb8, {.numbers = options.numbers, .seed = options.seed}));
}

cuda::Gpu* gpu_of(const LoaderOptions& options) {
  return options.device.kind == Device::Kind::cuda ? &cuda::Gpu::get(options.device.index)
                                                   : nullptr;
}

BatchMaker::BatchMaker(const ItemSettings& settings, const TensorMemory& tensors, int threads,
                       std::uint64_t memory_bytes, const std::atomic<bool>& is_stopped)
    : settings_(settings),
      tensors_(tensors),
      threads_(threads),
      memory_bytes_(memory_bytes),
      is_stopped_(is_stopped),
      gpu_(gpu_of(settings.options)),
      // On the CPU each file is freed before the next is read, so the allocator serves well.
      arena_(gpu_ != nullptr ? std::min(memory_bytes / 4, most_arena_bytes) : 0),
      budget_(memory_bytes, "") {}

BatchMaker::~BatchMaker() {
  try {
    if (stream_.get() != nullptr && gpu_->is_alive()) {
      const cuda::ContextScope scope(gpu_->context());
      batch_ = {};
      stream_ = {};
    }
  } catch (const std::exception&) {
    // The driver has shut down, and has taken the stream with it.
  }
  stream_.abandon();
}

MadeBatch BatchMaker::make(const BatchRequest& request) {
  if (gpu_ == nullptr) return make_on_device(request);
  cuda::ContextScope scope(gpu_->context());
  const cuda::BesideCaptures relaxed;
  if (stream_.get() == nullptr) stream_ = cuda::create_stream();
  MadeBatch made = make_on_device(request);
  // The batch may outlive this stream.
  TensorMemory::release_on(made.batch, nullptr);
  scope.leave();
  return made;
}

MadeBatch BatchMaker::make_on_device(const BatchRequest& request) {
  jobs_.clear();
  arena_.clear();
  batch_ = {};
  first_admitted_ = nullptr;
  for (std::size_t i = 0; i < request.records.size(); ++i)
    jobs_.emplace_back(settings_, request.records[i], request.indices[i]);
  if (!request.partners.empty() && std::ranges::any_of(jobs_, &ItemJob::has_targets))
    fail(ErrorCode::invalid_argument,
         "mixup and cutmix take only labels, and no masks, boxes or keypoints");
  gpu_ != nullptr ? run_on_gpu() : run_on_cpu();
  if (is_stopped_) return {};

  MadeBatch made;
  std::vector<std::size_t> good;
  for (std::size_t place = 0; place < request.own_count; ++place) {
    ItemJob& job = jobs_[place];
    if (const std::optional<Error>& error = job.failure) {
      made.bad.push_back({{request.indices[place], job.name(), error->what()},
                          {error->code(), job.name() + ": " + error->what(), error->cause()}});
      continue;
    }
    good.push_back(place);
    job.result.place = job.result.other_place = place;
    batch_.items.push_back(std::move(job.result));
  }
  if (good.empty()) return made;
  request.partners.empty() ? keep_only(batch_.pictures, good) : mix(request, good);
  for (Tensor* const tensor : {&batch_.masks, &batch_.valid}) {
    keep_only(*tensor, good);
    upload(*tensor);
  }
  if (gpu_ != nullptr) cuda::synchronise(stream_.get());
  made.batch = std::exchange(batch_, {});
  return made;
}

void BatchMaker::admit(const ItemJob& job) {
  const Shape shape = job.result_shape();
  const auto lock = lock_briefly(admission_);
  if (first_admitted_ != nullptr) {
    const Shape& usual = batch_.pictures.shape;
    if (are_alike(shape, usual)) return;
    fail(ErrorCode::invalid_pipeline,
         "the pictures of a batch must be alike, but {} gives {}x{} {} and {} gives {}x{} {}; add "
         "a step such as resize(224, 224), center_crop or pad_to",
         first_admitted_->name(), usual.width, usual.height, to_string(usual.format), job.name(),
         shape.width, shape.height, to_string(shape.format));
  }
  const std::size_t count = jobs_.size();
  batch_.pictures = gpu_ != nullptr ? tensors_.on_gpu(count, shape, stream_.get())
                                    : tensors_.on_host(count, shape);
  if (std::ranges::any_of(jobs_, [](const ItemJob& any) { return any.record().mask.has_value(); }))
    batch_.masks = tensors_.on_host(count, {shape.width, shape.height, gray32i});
  if (settings_.options.with_valid)
    batch_.valid = tensors_.on_host(count, {shape.width, shape.height, gray8});
  first_admitted_ = &job;
}

// Masks are moved on the CPU, which has to decode them anyway.
void BatchMaker::follow(std::size_t place) {
  const View mask = batch_.masks.data ? batch_.masks.view(place) : View{};
  const View valid = batch_.valid.data ? batch_.valid.view(place) : View{};
  jobs_[place].follow(batch_.masks.data ? &mask : nullptr, batch_.valid.data ? &valid : nullptr);
}

void BatchMaker::run_on_cpu() {
  const int threads_each = std::max<int>(threads_ / std::ssize(jobs_), 1);
  parallel_for(std::ssize(jobs_), threads_, [&](std::size_t place) {
    if (is_stopped_) return;
    ItemJob& job = jobs_[place];
    job.attempt([&] {
      job.open(arena_);
      MemoryBudget::Share share(budget_);
      share.take({std::min(job.work_bytes(), memory_bytes_)});
      const ScratchImage input = job.decode_on_cpu(threads_each);
      job.finish_reading();
      admit(job);
      job.place(input.view(), batch_.pictures.view(place));
      cpu::run(job.binding, threads_each);
      follow(place);
    });
  });
}

std::size_t BatchMaker::open_part(std::size_t first) {
  const auto is_tried = [](const ItemJob& job) { return job.binding.plan || job.failure; };
  std::atomic<std::uint64_t> used_bytes = 0;
  parallel_for(static_cast<std::int64_t>(jobs_.size() - first), threads_, [&](std::size_t i) {
    ItemJob& job = jobs_[first + i];
    if (i > 0 && (used_bytes > memory_bytes_ || is_stopped_)) return;
    job.attempt([&] {
      if (!is_tried(job)) job.open(arena_);
      used_bytes += job.work_bytes();
    });
  });
  // The threads may have opened more than fits. Those jobs wait, open, for the next part.
  std::size_t end = first;
  for (std::uint64_t size_bytes = 0; end < jobs_.size() && is_tried(jobs_[end]); ++end) {
    size_bytes += jobs_[end].failure ? 0 : jobs_[end].work_bytes();
    if (size_bytes > memory_bytes_ && end > first) break;
  }
  return end;
}

void BatchMaker::decode_part(std::span<const std::size_t> part, std::span<const View> inputs) {
  std::vector<DecodeItem> items;
  items.reserve(part.size());
  for (std::size_t i = 0; i < part.size(); ++i) {
    const ItemJob& job = jobs_[part[i]];
    const Header& header = job.reader().header;
    items.push_back({&job.reader(), stored_rect(header, job.needed()),
                     as_stored(inputs[i], header.orientation)});
  }
  // Other streams write the inputs, which they may do only once the allocation has happened.
  cuda::synchronise(stream_.get());
  jpeg::codec_on(*gpu_).decode(items, stream_.get(), threads_);
  parallel_for(std::ssize(part), threads_, [&](std::size_t i) {
    ItemJob& job = jobs_[part[i]];
    if (is_stopped_) return;
    job.attempt([&] {
      if (!items[i].result.is_done_or_throw()) {
        const ScratchImage picture = job.decode_on_cpu(1);
        cuda::ContextScope scope(gpu_->context());
        const cuda::BesideCaptures relaxed;
        cuda::transfer(picture.view(), inputs[i], cuda::per_thread_stream());
        cuda::synchronise(cuda::per_thread_stream());
        scope.leave();
      }
      job.finish_reading();
    });
  });
}

void BatchMaker::run_on_gpu() {
  for (std::size_t first = 0, end = 0; first < jobs_.size() && !is_stopped_; first = end) {
    end = open_part(first);
    std::vector<std::size_t> part;
    for (std::size_t place = first; place < end; ++place) {
      if (!jobs_[place].failure) part.push_back(place);
    }
    if (part.empty()) continue;
    std::vector<View> inputs(part.size());
    const auto place_inputs = [&](cuda::Scratch& memory) {
      for (std::size_t i = 0; i < part.size(); ++i) {
        const Size size = jobs_[part[i]].needed().size();
        inputs[i] = memory.image(size.width, size.height, jobs_[part[i]].input_format());
      }
    };
    // The pictures are counted first, so that one allocation can serve them all.
    cuda::Scratch counter;
    place_inputs(counter);
    cuda::Scratch memory(*gpu_, stream_.get());
    cuda::Scratch slices(reinterpret_cast<std::uintptr_t>(
        memory.allocate(round_up(counter.used_bytes(), input_granule_bytes))));
    place_inputs(slices);
    decode_part(part, inputs);
    if (is_stopped_) return;

    std::vector<Binding> runs;
    runs.reserve(part.size());
    for (std::size_t i = 0; i < part.size(); ++i) {
      ItemJob& job = jobs_[part[i]];
      if (job.failure) continue;
      admit(job);
      job.place(inputs[i], batch_.pictures.view(part[i]));
      runs.push_back(job.binding);
    }
    if (runs.empty()) continue;
    cuda::run_batch(runs, false,
                    {.gpu = gpu_->index(),
                     .stream = stream_.get(),
                     .waits = false,
                     .timing = nullptr,
                     .threads = threads_});
    memory.release();
    const bool has_work = std::ranges::any_of(jobs_, &ItemJob::needs_geometry);
    parallel_for(has_work ? std::ssize(part) : 0, threads_,
                 [&](std::size_t i) { jobs_[part[i]].attempt([&] { follow(part[i]); }); });
  }
}

void BatchMaker::keep_only(Tensor& tensor, std::span<const std::size_t> places) const {
  if (!tensor.data) return;
  const std::size_t size_bytes = tensor.picture_bytes();
  auto* const start = static_cast<std::byte*>(tensor.data.get());
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (places[i] == i) continue;
    if (tensor.device.kind == Device::Kind::cuda) {
      const cuda::Driver& cu = cuda::driver();
      cu.check(cu.cuMemcpyAsync(start + i * size_bytes, start + places[i] * size_bytes, size_bytes,
                                stream_.get()),
               "copy a picture");
    } else {
      std::memcpy(start + i * size_bytes, start + places[i] * size_bytes, size_bytes);
    }
  }
  tensor.count = places.size();
}

void BatchMaker::mix(const BatchRequest& request, std::span<const std::size_t> good) {
  std::vector<MixedPair> pairs;
  for (std::size_t i = 0; i < good.size(); ++i) {
    const std::size_t partner = request.partners[good[i]];
    LoadedItem& item = batch_.items[i];
    item.other_place = jobs_[partner].failure ? good[i] : partner;
    item.other_label = request.records[item.other_place].label;
    pairs.push_back({good[i], item.other_place, &item});
  }
  const Tensor unmixed = batch_.pictures;
  RunOptions running{.device = unmixed.device, .threads = threads_};
  if (gpu_ != nullptr) running.stream = stream_.get();
  batch_.pictures = gpu_ != nullptr ? tensors_.on_gpu(good.size(), unmixed.shape, stream_.get())
                                    : tensors_.on_host(good.size(), unmixed.shape);
  mix_pictures(unmixed, pairs, batch_.pictures, settings_.options, settings_.epoch, running);
}

void BatchMaker::upload(Tensor& tensor) const {
  if (!tensor.data || gpu_ == nullptr) return;
  const Tensor on_host =
      std::exchange(tensor, tensors_.on_gpu(tensor.count, tensor.shape, stream_.get()));
  const cuda::Driver& cu = cuda::driver();
  cu.check(cu.cuMemcpyAsync(tensor.data.get(), on_host.data.get(),
                            tensor.count * tensor.picture_bytes(), stream_.get()),
           "copy masks to the GPU");
  cuda::synchronise(stream_.get());
}

}  // namespace pixfuse::detail::io
