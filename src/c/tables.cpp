#include "c/barrier.hpp"
#include "c/convert.hpp"
#include "c/owned_images.hpp"

namespace c = pixfuse::detail::c;

// NOLINTNEXTLINE(readability-identifier-naming): the C header names it.
struct pxf_table {
  pixfuse::Table table;
};

const char* PXF_CALL pxf_pipeline_column(const pxf_pipeline* pipeline, size_t index) {
  if (pipeline == nullptr || index >= pipeline->columns.size()) return nullptr;
  return pipeline->columns[index].name.c_str();
}

pxf_status PXF_CALL pxf_run_to_table(const pxf_pipeline* pipeline, const pxf_view* in,
                                     pxf_table** out, const pxf_options* options) {
  return c::barrier([&] {
    pxf_table*& result = c::cleared(out, "out");
    const pixfuse::Pipeline& listing = c::to_pipeline(pipeline);
    const pixfuse::View input = c::to_input(pipeline, in);
    const pixfuse::RunOptions running = c::to_run_options(options);
    const auto metadata = c::metadata_of(input);
    result = new pxf_table{metadata ? listing.table(input, *metadata, running)
                                    : listing.table(input, running)};
  });
}

size_t PXF_CALL pxf_table_rows(const pxf_table* table) {
  return table != nullptr ? table->table.rows() : 0;
}

size_t PXF_CALL pxf_table_columns(const pxf_table* table) {
  return table != nullptr ? table->table.columns.size() : 0;
}

const double* PXF_CALL pxf_table_values(const pxf_table* table) {
  return table != nullptr ? table->table.values.data() : nullptr;
}

void PXF_CALL pxf_table_free(pxf_table* table) {
  delete table;
}

pxf_status PXF_CALL pxf_table_into(const pxf_pipeline* pipeline, const pxf_view* in, double* buffer,
                                   pxf_memory memory, size_t capacity, const pxf_options* options) {
  return c::barrier([&] {
    const pixfuse::Pipeline& listing = c::to_pipeline(pipeline);
    const pixfuse::View input = c::to_input(pipeline, in);
    const pixfuse::RunOptions running = c::to_run_options(options);
    const pixfuse::Values values{buffer, capacity, static_cast<pixfuse::Memory>(memory)};
    if (const auto metadata = c::metadata_of(input)) {
      listing.table_with_metadata(input, *metadata, values, running);
    } else {
      listing.table_into(input, values, running);
    }
  });
}
