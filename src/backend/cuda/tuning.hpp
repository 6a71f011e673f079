#pragma once

// The kernels' free numbers, as measured on an H100 at 3840x2160. None changes a result.

namespace pixfuse::detail::cuda::tuning {

inline constexpr int map_threads = 128;
inline constexpr int map_run_bytes = 32;        ///< A lane's run, in the wider of the two formats.
inline constexpr int map_bytes_in_flight = 64;  ///< What a lane loads before it stores.

inline constexpr int heavy_cost = 96;  ///< From this cost, a program takes short runs.
/// From this one, a program is called for each pixel, since copies of it would take long to
/// compile.
inline constexpr int outlined_cost = 1500;

inline constexpr int tile_count_threads = 1024;

inline constexpr int reduce_threads = 1024;
inline constexpr int reduce_heavy_threads = 512;
inline constexpr int reduce_blocks = 1;       ///< On each multiprocessor.
inline constexpr int reduce_least_tiles = 4;  ///< For each block.
inline constexpr int reduce_run_bytes = 48;
inline constexpr int reduce_bytes_in_flight = 64;
inline constexpr int histogram_copies = 32;

inline constexpr int most_halo_bytes = 32 << 20;

inline constexpr int tile_load_registers = 48;  ///< What a thread may have in flight.

// Short tiles load more halo, but let one block's loads overlap another's arithmetic.
inline constexpr int small_warps = 4;
inline constexpr int small_converting_warps = 8;  ///< Where the halo costs a load program too.
inline constexpr int small_warp_rows = 4;
inline constexpr int small_short_run_warp_rows = 8;

inline constexpr int scan_run_samples = 32;  ///< The most 32-bit sums that a thread keeps.
inline constexpr int scan_load_registers = 32;
inline constexpr int scan_resident_threads = 512;  ///< On each multiprocessor.
inline constexpr int scan_least_strip_rows = 8;
inline constexpr int scan_least_chunk_radius = 64;
inline constexpr int scan_chunk_strips =
    6;  ///< From this many strips to a window, sum chunks first.
inline constexpr int scan_warp_cost_percent = 2;  ///< What each warp adds to a block's barriers.

inline constexpr int float_threads = 256;
inline constexpr int float_tile_bytes = 40000;
inline constexpr int float_wide_tile_bytes = 75 << 10;  ///< For a radius past 14.
inline constexpr int float_max_radius = 32;

inline constexpr int lines_threads = 256;
inline constexpr int lines_shared_bytes = 24 << 10;

inline constexpr int tree_threads = 256;
inline constexpr int tree_level_bytes = 64 << 20;

inline constexpr int window_warps = 4;
inline constexpr int window_run_bytes = 16;
inline constexpr int window_convolve_rows = 4;  ///< For each warp.
inline constexpr int window_rectangle_rows = 4;
inline constexpr int window_shape_rows = 8;
inline constexpr int window_color_radius = 5;     ///< The most for morphology on several channels.
inline constexpr int rectangle_gray_radius = 12;  ///< The same for a rectangle of bytes.
inline constexpr int rectangle_color_radius = 8;
inline constexpr int window_ridge_rows = 4;

inline constexpr int median_most_radius = 5;  ///< For sorting networks.
inline constexpr int median_threads = 128;
inline constexpr int median_rows = 32;
inline constexpr int median_least_rows = 12;
inline constexpr int median_run_bytes = 48;

inline constexpr int shape_warps = 8;
inline constexpr int shape_rows = 32;
inline constexpr int shape_most_square_radius = 10;  ///< Past it, two passes are faster.
inline constexpr int morphology_threads = 256;
inline constexpr int morphology_span_bytes = 4096;
inline constexpr int morphology_down_threads = 128;
inline constexpr int morphology_chunk_radius = 20;  ///< From this one, rows are taken in chunks.

inline constexpr int spread_threads = 256;
inline constexpr int count_least_strip_rows = 64;
inline constexpr int select_most_window_bytes = 500;
inline constexpr int walk_least_side = 64;
inline constexpr int walk_scratch_bytes = 256 << 20;

inline constexpr int resample_threads = 256;
inline constexpr int resample_rows = 4;
inline constexpr int runs_threads = 256;
inline constexpr int runs_most_fused_halo = 32;
inline constexpr int rows_threads = 128;
inline constexpr int rows_words = 2;     ///< That a lane sums down at once.
inline constexpr int rows_together = 4;  ///< That a thread sums across at once.
inline constexpr int rows_shared_bytes = 24 << 10;
inline constexpr int bytes_warps = 4;
inline constexpr int bytes_most_pairs = 16;
inline constexpr int bytes_most_rows = 32;
inline constexpr int bytes_most_shrunk_rows = 16;
inline constexpr int bytes_shared_bytes = 45 << 10;

inline constexpr int banded_warps = 4;
inline constexpr int banded_columns = 128;  ///< Of a block's results.
inline constexpr int banded_patch_columns = 64;
inline constexpr int banded_most_registers = 192;
inline constexpr int banded_least_taps = 6;
inline constexpr int banded_least_shrinking_taps = 10;
inline constexpr double alpha_most_sparse_step = 2.5;
inline constexpr int alpha_most_chunks = 32;
inline constexpr int apart_rows = 256;
inline constexpr int apart_shrinking_rows = 96;

inline constexpr int warp_threads = 256;
inline constexpr int warp_rows = 16;
inline constexpr int warp_patch_rows = 2;
inline constexpr int warp_batch = 1;  ///< Pixels that a thread makes at once.
inline constexpr int remap_rows = 8;
inline constexpr int remap_patch_rows = 2;
inline constexpr int remap_batch = 4;
inline constexpr int transpose_rows = 32;
inline constexpr int transpose_batch = 4;

inline constexpr int move_threads = 128;
inline constexpr int halve_run_bytes = 24;
inline constexpr int pad_run_bytes = 32;
inline constexpr int flood_threads = 256;
inline constexpr int flood_rows = 2;

inline constexpr int most_compiling_threads = 4;  ///< Each takes memory of its own.
inline constexpr int batch_grain = 32;  ///< The items of a batch that a thread takes at once.

// Host pictures.
inline constexpr int strips_in_picture = 12;  ///< The first and the last overlap nothing.
inline constexpr int least_strips = 6;
inline constexpr int least_strip_bytes = 512 << 10;
inline constexpr int most_strip_bytes = 8 << 20;
inline constexpr int least_strip_halos = 4;          ///< A strip's rows, in halos.
inline constexpr int thread_copy_bytes = 128 << 10;  ///< The least that is worth a thread.
}  // namespace pixfuse::detail::cuda::tuning
