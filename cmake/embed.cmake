# Run with -P: writes OUTPUT, a C++ file that holds each of FILES (paths below ROOT) for NVRTC.
set(rows "")
foreach(name IN LISTS FILES)
  file(READ ${ROOT}/${name} text)
  # MSVC limits each piece of a literal to 16 KB.
  string(REPLACE "\n}\n" "\n}\n)pixfuse\" R\"pixfuse(" text "${text}")
  string(APPEND rows "      {\"${name}\", R\"pixfuse(${text})pixfuse\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"backend/cuda/runtime/compiler/nvrtc.hpp\"

namespace pixfuse::detail::cuda {

std::span<const SourceFile> kernel_files() {
  static constexpr SourceFile files[] = {
${rows}  };
  return files;
}

}  // namespace pixfuse::detail::cuda
")
