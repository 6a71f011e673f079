#include "core/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <string_view>

namespace pixfuse::detail {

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
  return dl_iterate_phdr(matches, const_cast<char*>(prefix)) != 0;
}

void SharedLibrary::pin_self() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&pin_self), &self) != 0) {
    // Fails, harmlessly, where pixfuse is linked into the program itself.
    dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

void SharedLibrary::close() {
  dlclose(handle_);
}

void* SharedLibrary::find(const char* symbol) const {
  return dlsym(handle_, symbol);
}

}  // namespace pixfuse::detail
