#pragma once

#include <memory>

#include "backend/cuda/runtime/driver_api.hpp"

namespace pixfuse::detail::cuda {

/// Owns a handle, which `release` gives back to the driver.
class Owned {
 public:
  using Release = void (*)(Handle);
  Owned() = default;
  Owned(Handle handle, Release release) : handle_(handle, release) {}
  [[nodiscard]] Handle get() const { return handle_.get(); }
  /// Forgets the handle without releasing it, for when its context has been destroyed.
  void abandon() { static_cast<void>(handle_.release()); }

 private:
  std::unique_ptr<void, Release> handle_{nullptr, nullptr};
};

}  // namespace pixfuse::detail::cuda
