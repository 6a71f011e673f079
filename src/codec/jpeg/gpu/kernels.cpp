#include "codec/jpeg/gpu/kernels.hpp"

#include <span>
#include <vector>

#include <fmt/format.h>

#include "codec/jpeg/gpu/decode_kernel_records.hpp"
#include "codec/jpeg/gpu/encode_kernel_records.hpp"

namespace pixfuse::detail::io::jpeg {

namespace {

using namespace kernels::jpeg;  // NOLINT(google-build-using-namespace)

struct Kernel {
  std::string_view name;
  int threads;
  std::size_t shared_bytes;
};

struct Family {
  std::string_view title;
  std::string_view file;
  std::string_view parameter;
  std::span<const Kernel> kernels;  // In the order of their entries.
};

Family family_of(DecoderEntry /*any*/) {
  constexpr std::size_t sum_bytes = sum_threads / 32 * sizeof(std::uint32_t);
  static constexpr std::array list{Kernel{"make_lookups", 256, 0},
                                   Kernel{"guess_states", chunk_threads, sizeof(ChunkMemory)},
                                   Kernel{"mend_seams", chunk_threads, sizeof(ChunkMemory)},
                                   Kernel{"place_blocks", sum_threads, sum_bytes},
                                   Kernel{"index_blocks", chunk_threads, sizeof(ChunkMemory)},
                                   Kernel{"sum_dc", sum_threads, sum_bytes},
                                   Kernel{"reconstruct_blocks", tile_blocks, sizeof(TileMemory)},
                                   Kernel{"convert_colors", color_threads, 0}};
  return {"jpeg decoder", "reconstruct", "Decoding", list};
}

Family family_of(EncoderEntry /*any*/) {
  static constexpr std::array list{
      Kernel{"split_components", group_tile_width * group_tile_height, 0},
      Kernel{"quantize_blocks", run_blocks, 0},
      Kernel{"count_symbols", run_blocks, offsetof(RunMemory, words)},
      Kernel{"code_runs", run_blocks, sizeof(RunMemory)},
      Kernel{"measure_runs", run_blocks, offsetof(RunMemory, symbols)},
      Kernel{"write_scans", run_blocks, offsetof(RunMemory, symbols)}};
  return {"jpeg encoder", "pack", "Encoding", list};
}

}  // namespace

template <class Entry>
std::string Kernels<Entry>::source() {
  const Family family = family_of(Entry());
  std::string text = fmt::format(
      "#include \"codec/jpeg/gpu/{}.cuh\"\n\nnamespace pixfuse::kernels {{\n\n", family.file);
  for (const Kernel& kernel : family.kernels) {
    text += fmt::format(
        "extern \"C\" __global__ void __launch_bounds__({}, 4) {}(const jpeg::{} args) {{\n"
        "  jpeg::{}(args);\n}}\n\n",
        kernel.threads, cuda::entry_symbol(kernel.name), family.parameter, kernel.name);
  }
  return text + "}  // namespace pixfuse::kernels\n";
}

template <class Entry>
void Kernels<Entry>::load() {
  const std::lock_guard lock(mutex_);
  if (module_) return;
  const Family family = family_of(Entry());
  std::vector<std::string_view> names;
  for (const Kernel& kernel : family.kernels) names.push_back(kernel.name);
  module_.emplace(gpu_, family.title, source(), names);
}

template <class Entry>
cuda::Grid Kernels<Entry>::grid_for(Entry entry, std::int64_t blocks, int layers) {
  const Kernel& kernel = family_of(entry).kernels[static_cast<std::size_t>(entry)];
  return {blocks, layers, kernel.threads, static_cast<std::int64_t>(kernel.shared_bytes)};
}

template class Kernels<DecoderEntry>;
template class Kernels<EncoderEntry>;

}  // namespace pixfuse::detail::io::jpeg
