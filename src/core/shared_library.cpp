#include "core/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <mutex>
#include <string_view>

namespace pixfuse::detail {

namespace {

// A child that is forked while a thread walks the loader's list inherits the list's lock, locked.
// So a fork waits for the walk. The handlers are set at load time, when no walk can be under way.
std::mutex walk_mutex;
[[maybe_unused]] const int fork_waits_for_walk = pthread_atfork(
    [] { walk_mutex.lock(); }, [] { walk_mutex.unlock(); }, [] { walk_mutex.unlock(); });

}  // namespace

std::optional<SharedLibrary> SharedLibrary::open(const std::string& name) {
  void* const handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return std::nullopt;
  return SharedLibrary(handle);
}

bool SharedLibrary::is_loaded(const char* prefix) {
  const auto matches = [](dl_phdr_info* module, std::size_t /*size*/, void* wanted) {
    const std::string_view path = module->dlpi_name;
    return static_cast<int>(
        path.substr(path.rfind('/') + 1).starts_with(static_cast<char*>(wanted)));
  };
  const std::lock_guard lock(walk_mutex);
  return dl_iterate_phdr(matches, const_cast<char*>(prefix)) != 0;
}

void SharedLibrary::pin_self() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&pin_self), &self) != 0) {
    // Fails, harmlessly, where pixfuse is linked into the program itself.
    dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

void* SharedLibrary::find(const char* symbol) const {
  return dlsym(handle_, symbol);
}

}  // namespace pixfuse::detail
