#pragma once

#include <string_view>

#include <pixfuse/pixfuse.h>

#include "base/fail.hpp"

namespace pixfuse::detail::c {

/// Keeps the message of the exception in flight for `pxf_last_error`, and returns its status.
pxf_status record_failure() noexcept;

/// The one place where exceptions stop. Every function that returns a status is a call of this.
template <class Work>
pxf_status barrier(const Work& work) noexcept {
  try {
    work();
    return PXF_OK;
  } catch (...) {
    return record_failure();
  }
}

/// Throws if the pointer is null. `wanted` completes "it must be".
template <class T>
T* required(T* pointer, std::string_view name, std::string_view wanted) {
  if (pointer == nullptr)
    fail(ErrorCode::invalid_argument, "{} is null; it must be {}", name, wanted);
  return pointer;
}

/// Where a result goes, cleared, so that it is null or zero after a failure.
template <class T>
T& cleared(T* result, std::string_view name) {
  return *required(result, name, "the address of a variable for the result") = {};
}

}  // namespace pixfuse::detail::c
