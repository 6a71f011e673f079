// On Windows the real NVRTC makes real cubins, which nothing here can run. So a launch only marks
// the first byte of its target, which shows that the way to the GPU and back works.

#include <cstring>
#include <string>

#include "backend/cuda/kernels/arguments.hpp"
#include "fake_cuda/control.hpp"
#include "fake_cuda/modules.hpp"

namespace fake_cuda {

void* load_module(const void* image) {
  if (std::memcmp(image, "\177ELF", 4) != 0) return nullptr;
  // A cubin's names come before its table of sections.
  constexpr int table_offset_place = 0x28;
  std::size_t size = 0;
  std::memcpy(&size, static_cast<const char*>(image) + table_offset_place, sizeof size);
  return new std::string(static_cast<const char*>(image), size);
}

void* find_kernel(void* module, const char* name) {
  return static_cast<std::string*>(module)->find(name) != std::string::npos ? module : nullptr;
}

// The tests on Windows launch only the kernels of stages.
std::function<void()> prepare_launch(void* /*kernel*/, const Grid& /*grid*/,
                                     const void* parameter) {
  unsigned char* const target =
      static_cast<const pixfuse::kernels::Arguments*>(parameter)->target[0].data;
  return [target] { *target = '!'; };
}

}  // namespace fake_cuda

// NVRTC asks any driver that it finds for a share of its cache.
// NOLINTNEXTLINE(readability-identifier-naming): the driver's name.
extern "C" FAKE_API int cuGetExportTable(const void** table, const void* /*id*/) {
  constexpr int not_supported = 801;
  *table = nullptr;
  return not_supported;
}
