#include "support/gpu.hpp"

#include <cstdlib>
#include <map>
#include <mutex>

#include "backend/cuda/runtime/compiler/module.hpp"
#include "backend/cuda/runtime/gpu.hpp"
#include "backend/cuda/runtime/memory.hpp"
#include "base/pages.hpp"
#include "base/shared_library.hpp"

namespace test {
namespace {

namespace gpu = pf::detail::cuda;

template <class... Arguments>
void require_driver(const char* name, Arguments... arguments) {
  gpu::driver().check(call_driver(name, arguments...), name);
}

void copy_bytes(void* to, const void* from, std::size_t size, int index) {
  const gpu::ContextScope scope(gpu::Gpu::get(index).context());
  require_driver("cuMemcpyAsync", to, from, size, gpu::per_thread_stream());
  require_driver("cuStreamSynchronize", gpu::per_thread_stream());
}

// Watches launches by wrapping functions in the table through which pixfuse calls the driver. A
// launch gives only a handle, so each kernel's name is noted when its handle is looked up.
struct LaunchWatcher {
  gpu::Driver unwrapped;
  std::mutex mutex;
  std::map<gpu::Handle, std::string> entries;
  std::set<gpu::Handle> launched;
};

LaunchWatcher& watcher() {
  static LaunchWatcher instance;
  return instance;
}

gpu::Result get_named_function(gpu::Handle* function, gpu::Handle module, const char* symbol) {
  const gpu::Result result = watcher().unwrapped.cuModuleGetFunction(function, module, symbol);
  if (result == gpu::success) {
    const std::lock_guard lock(watcher().mutex);
    watcher().entries[*function] = symbol + gpu::entry_symbol("").size();
  }
  return result;
}

void note_launch(gpu::Handle function) {
  const std::lock_guard lock(watcher().mutex);
  watcher().launched.insert(function);
}

void watch_launches() {
  auto& table = const_cast<gpu::Driver&>(gpu::driver());
  watcher().unwrapped = table;
  table.cuModuleGetFunction = get_named_function;
  table.cuLaunchKernel = [](gpu::Handle function, auto... rest) {
    note_launch(function);
    return watcher().unwrapped.cuLaunchKernel(function, rest...);
  };
  if (table.cuLaunchKernelEx == nullptr) return;
  table.cuLaunchKernelEx = [](const gpu::LaunchSettings* settings, gpu::Handle function,
                              auto... rest) {
    note_launch(function);
    return watcher().unwrapped.cuLaunchKernelEx(settings, function, rest...);
  };
}

}  // namespace

std::string why_no_gpu() {
  static const std::string reason = [] {
    for (const pf::Finding& finding : pf::diagnose()) {
      if (!finding.ok && finding.subject != "cache") return finding.detail;
    }
    watch_launches();
    return std::string();
  }();
  if (!reason.empty() && std::getenv("PIXFUSE_TEST_NEEDS_GPU") != nullptr)
    throw std::runtime_error(reason);
  return reason;
}

bool gpu_is_fake() {
  return gpu::query_gpu(0).name == "Host fake driver";
}

std::set<std::string> kernels_launched_by(const std::function<void()>& work) {
  std::unique_lock lock(watcher().mutex);
  watcher().launched.clear();
  lock.unlock();
  work();
  lock.lock();
  std::set<std::string> entries;
  for (gpu::Handle function : watcher().launched) entries.insert(watcher().entries.at(function));
  return entries;
}

Buffer Buffer::from_pool(std::size_t size) {
  const gpu::Gpu& device = gpu::Gpu::get(0);
  const gpu::ContextScope scope(device.context());
  const auto scratch = std::make_shared<gpu::Scratch>(device, gpu::per_thread_stream());
  Buffer buffer;
  buffer.size_ = size;
  buffer.bytes_ = std::shared_ptr<void>(scratch->allocate(static_cast<std::int64_t>(size)),
                                        [&device, scratch](void*) {
                                          const gpu::ContextScope inner(device.context());
                                          scratch->release();
                                        });
  require_driver("cuStreamSynchronize", gpu::per_thread_stream());
  return buffer;
}

Buffer::Buffer(const Bytes& bytes, pf::Memory memory, int gpu)
    : size_(bytes.size()), memory_(memory), gpu_(gpu) {
  if (memory == pf::Memory::pinned) {
    const gpu::ContextScope scope(gpu::Gpu::get(gpu).context());
    void* address = nullptr;
    require_driver("cuMemAllocHost_v2", &address, size_);
    bytes_ = std::shared_ptr<void>(address,
                                   [](void* unused) { require_driver("cuMemFreeHost", unused); });
  } else {
    bytes_ = memory == pf::Memory::cuda ? gpu::allocate_zeroed(gpu, size_)
                                        : pf::detail::allocate_zeroed_pages(size_);
  }
  if (memory == pf::Memory::cuda) {
    copy_bytes(data(), bytes.data(), size_, gpu);
  } else {
    std::memcpy(data(), bytes.data(), size_);
  }
}

Bytes Buffer::read() const {
  if (memory_ != pf::Memory::cuda) return {data(), data() + size_};
  Bytes bytes(size_);
  copy_bytes(bytes.data(), data(), size_, gpu_);
  return bytes;
}

Stream::Stream(int gpu) {
  constexpr unsigned non_blocking = 1;
  const gpu::ContextScope scope(gpu::Gpu::get(gpu).context());
  void* handle = nullptr;
  require_driver("cuStreamCreate", &handle, non_blocking);
  stream_ = std::shared_ptr<void>(
      handle, [](void* unused) { require_driver("cuStreamDestroy_v2", unused); });
}

void Stream::wait() const {
  require_driver("cuStreamSynchronize", get());
}

void* driver_function(const char* name) {
  void (*function)() = nullptr;
  if (!pf::detail::SharedLibrary::open(gpu::driver_library).value().bind(name, function))
    throw std::runtime_error(std::string("the driver has no ") + name);
  return reinterpret_cast<void*>(function);
}

void reset_gpu() {
  require_driver("cuDevicePrimaryCtxReset_v2", gpu::query_gpu(0).device);
}

}  // namespace test
