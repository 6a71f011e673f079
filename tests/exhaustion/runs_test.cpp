// Pipelines on the CPU and on the fake driver, and the C interface. This process starts neither
// threads nor CUDA, so each forked child meets what is done on first use.

#include <pixfuse/pixfuse.h>

#include "backend/cuda/executor.hpp"
#include "backend/cuda/runtime/compiler/disk_cache.hpp"
#include "exhaustion/jobs.hpp"
#include "run/bind.hpp"

namespace test {
namespace {

const pf::RunOptions on_threads{.device = pf::cpu(), .threads = 3};
const pf::RunOptions on_gpu{.device = pf::cuda(), .threads = 1};

TEST(NoHostMemory, IsReportedByParsingPrintingAndExplaining) {
  std::string text;
  fail_each_allocation(that_may_throw_bad_alloc(
      {"parse",
       [&] {
         const pf::Pipeline pipeline =
             pf::Pipeline::parse("subtract(box_blur(2)) | map(v * x / 9)") | pf::threshold(9);
         const auto stages = pipeline.explain(pf::gray8, on_gpu);
         text = pipeline.text() + stages.back().method;
       },
       [&] { return std::exchange(text, ""); }}));
}

// A pipeline keeps its plans, so each attempt gets one that has none.
Job run_of_new_pipeline(const std::string& text, const pf::Image& input,
                        const pf::RunOptions& options) {
  const auto pipeline = std::make_shared<pf::Pipeline>();
  const auto values = std::make_shared<std::vector<double>>();
  const auto output = std::make_shared<pf::Image>();
  const auto attempt = [=, &input, &options] {
    if (pipeline->measures()) {
      *values = pipeline->measure(input, options);
    } else {
      pipeline->run(input, *output, options);
    }
  };
  const auto take = [=, &input] {
    std::string result = take_image(*output);
    for (const double value : std::exchange(*values, {})) result += std::to_string(value);
    *pipeline = pf::Pipeline::parse(text);
    const pf::Shape shape = pf::Pipeline::parse(text).output_shape(input);
    if (shape.value_count == 0) *output = pf::Image(shape.width, shape.height, shape.format);
    return result;
  };
  return {text, attempt, take, false};
}

TEST(NoHostMemory, IsReportedByEachSkeletonOnTheCpu) {
  const pf::Image input = picture_for_jobs();
  for (const char* const text :
       {"gray | gamma(2)", "box_blur(2) | gaussian_blur(1)", "resize(9, 7) | median(3)",
        "gray | dilate(2) | canny(9%, 30%)", "rotate(10) | pad(1)", "gray | equalize", "stddev"})
    fail_each_allocation(run_of_new_pipeline(text, input, on_threads));
}

TEST(NoHostMemory, IsReportedFromThePoolsThreads) {
  const pf::Image input = picture_for_jobs(1024, 512, pf::gray8);
  pf::Image output(1024, 512, pf::gray8);
  const pf::Pipeline blur = pf::box_blur(1) | pf::erode(1);
  isolated([&] {
    pf::Timing timing;
    blur.run(input, output, {.device = pf::cpu(), .threads = 3, .timing = &timing});
    EXPECT_TRUE(contains(timing.device, {"threads"}));
  });
  fail_each_allocation(
      filling_job("threads", output, [&] { blur.run(input, output, on_threads); }));
}

TEST(NoHostMemory, IsReportedByNewImagesAndTheirCopies) {
  const pf::Image input = picture_for_jobs();
  const pf::Pipeline invert = pf::invert();
  fail_each_allocation(that_may_throw_bad_alloc(
      image_job("images", [&] { return invert(pf::Image(input.view()), on_threads); })));
}

std::vector<pf::BatchItem> two_crops_of(const pf::Image& input, pf::Image& output) {
  return {{input, output.view().region(0, 0, 16, 1), {{0, 0, 32, 2}}},
          {input, output.view().region(0, 1, 16, 1), {{33, 0, 9, 1}}, true}};
}

TEST(NoHostMemory, IsReportedByBatches) {
  const pf::Image input = picture_for_jobs(48, 2, pf::gray8);
  pf::Image output(16, 2, pf::gray8);
  const auto pipeline = pf::Pipeline::parse("resize(16, 1) | invert");
  const std::vector<pf::BatchItem> items = two_crops_of(input, output);
  fail_each_allocation(filling_job("batches", output, [&] {
    pf::run_batch(pipeline, items, on_threads);
    pf::PreparedBatch(pipeline, items, on_threads).run();
  }));
}

// The fake NVRTC is too slow to run again for each failed allocation, so kernels come from the
// cache.
void fail_each_allocation_with_cached_kernels(const Job& job) {
  isolated([&] {
    job.take_result();
    job.attempt();
    job.take_result();
  });
  fail_each_allocation(job);
}

TEST(NoHostMemory, IsReportedByRunsOnAGpu) {
  const pf::Image input = picture_for_jobs(20, 3, pf::gray8);
  for (const char* const text : {"box_blur(9)", "resize(16, 2)", "sum"})
    fail_each_allocation_with_cached_kernels(run_of_new_pipeline(text, input, on_gpu));
}

TEST(NoHostMemory, IsReportedByStrips) {
  const pf::Image input = picture_for_jobs(20, 6, pf::gray8);
  pf::Image output(20, 6, pf::gray8);
  const pf::detail::Binding job = pf::detail::bind_for_run(pf::invert(), input, output, {});
  fail_each_allocation_with_cached_kernels(
      that_may_throw_bad_alloc(filling_job("strips", output, [&] {
        pf::detail::cuda::run(
            job,
            {.gpu = 0, .stream = {}, .waits = true, .timing = nullptr, .least_strip_bytes = 1});
      })));
}

TEST(NoHostMemory, IsReportedByImagesAndBatchesOnAGpu) {
  const pf::Image picture = picture_for_jobs(48, 2, pf::gray8);
  const auto pipeline = pf::Pipeline::parse("resize(16, 1) | invert");
  fail_each_allocation_with_cached_kernels(that_may_throw_bad_alloc(image_job("batches", [&] {
    const pf::Image input = picture.to(pf::cuda());
    pf::Image output(16, 2, pf::gray8, pf::cuda());
    pf::run_batch(pipeline, two_crops_of(input, output), {.stream = nullptr});
    pf::PreparedBatch(pipeline, two_crops_of(input, output)).run();
    return output;
  })));
}

TEST(NoHostMemory, IsReportedByFilesOnAGpu) {
  const pf::Image picture = picture_for_jobs(16, 8, pf::gray8);
  const TemporaryFolder inputs;
  const std::filesystem::path input = inputs / "in.jpg";
  pf::save(picture, input, {.threads = 1});
  const pf::Pipeline invert = pf::invert();
  for (const char* const name : {"out.jpg", "out.png"}) {
    const TemporaryFolder folder;
    fail_each_allocation_with_cached_kernels(
        that_may_throw_bad_alloc(file_job(folder, name, [&](const auto& path) {
          pf::GpuJpeg().run_file(invert, input, path, {.save = {.effort = 1, .sync = false}});
        })));
  }
}

TEST(NoHostMemory, IsReportedByTheKernelCache) {
  const TemporaryFolder folder;
  const pf::detail::cuda::DiskCache cache(folder / "cache", 2500);
  const std::vector<std::byte> kernel(1000);
  for (const char* const key : {"first", "second"}) cache.store(key, kernel);
  bool has_stored = false;
  fail_each_allocation(
      that_may_throw_bad_alloc({"cache",
                                [&] {
                                  cache.store("third", kernel);
                                  has_stored = true;
                                },
                                [&] {
                                  EXPECT_EQ(cache.find("third").value_or(kernel), kernel);
                                  return std::exchange(has_stored, false) ? "stored" : "";
                                }}));
}

// Exceptions need memory too, so the status is all that is passed on.
TEST(NoHostMemory, IsAStatusInC) {
  pf::Image picture = picture_for_jobs();
  const pxf_view view = pxf_host_view(picture.data(), picture.size_bytes(), 40, 24, 0, PXF_RGBA8);
  const TemporaryFolder folder;
  const pf::Error no_memory(pf::ErrorCode::out_of_memory, "the status says so");
  const auto require = [&](pxf_status status) {
    if (status == PXF_OK) return;
    if (status == PXF_ERROR_OUT_OF_MEMORY && *pxf_last_error() != 0) throw pf::Error(no_memory);
    std::abort();
  };
  Job job = file_job(folder, "out.png", [&](const std::filesystem::path& path) {
    struct Handles {
      ~Handles() {
        pxf_pipeline_free(blur);
        pxf_pipeline_free(mean);
        pxf_prepared_batch_free(batch);
        for (pxf_image* const image : {blurred, decoded, loaded}) pxf_image_free(image);
        pxf_bytes_free(bytes);
      }
      pxf_pipeline* blur;
      pxf_pipeline* mean;
      pxf_prepared_batch* batch;
      pxf_image* blurred;
      pxf_image* decoded;
      pxf_image* loaded;
      void* bytes;
    } own{};
    std::size_t size = 0;
    std::array<double, 4> means{};
    require(pxf_pipeline_parse("box_blur(1)", &own.blur));
    require(pxf_pipeline_parse("mean", &own.mean));
    require(pxf_run_to_image(own.blur, &view, &own.blurred, nullptr));
    require(pxf_apply("invert", pxf_image_view(own.blurred)));
    require(pxf_measure(own.mean, &view, means.data(), means.size(), &size, nullptr));
    require(pxf_encode(pxf_image_view(own.blurred), PXF_FILE_TGA, &own.bytes, &size, nullptr));
    require(pxf_decode(own.bytes, size, &own.decoded, nullptr));
    pxf_batch_item item{};
    item.in = pxf_image_view(own.decoded);
    item.out = pxf_image_view(own.blurred);
    require(pxf_prepare_batch(own.blur, &item, 1, &own.batch, nullptr));
    require(pxf_prepared_batch_run(own.batch, nullptr));
    require(pxf_save(item.out, path.c_str(), nullptr));
    require(pxf_load(path.c_str(), &own.loaded, nullptr));
  });
  job.is_all_or_nothing = false;
  fail_each_allocation(job);
}

}  // namespace
}  // namespace test
