#pragma once

#include <string_view>

#include <pixfuse/pixfuse.h>

#include "base/fail.hpp"

namespace pixfuse::detail::c {

/// Keeps the message of the exception in flight for `pxf_last_error`, and returns its status.
pxf_status record_failure() noexcept;

/// Calls `work`, and turns any exception into a status, so that none reaches C code. Every C
/// function that returns a status does its work through this.
template <class Work>
pxf_status barrier(const Work& work) noexcept {
  try {
    work();
    return PXF_OK;
  } catch (...) {
    return record_failure();
  }
}

/// Returns the pointer, or throws "NAME is null; it must be WANTED".
template <class T>
T* required(T* pointer, std::string_view name, std::string_view wanted) {
  if (pointer == nullptr)
    fail(ErrorCode::invalid_argument, "{} is null; it must be {}", name, wanted);
  return pointer;
}

/// Checks an output parameter, clears it, and returns a reference to it. The caller's variable is
/// then null or zero if the call fails.
template <class T>
T& cleared(T* result, std::string_view name) {
  return *required(result, name, "the address of a variable for the result") = {};
}

}  // namespace pixfuse::detail::c
