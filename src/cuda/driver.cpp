#include "cuda/driver.hpp"

#include <pthread.h>

#include <atomic>

#include "core/fail.hpp"
#include "core/shared_library.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr const char* library_name = "libcuda.so.1";
constexpr int oldest_version = 11040;

enum class State { idle, started, inherited };
std::atomic<State> state = State::idle;

Driver open_table() {
  const std::optional<SharedLibrary> library = SharedLibrary::open(library_name);
  if (!library) {
    fail(ErrorCode::device_unavailable,
         "no NVIDIA driver was found ({}); install one for CUDA {} or later, or use the device cpu",
         library_name, version_text(oldest_version));
  }
  Driver table;
  bool complete = true;
#define PIXFUSE_BIND(name, parameters) complete = library->bind(#name, table.name) && complete;
  PIXFUSE_DRIVER_FUNCTIONS(PIXFUSE_BIND)
#undef PIXFUSE_BIND
  library->bind("cuStreamGetId", table.cuStreamGetId);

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

std::string error_name(const Driver& functions, Result result) {
  const char* name = nullptr;
  return functions.cuGetErrorName(result, &name) == success ? name
                                                            : fmt::format("error {}", result);
}

}  // namespace

void Driver::report(Result result, std::string_view action) const {
  fail(result == error_out_of_memory ? ErrorCode::out_of_memory : ErrorCode::device_failure,
       "CUDA failed to {}: {}", action, error_name(*this, result));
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
         result == error_no_device ? "found no GPU" : "didn't start",
         error_name(functions, result));
  }
  if (state.exchange(State::started) == State::idle) {
    pthread_atfork(nullptr, nullptr, [] { state = State::inherited; });
    // The kernels that this module has loaded must not be loaded again after each unloading.
    SharedLibrary::pin_self();
  }
  return functions;
}

const Driver* driver_if_loaded() {
  if (state == State::inherited) return nullptr;
  if (state == State::idle && !SharedLibrary::is_loaded("libcuda.so")) return nullptr;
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
