#pragma once

#include <optional>
#include <string>

namespace pixfuse::detail {

/// A library opened at run time. It stays loaded until the process ends,
/// because GPU drivers don't survive being unloaded.
class SharedLibrary {
 public:
  /// `name` is a path, or a file name for the system's loader to search for.
  static std::optional<SharedLibrary> open(const std::string& name);
  /// Whether a library whose file name starts with `prefix` is in the process. Loads nothing.
  static bool is_loaded(const char* prefix);
  /// Keeps the module that holds pixfuse in memory, so that its threads outlive an unloading.
  static void pin_self();

  /// Points `function` at the symbol, and says whether there is one.
  template <class Function>
  bool bind(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(find(symbol));
    return function != nullptr;
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  [[nodiscard]] void* find(const char* symbol) const;

  void* handle_;
};

}  // namespace pixfuse::detail
