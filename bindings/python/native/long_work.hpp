#pragma once

#include <nanobind/nanobind.h>
#include <pixfuse/interruption.hpp>

namespace python {

/// Python's identifier of its main thread, the only one that handles signals.
inline unsigned long main_thread = 0;

/// Calls `work` without the GIL. Ctrl-C, or any signal whose handler raises, stops its pipelines.
template <class Work>
void interruptibly(const Work& work) {
  const pixfuse::Interruptible scope([] {
    if (PyThread_get_thread_ident() != main_thread) return;
    const nanobind::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
  });
  try {
    const nanobind::gil_scoped_release others_may_run;
    work();
  } catch (...) {
    scope.throw_if_stopped();
    throw;
  }
  scope.throw_if_stopped();
}

}  // namespace python
