#include "c/barrier.hpp"
#include "c/convert.hpp"
#include "c/owned_images.hpp"
#include "run/bind.hpp"

namespace c = pixfuse::detail::c;
using pixfuse::Pipeline;

namespace {

Pipeline parse(const char* text) {
  return Pipeline::parse(
      c::required(text, "the pipeline's text", "such as \"gray | box_blur(5)\""));
}

// Runs a pipeline, and passes the input's metadata to the output. If the input has none, an output
// pxf_image keeps its own, since the input's pixels may have been copied from it.
void run(const Pipeline& pipeline, const pixfuse::View& input, const pixfuse::View& output,
         const pixfuse::RunOptions& options) {
  const std::shared_ptr<const pixfuse::Metadata> metadata = c::metadata_of(input);
  if (!metadata) {
    pipeline.run(input, output, options);
    return c::note_levels(pipeline, input, output, options);
  }
  c::set_metadata(output, pipeline.run_with_metadata(input, *metadata, output, options));
}

}  // namespace

pxf_status PXF_CALL pxf_apply(const char* pipeline, const pxf_view* image) {
  return c::barrier([&] {
    const pixfuse::View view = c::to_view(image, "image");
    run(parse(pipeline), view, view, {});
  });
}

pxf_status PXF_CALL pxf_pipeline_parse(const char* text, pxf_pipeline** out) {
  return c::barrier([&] {
    pxf_pipeline*& result = c::cleared(out, "out");
    const Pipeline pipeline = parse(text);
    result = new pxf_pipeline{pipeline, pipeline.text(), pipeline.columns()};
  });
}

const char* PXF_CALL pxf_pipeline_text(const pxf_pipeline* pipeline) {
  return pipeline != nullptr ? pipeline->text.c_str() : "";
}

void PXF_CALL pxf_pipeline_free(pxf_pipeline* pipeline) {
  delete pipeline;
}

pxf_status PXF_CALL pxf_run(const pxf_pipeline* pipeline, const pxf_view* in, const pxf_view* out,
                            const pxf_options* options) {
  return c::barrier([&] {
    const pixfuse::View input = c::to_input(pipeline, in);
    run(c::to_pipeline(pipeline), input, c::to_view(out, "output"), c::to_run_options(options));
  });
}

pxf_status PXF_CALL pxf_run_to_image(const pxf_pipeline* pipeline, const pxf_view* in,
                                     pxf_image** out, const pxf_options* options) {
  return c::barrier([&] {
    pxf_image*& result = c::cleared(out, "out");
    const Pipeline& steps = c::to_pipeline(pipeline);
    const pixfuse::View input = c::to_input(pipeline, in);
    const pixfuse::RunOptions running = c::to_run_options(options);
    auto made = std::make_unique<pxf_image>(pixfuse::detail::new_image_for(steps, input, running));
    run(steps, input, made->image, running);
    result = made.release();
  });
}

pxf_status PXF_CALL pxf_measure(const pxf_pipeline* pipeline, const pxf_view* in, double* values,
                                size_t capacity, size_t* count, const pxf_options* options) {
  return pxf_measure_into(pipeline, in, values, PXF_MEMORY_HOST, capacity, count, options);
}

pxf_status PXF_CALL pxf_measure_into(const pxf_pipeline* pipeline, const pxf_view* in,
                                     double* values, pxf_memory memory, size_t capacity,
                                     size_t* count, const pxf_options* options) {
  return c::barrier([&] {
    if (count != nullptr) *count = 0;
    const Pipeline& measuring = c::to_pipeline(pipeline);
    const pixfuse::View input = c::to_input(pipeline, in);
    const pixfuse::RunOptions running = c::to_run_options(options);
    if (count != nullptr) *count = measuring.value_count(input.format, running);
    const pixfuse::Values buffer{values, capacity, static_cast<pixfuse::Memory>(memory)};
    if (const auto metadata = c::metadata_of(input)) {
      measuring.measure_with_metadata(input, *metadata, buffer, running);
    } else {
      measuring.measure_into(input, buffer, running);
    }
  });
}

pxf_status PXF_CALL pxf_output_shape(const pxf_pipeline* pipeline, const pxf_view* in,
                                     pxf_shape* out, const pxf_options* options) {
  return c::barrier([&] {
    pxf_shape& shape = c::cleared(out, "out");
    const pixfuse::Shape made = c::to_pipeline(pipeline).output_shape(c::to_input(pipeline, in),
                                                                      c::to_run_options(options));
    shape.value_count = made.value_count;
    if (made.value_count > 0) return;
    shape.width = made.width;
    shape.height = made.height;
    shape.format = c::from_format(made.format);
    shape.layout = static_cast<pxf_layout>(made.layout);
  });
}

pxf_status PXF_CALL pxf_prepare(const pxf_pipeline* pipeline, const pxf_view* in,
                                const pxf_view* out, const pxf_options* options) {
  return c::barrier([&] {
    const pixfuse::View input = c::to_input(pipeline, in);
    std::optional<pixfuse::View> output;
    if (out != nullptr) output = c::to_view(out, "output");
    c::to_pipeline(pipeline).prepare(input, output, c::to_run_options(options));
  });
}
