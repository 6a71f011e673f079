#pragma once

// The kernels' free numbers, as measured on an H100. None changes a result.

#include <cstdlib>
namespace pixfuse::detail::cuda::tuning {
struct Knob { const char* name; int value; operator int() const { const char* v = std::getenv(name); return v && *v ? std::atoi(v) : value; } };
#define K(n, v) inline constexpr Knob n{"T_" #n, v};
K(map_threads, 256)
K(map_run_bytes, 32)
K(map_bytes_in_flight, 64)
K(tile_load_registers, 48)
K(small_warps, 4)
K(small_warp_rows, 8)
K(small_run_bytes, 32)
K(small_blocks, 1)
K(scan_run_samples, 24)
K(scan_resident_threads, 512)
K(scan_least_band_rows, 8)
K(scan_chunk_bands, 4)
K(scan_max_threads, 512)
K(scan_load_registers, 48)
K(scan_blocks, 1)
K(scan_thread_cost, 2)
K(float_threads, 256)
K(float_tile_bytes, 40000)
K(float_max_radius, 16)
K(tree_threads, 256)
K(tree_level_bytes, 64 << 20)
}  // namespace pixfuse::detail::cuda::tuning
