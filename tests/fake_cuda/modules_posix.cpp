// The fake NVRTC's "cubin" is a shared library's size, then the library. The fake driver runs it.

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "fake_cuda/host_device.hpp"
#include "fake_cuda/modules.hpp"

namespace fake_cuda {

using pixfuse::kernels::LongArguments;

void* load_module(const void* image) {
  std::uint64_t size = 0;
  std::memcpy(&size, image, sizeof size);
  // The file stays open, since the loader would take a reused number for a loaded library.
  const int file = memfd_create("kernel", MFD_CLOEXEC);
  if (write(file, static_cast<const char*>(image) + sizeof size, size) < 0) return nullptr;
  return dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW | RTLD_LOCAL);
}

void* find_kernel(void* module, const char* name) {
  return dlsym(module, name);
}

void run_kernel(void* kernel, const Grid& grid, const LongArguments& arguments) {
  // A kernel takes as much of the start as its own `Arguments` has.
  struct Call {
    void (*function)(LongArguments);
    LongArguments arguments;
  };
  const Call call{reinterpret_cast<void (*)(LongArguments)>(kernel), arguments};
  const auto body = [](const void* pointer) {
    const auto* const launched = static_cast<const Call*>(pointer);
    launched->function(launched->arguments);
  };
  fake_gpu::launch({grid.blocks, grid.layers}, grid.threads, grid.shared_bytes, body, &call);
}

}  // namespace fake_cuda
