#include "backend/cuda/runtime/driver.hpp"

#include <atomic>

#include "base/fail.hpp"
#include "base/process.hpp"
#include "base/shared_library.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr bool is_64_bit = sizeof(void*) == 8;
constexpr int oldest_version = 11040;

enum class State { idle, started, inherited };
std::atomic<State> state = State::idle;

Driver open_table() {
  if (!is_64_bit) {
    fail(ErrorCode::device_unavailable,
         "CUDA needs a 64-bit process; build the program for x64 (in .NET, set PlatformTarget), or "
         "use the device cpu");
  }
  const std::optional<SharedLibrary> library = SharedLibrary::open(driver_library);
  if (!library) {
    fail(ErrorCode::device_unavailable,
         "no NVIDIA driver was found ({}); install one for CUDA {} or later, or use the device cpu",
         driver_library, version_text(oldest_version));
  }
  Driver table;
  bool complete = true;
#define PIXFUSE_BIND(name, parameters) complete = library->bind(#name, table.name) && complete;
  PIXFUSE_DRIVER_FUNCTIONS(PIXFUSE_BIND)
#undef PIXFUSE_BIND
  table.has_graphics = true;
#define PIXFUSE_BIND(name, parameters) table.has_graphics &= library->bind(#name, table.name);
  PIXFUSE_GRAPHICS_FUNCTIONS(PIXFUSE_BIND)
#undef PIXFUSE_BIND
  library->bind("cuStreamGetId", table.cuStreamGetId);
  library->bind("cuLaunchKernelEx", table.cuLaunchKernelEx);

  if (complete) table.check(table.cuDriverGetVersion(&table.version), "give its version");
  if (table.version < oldest_version) {
    fail(ErrorCode::device_unavailable,
         "the NVIDIA driver is too old; install one for CUDA {} or later",
         version_text(oldest_version));
  }
  return table;
}

const Driver& table() {
  static const Driver functions = open_table();
  return functions;
}

}  // namespace

std::string Driver::error_name(Result result) const {
  const char* name = nullptr;
  return cuGetErrorName(result, &name) == success ? name : fmt::format("error {}", result);
}

bool Driver::is_capturing(Handle stream) const {
  int status = 0;
  check(cuStreamIsCapturing(stream, &status), "identify the stream");
  return status != 0;
}

void Driver::report(Result result, std::string_view action) const {
  fail(result == error_out_of_memory ? ErrorCode::out_of_memory : ErrorCode::device_failure,
       "CUDA failed to {}: {}", action, error_name(result));
}

const Driver& driver() {
  if (state == State::started) return table();
  if (state == State::inherited) {
    fail(ErrorCode::device_unavailable,
         "CUDA was started before this process was forked, and can't be used in the child; use the "
         "device cpu, or start the child as a new program");
  }
  const Driver& functions = table();
  if (const Result result = functions.cuInit(0); result != success) {
    fail(ErrorCode::device_unavailable,
         "the NVIDIA driver {} ({}); check nvidia-smi and CUDA_VISIBLE_DEVICES, or use the device "
         "cpu",
         result == error_no_device ? "found no GPU" : "didn't start", functions.error_name(result));
  }
  if (state.exchange(State::started) == State::idle)
    on_fork_in_child([] { state = State::inherited; });
  return functions;
}

const Driver* driver_if_loaded() {
  if (!is_64_bit || state == State::inherited) return nullptr;
  if (state == State::idle && !SharedLibrary::is_loaded(driver_library)) return nullptr;
  try {
    return &table();
  } catch (const Error&) {
    return nullptr;  // A driver that pixfuse can't use is no obstacle to the CPU.
  }
}

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace pixfuse::detail::cuda
