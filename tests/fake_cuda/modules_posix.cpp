// The fake NVRTC's "cubin" is a shared library's size, then the library. The fake driver runs it.

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "fake_cuda/host_device.hpp"
#include "fake_cuda/machine.hpp"
#include "fake_cuda/modules.hpp"

void fake_gpu::check_reachable(const void* address) {
  const auto place = reinterpret_cast<std::uintptr_t>(address);
  const auto holds = [=](const auto& allocations) {
    const auto after = allocations.upper_bound(place);
    return after != allocations.begin() &&
           place < std::prev(after)->first + std::prev(after)->second.size_bytes;
  };
  if (holds(fake_cuda::machine().allocations) || holds(fake_cuda::machine().leaving)) return;
  static_cast<void>(
      std::fputs("fake driver: a kernel read memory that a GPU can't reach\n", stderr));
  std::abort();
}

namespace fake_cuda {

void* load_module(const void* image) {
  std::uint64_t size = 0;
  std::memcpy(&size, image, sizeof size);
  // The file stays open, since the loader would mistake a reused descriptor number for a library
  // that it has loaded already.
  const int file = memfd_create("kernel", MFD_CLOEXEC);
  if (write(file, static_cast<const char*>(image) + sizeof size, size) < 0) return nullptr;
  return dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW | RTLD_LOCAL);
}

void* find_kernel(void* module, const char* name) {
  return dlsym(module, (std::string(name) + fake_gpu::description_suffix).c_str());
}

std::function<void()> prepare_launch(void* kernel, const Grid& grid, const void* parameter) {
  const auto description = *static_cast<const fake_gpu::Description*>(kernel);
  const auto* const first = static_cast<const char*>(parameter);
  return [=, copy = std::vector(first, first + description.parameter_bytes)] {
    fake_gpu::launch({grid.blocks, grid.layers}, grid.threads, grid.shared_bytes, description.call,
                     copy.data());
  };
}

}  // namespace fake_cuda
