#pragma once

// The parts of the module, each in a file of its own.

#include <nanobind/nanobind.h>

namespace python {

void define_call(nanobind::module_& module);
void define_descriptions(nanobind::module_& module);
void define_files(nanobind::module_& module);
void define_images(nanobind::module_& module);
void define_loader(nanobind::module_& module);
void define_targets(nanobind::module_& module);

}  // namespace python
