#pragma once

// Lets tests configure the fake driver and the fake NVRTC, and see how the library has used them.

#include <cstddef>
#include <string>

#if defined(_WIN32)
#define FAKE_API __declspec(dllexport)
#else
#define FAKE_API __attribute__((visibility("default")))
#endif

namespace fake_cuda {

struct Control {
  int driver_version = 13000;
  int nvrtc_version = 13000;
  int architecture = 90;
  /// The architecture that each kernel reports. A lower one imitates a kernel from older PTX.
  int compiled_architecture = 90;
  int gpus = 1;  ///< The variable FAKE_CUDA_GPUS, if set, gives the initial value.
  bool has_pools = true;
  std::size_t memory_bytes = std::size_t{4} << 30;
  bool can_pin = true;
  bool is_started = false;
  bool is_capturing = false;
  int gpu_of_opengl = 0;  ///< Negative if the OpenGL context isn't on an NVIDIA GPU.

  /// Calls whose names start with `failing_prefix` are counted in `calls`. The one that brings the
  /// count to `failing_call` fails, and leaves its name in `failed_call`.
  std::string failing_prefix;
  int failing_call = 0;
  int calls = 0;
  std::string failed_call;
  /// If set, this is called with 1 as a thread enters the driver, and with -1 as it leaves.
  void (*on_depth_change)(int) = nullptr;

  // Counts of the work that has been done.
  int compilations = 0;
  int launches = 0;
  int most_busy_streams = 0;  ///< The most streams that had work waiting at one time.
  std::string last_architecture_option;

  // Counts of the resources that are held now, for finding leaks.
  int allocations = 0;  ///< Allocations of device memory.
  int pinned_allocations = 0;
  std::size_t used_bytes = 0;
  int programs = 0;
  int modules = 0;
  int pools = 0;
  int retains = 0;
  int registered_textures = 0;
  int mapped_textures = 0;
  int surfaces = 0;
};

FAKE_API Control& control();
/// Counts a call of the named function, and returns whether it must fail: see `failing_call`.
FAKE_API bool should_fail(const char* name);
/// How many streams have work waiting.
FAKE_API int busy_streams();
/// How many contexts this thread has pushed.
FAKE_API int context_depth();

}  // namespace fake_cuda
