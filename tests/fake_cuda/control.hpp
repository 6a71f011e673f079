#pragma once

// How tests steer the fake driver and the fake NVRTC, and see what was done to them.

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
  int compiled_architecture = 90;  ///< Of each kernel. Less, as if it came from older PTX.
  int gpus = 1;                    ///< At first, FAKE_CUDA_GPUS, if that is set.
  bool has_pools = true;
  std::size_t memory_bytes = std::size_t{4} << 30;
  bool can_pin = true;
  bool is_started = false;
  bool is_capturing = false;
  bool has_jpeg_engines = true;
  int jpeg_batch_ms = 0;
  int gpu_of_opengl = 0;  ///< Negative if the OpenGL context is another maker's.

  /// Of the calls whose names have this prefix, the one with this number, counted from 1, fails,
  /// and leaves its name in `failed_call`.
  std::string failing_prefix;
  int failing_call = 0;
  int calls = 0;
  std::string failed_call;
  /// If set, it gets 1 as a thread enters the driver, and -1 as it leaves.
  void (*on_depth_change)(int) = nullptr;

  int compilations = 0;
  int launches = 0;
  int jpeg_batches = 0;
  int decoded_jpegs = 0;
  int encoded_jpegs = 0;
  int most_busy_streams = 0;  ///< That had work waiting at one time.
  std::string last_architecture_option;

  // What is held now.
  int allocations = 0;  ///< On a GPU.
  int pinned_allocations = 0;
  std::size_t used_bytes = 0;
  int programs = 0;
  int modules = 0;
  int pools = 0;
  int retains = 0;
  int registered_textures = 0;
  int mapped_textures = 0;
  int surfaces = 0;
  int jpeg_handles = 0;
};

FAKE_API Control& control();
/// Counts a call, and says whether it is the one to fail.
FAKE_API bool should_fail(const char* name);
/// How many streams have work waiting.
FAKE_API int busy_streams();
/// How many contexts this thread has pushed.
FAKE_API int context_depth();

}  // namespace fake_cuda
