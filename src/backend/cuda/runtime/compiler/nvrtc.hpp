#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cuda/runtime/driver_api.hpp"
#include "base/shared_library.hpp"

namespace pixfuse::detail::cuda {

struct SourceFile {
  const char* name;
  const char* text;
};

/// The kernels' sources, embedded by the build.
std::span<const SourceFile> kernel_files();

/// Options that every compilation has, whatever the architecture.
std::span<const char* const> compile_options();

/// What a kernel is compiled for.
struct Target {
  int architecture;    ///< 90 is compute capability 9.0.
  int driver_version;  ///< As `Driver::version`.
};

struct Compiled {
  std::vector<std::byte> image;  ///< A cubin, or PTX if the GPU is newer than the compiler.
  std::string log;
};

/// NVIDIA's run-time compiler.
class Nvrtc {
 public:
  /// The newest NVRTC on this machine whose code the target can run. Throws, saying what to
  /// install, if there is none. PIXFUSE_NVRTC names a library to use instead of searching.
  static const Nvrtc& find(Target target);

  [[nodiscard]] Compiled compile(const std::string& source, int architecture,
                                 std::span<const char* const> more_options = {}) const;

  [[nodiscard]] int version() const { return version_; }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  class Program;

  Nvrtc(std::string path, const SharedLibrary& library);
  /// Why this compiler can't serve the target, or nothing if it can.
  [[nodiscard]] std::string objection(Target target) const;
  void check(Result result, std::string_view action) const;

  std::string path_;
  int version_ = 0;
  std::vector<int> architectures_;

  Result (*create_program_)(Handle*, const char*, const char*, int, const char* const*,
                            const char* const*) = nullptr;
  Result (*destroy_program_)(Handle*) = nullptr;
  Result (*compile_program_)(Handle, int, const char* const*) = nullptr;
  const char* (*error_string_)(Result) = nullptr;

  struct Output {
    Result (*size)(Handle, std::size_t*) = nullptr;
    Result (*get)(Handle, void*) = nullptr;
  };
  Output log_;
  Output cubin_;
  Output ptx_;
};

}  // namespace pixfuse::detail::cuda
