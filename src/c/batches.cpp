#include <algorithm>
#include <vector>

#include <pixfuse/batch.hpp>

#include "c/barrier.hpp"
#include "c/convert.hpp"
#include "c/owned_images.hpp"

struct pxf_prepared_batch {  // NOLINT(readability-identifier-naming): C's name.
  pixfuse::PreparedBatch batch;
};

namespace c = pixfuse::detail::c;

namespace {

pixfuse::BatchItem to_item(const pxf_pipeline* pipeline, const pxf_batch_item& item) {
  if ((item.flip & ~(PXF_FLIP_HORIZONTAL | PXF_FLIP_VERTICAL)) != 0 ||
      std::ranges::any_of(item.reserved, [](std::int32_t field) { return field != 0; })) {
    pixfuse::detail::fail(pixfuse::ErrorCode::invalid_argument,
                          "its flip isn't made of PXF_FLIP_ constants, or its reserved fields "
                          "aren't zero; start from {{0}}");
  }
  pixfuse::BatchItem result{c::to_input(pipeline, item.in), c::to_view(item.out, "output")};
  if ((item.crop_x | item.crop_y | item.crop_width | item.crop_height) != 0)
    result.crop = {item.crop_x, item.crop_y, item.crop_width, item.crop_height};
  result.flip_horizontal = (item.flip & PXF_FLIP_HORIZONTAL) != 0;
  result.flip_vertical = (item.flip & PXF_FLIP_VERTICAL) != 0;
  result.numbers = c::to_numbers(item.numbers, item.number_count);
  result.inputs = c::to_inputs(item.inputs, item.input_count);
  return result;
}

std::vector<pixfuse::BatchItem> to_items(const pxf_pipeline* pipeline, const pxf_batch_item* items,
                                         std::size_t count) {
  if (count > 0) c::required(items, "items", "the address of as many as the count");
  if (count > INT32_MAX) {
    pixfuse::detail::fail(pixfuse::ErrorCode::limit_exceeded,
                          "items: there are {}; there may be {}", count, INT32_MAX);
  }
  std::vector<pixfuse::BatchItem> result;
  result.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    pixfuse::detail::naming_one("item", i, [&] { result.push_back(to_item(pipeline, items[i])); });
  return result;
}

// Adjusts the pipeline for s16 inputs on the 8-bit scale (see `Metadata::has_8_bit_levels`). One
// pipeline serves the whole batch, so either all the inputs or none must be on that scale.
pixfuse::Pipeline for_levels_of(const pixfuse::Pipeline& pipeline,
                                const std::vector<pixfuse::BatchItem>& items) {
  const auto has_8_bit_levels = [](const pixfuse::BatchItem& item) {
    if (item.input.format.sample != pixfuse::Sample::s16) return false;
    const auto metadata = c::metadata_of(item.input);
    return metadata && metadata->has_8_bit_levels;
  };
  const std::ptrdiff_t count = std::ranges::count_if(items, has_8_bit_levels);
  if (count != 0 && count != std::ssize(items)) {
    pixfuse::detail::fail(
        pixfuse::ErrorCode::format_mismatch,
        "items: only some inputs have the levels of 8 bits that sobel leaves; convert them first");
  }
  return pipeline.for_levels_of({.has_8_bit_levels = count != 0});
}

void note_levels(const pixfuse::Pipeline& pipeline, const std::vector<pixfuse::BatchItem>& items,
                 const pixfuse::RunOptions& options) {
  for (const pixfuse::BatchItem& item : items) {
    if (item.output.format.sample != pixfuse::Sample::s16) continue;
    pixfuse::RunOptions own{.numbers = item.numbers, .inputs = item.inputs};
    own.numbers.insert(options.numbers.begin(), options.numbers.end());
    own.inputs.insert(options.inputs.begin(), options.inputs.end());
    c::note_levels(pipeline, item.input, item.output, own);
  }
}

}  // namespace

pxf_status PXF_CALL pxf_run_batch(const pxf_pipeline* pipeline, const pxf_batch_item* items,
                                  size_t count, const pxf_options* options) {
  return c::barrier([&] {
    const std::vector<pixfuse::BatchItem> batch = to_items(pipeline, items, count);
    const pixfuse::Pipeline steps = for_levels_of(c::to_pipeline(pipeline), batch);
    const pixfuse::RunOptions running = c::to_run_options(options);
    pixfuse::run_batch(steps, batch, running);
    note_levels(steps, batch, running);
  });
}

pxf_status PXF_CALL pxf_prepare_batch(const pxf_pipeline* pipeline, const pxf_batch_item* items,
                                      size_t count, pxf_prepared_batch** out,
                                      const pxf_options* options) {
  return c::barrier([&] {
    pxf_prepared_batch*& result = c::cleared(out, "out");
    const std::vector<pixfuse::BatchItem> batch = to_items(pipeline, items, count);
    const pixfuse::Pipeline steps = for_levels_of(c::to_pipeline(pipeline), batch);
    const pixfuse::RunOptions running = c::to_run_options(options);
    const pixfuse::PreparedBatch prepared(steps, batch, running);
    note_levels(steps, batch, running);
    result = new pxf_prepared_batch{prepared};
  });
}

pxf_status PXF_CALL pxf_prepared_batch_run(const pxf_prepared_batch* batch,
                                           const pxf_options* options) {
  return c::barrier([&] {
    c::required(batch, "batch", "one that pxf_prepare_batch made")
        ->batch.run(c::to_run_options(options).stream);
  });
}

void PXF_CALL pxf_prepared_batch_free(pxf_prepared_batch* batch) {
  delete batch;
}
