#pragma once

#include <string>
#include <string_view>

#include "backend/cuda/runtime/driver_api.hpp"

namespace pixfuse::detail::cuda {

#if defined(_WIN32)
inline constexpr const char* driver_library = "nvcuda.dll";
#else
inline constexpr const char* driver_library = "libcuda.so.1";
#endif

/// The one table through which pixfuse calls the driver.
struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): declares a member.
#define PIXFUSE_MEMBER(name, parameters) Result(*name) parameters = nullptr;
  PIXFUSE_DRIVER_FUNCTIONS(PIXFUSE_MEMBER)
  PIXFUSE_GRAPHICS_FUNCTIONS(PIXFUSE_MEMBER)
#undef PIXFUSE_MEMBER

  /// Null before CUDA 12.
  Result (*cuStreamGetId)(Handle stream, unsigned long long* id) = nullptr;
  /// Null before CUDA 11.8.
  Result (*cuLaunchKernelEx)(const LaunchSettings* settings, Handle function, void** parameters,
                             void** extra) = nullptr;

  int version = 0;  ///< 12040 is CUDA 12.4.
  bool has_graphics = false;

  /// A result's name, such as "CUDA_ERROR_OUT_OF_MEMORY".
  [[nodiscard]] std::string error_name(Result result) const;

  /// Whether the stream is capturing a graph.
  [[nodiscard]] bool is_capturing(Handle stream) const;

  /// Throws unless a call succeeded. `action` completes "CUDA failed to ...".
  void check(Result result, std::string_view action) const {
    if (result != success) report(result, action);
  }

 private:
  [[noreturn]] void report(Result result, std::string_view action) const;
};

/// Loads and starts the driver on first use. Throws, saying what is missing, if it can't.
const Driver& driver();

/// The driver if the process has loaded it, or else null. Starts nothing, so its calls fail unless
/// someone else has started it.
const Driver* driver_if_loaded();

/// A version as text: "12.4" for 12040.
std::string version_text(int version);

}  // namespace pixfuse::detail::cuda
