#include "base/shared_library.hpp"

#include "base/windows/system.hpp"

namespace pixfuse::detail {
namespace {

namespace fs = std::filesystem;

// Returns this library's module, and pins it. It must never be unloaded, because its threads are
// never joined.
HMODULE pinned_own_module() noexcept {
  static const wchar_t within = 0;
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     &within, &module);
  return module;
}

HINSTANCE__* const own_module = pinned_own_module();

}  // namespace

// The search never includes the current folder, where a DLL may have arrived with someone's
// pictures.
std::optional<SharedLibrary> SharedLibrary::open(const fs::path& name) {
  const std::wstring file = name.has_parent_path() ? full_name(name) : name.native();
  const DWORD beside = name.has_parent_path() ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0;
  // Without this error mode, a damaged DLL would bring up a dialog.
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  void* const handle =
      LoadLibraryExW(file.c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | beside);
  SetThreadErrorMode(mode, nullptr);
  if (handle == nullptr) return std::nullopt;
  return SharedLibrary(handle);
}

bool SharedLibrary::is_loaded(const char* name) {
  return GetModuleHandleA(name) != nullptr;
}

fs::path SharedLibrary::own_folder() {
  return fs::path(system_text([](wchar_t* text, DWORD size) {
           return GetModuleFileNameW(own_module, text, size);
         }))
      .parent_path();
}

void* SharedLibrary::find(const char* symbol) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), symbol));
}

}  // namespace pixfuse::detail
