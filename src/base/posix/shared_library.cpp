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
  // The last name that wasn't found is still absent unless a library has been loaded since.
  struct Search {
    const char* name;
    unsigned long long loads;
    bool is_found;
  };
  static Search missed{};
  const auto look = [](dl_phdr_info* module, std::size_t /*size*/, void* own) {
    Search& search = *static_cast<Search*>(own);
    search.loads = module->dlpi_adds;
    if (search.name == missed.name && search.loads == missed.loads) return 1;
    const std::string_view path = module->dlpi_name;
    const std::string_view file = search.name;
    search.is_found =
        path.substr(path.rfind('/') + 1).starts_with(file.substr(0, file.find(".so") + 3));
    return search.is_found ? 1 : 0;
  };
  const std::lock_guard lock(walk_mutex);
  Search search{name, 0, false};
  dl_iterate_phdr(look, &search);
  if (!search.is_found) missed = search;
  return search.is_found;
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
