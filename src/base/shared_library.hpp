#pragma once

#include <filesystem>
#include <optional>

namespace pixfuse::detail {

/// A library opened at run time. It stays loaded until the process ends, because GPU drivers don't
/// survive being unloaded. pixfuse's own library stays loaded too, because its threads are never
/// joined.
class SharedLibrary {
 public:
  /// Opens a library, or returns nothing if it can't. `name` is a path, or a file name for the
  /// system's loader to search for. On Windows, only the program's folder and the system's are
  /// searched.
  static std::optional<SharedLibrary> open(const std::filesystem::path& name);
  /// Whether a library of this file name, in any version, is in the process. Loads nothing. The
  /// name must be a literal.
  static bool is_loaded(const char* name);
  /// The folder of the module that holds pixfuse. Empty if that isn't known.
  static std::filesystem::path own_folder();

  /// Points `function` at the symbol, and returns whether the library has it.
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
