#pragma once

// Converts between the C interface's types and the C++ ones. Each conversion to C++ checks what
// can't be checked later, such as null pointers and reserved fields. A `role` is the name that an
// error message starts with, such as "input".

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <pixfuse/pixfuse.h>
#include <pixfuse/pipeline.hpp>

// NOLINTBEGIN(readability-identifier-naming): C's names.
struct pxf_pipeline {
  pixfuse::Pipeline pipeline;
  std::string text;
  std::vector<pixfuse::Column> columns;
};
// NOLINTEND(readability-identifier-naming)

namespace pixfuse::detail::c {

std::optional<Format> find_format(pxf_format format);
/// Works like `find_format`, but throws if there is no such format.
Format to_format(pxf_format format, std::string_view role);
pxf_format from_format(Format format);

View to_view(const pxf_view* view, std::string_view role);
pxf_view from_view(const View& view);

const Pipeline& to_pipeline(const pxf_pipeline* pipeline);
/// `in` may be null if the pipeline needs no input.
View to_input(const pxf_pipeline* pipeline, const pxf_view* in);

Device to_device(pxf_device device);
std::map<std::string, double> to_numbers(const pxf_named_number* numbers, std::size_t count);
std::map<std::string, NamedInput> to_inputs(const pxf_named_input* inputs, std::size_t count);
RunOptions to_run_options(const pxf_options* options);

/// Copies a caller's struct of options into one of `size` bytes, reading no more than its first
/// field, `struct_size`, says that it has. Throws if that is less than `least_size`, the struct's
/// size in the first release, or if it sets fields that this release doesn't have.
void read_sized(const void* from, void* to, std::size_t size, std::size_t least_size,
                std::string_view initializer);

/// Returns a copy of the caller's options, or the defaults if the pointer is null. `initializer`
/// names the struct's _INIT macro, for messages.
template <class Options>
Options read_options(const Options* options, std::size_t least_size, std::string_view initializer) {
  Options result{};
  if (options != nullptr) read_sized(options, &result, sizeof result, least_size, initializer);
  return result;
}

}  // namespace pixfuse::detail::c
