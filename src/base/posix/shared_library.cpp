#include "base/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <mutex>
#include <string_view>

namespace pixfuse::detail {

namespace {

// A child that is forked while a thread walks the loader's list of libraries inherits that list's
// lock in the locked state. This mutex makes a fork wait for the walk. The handlers are registered
// as the library loads, when no walk can be in progress.
std::mutex walk_mutex;
[[maybe_unused]] const int fork_waits_for_walk = pthread_atfork(
    [] { walk_mutex.lock(); }, [] { walk_mutex.unlock(); }, [] { walk_mutex.unlock(); });

}  // namespace

std::optional<SharedLibrary> SharedLibrary::open(const std::filesystem::path& name) {
  void* const handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return std::nullopt;
  return SharedLibrary(handle);
}

bool SharedLibrary::is_loaded(const char* name) {
  const auto matches = [](dl_phdr_info* module, std::size_t /*size*/, void* wanted) {
    const std::string_view path = module->dlpi_name;
    const std::string_view file = static_cast<char*>(wanted);
    return static_cast<int>(
        path.substr(path.rfind('/') + 1).starts_with(file.substr(0, file.find(".so") + 3)));
  };
  const std::lock_guard lock(walk_mutex);
  return dl_iterate_phdr(matches, const_cast<char*>(name)) != 0;
}

std::filesystem::path SharedLibrary::own_folder() {
  Dl_info self{};
  if (dladdr(&walk_mutex, &self) == 0) return {};
  // A relative name is of no use, since the working folder may have changed after loading.
  const std::filesystem::path file = self.dli_fname;
  return file.is_absolute() ? file.parent_path() : "";
}

void* SharedLibrary::find(const char* symbol) const {
  return dlsym(handle_, symbol);
}

}  // namespace pixfuse::detail
