#pragma once

// Runs the store program and writes the target. No store touches a byte that isn't one of the
// view's pixels.

#include "backend/cuda/kernels/load.cuh"
#include "backend/cuda/kernels/texture.cuh"

namespace pixfuse::kernels {

template <class Target>
PIXFUSE_INLINE void write_pixel(const Arguments& args, const Pixel<Target>& pixel, int x, int y) {
  using T = typename Target::Sample;
  if constexpr (Target::has_vector_pixels) {
    write_words<Target::element_bytes>(Run<Target, 1>::of([&](int /*p*/) { return pixel; }).word[0],
                                       Target::address(args.target, 0, x, y));
  } else {
    PIXFUSE_UNROLL
    for (int s = 0; s < Target::slots; ++s) {
      u8* const address = Target::sample_address(args.target, s, x, y);
      if constexpr (Target::alignment >= Target::sample_bytes) {
        *reinterpret_cast<T*>(address) = static_cast<T>(pixel.slot[s]);
      } else {
        PIXFUSE_UNROLL
        for (int b = 0; b < Target::sample_bytes; ++b) {
          address[b] = static_cast<u8>(math::to_bits(pixel.slot[s]) >> (8 * b));
        }
      }
    }
  }
}

/// Runs the store program on the pixel of a filter's result that goes to (x, y) of the target.
template <class Spec>
PIXFUSE_INLINE Pixel<typename Spec::Target> stored_pixel(const Arguments& args,
                                                         const Pixel<typename Spec::Result>& pixel,
                                                         int x, int y) {
  Pixel<typename Spec::Other> other{};
  if constexpr (Spec::stores_other) other = read_pixel<typename Spec::Other>(args, x, y);
  Pixel<typename Spec::Target> stored;
  Spec::Store::apply(args, x, y, pixel.slot, pixel.bytes(), stored.slot, other.slot);
  return stored;
}

/// Runs the store program on one pixel of a filter's result, and writes it. If the stage stores
/// only a region, `x` and `y` are mapped into it, and pixels outside it are dropped.
template <class Spec>
PIXFUSE_INLINE void store_pixel(const Arguments& args, const Pixel<typename Spec::Result>& pixel,
                                int x, int y) {
  if constexpr (Spec::stores_region) {
    x = (x - args.region.x) * args.region.step_x;
    y = (y - args.region.y) * args.region.step_y;
    if (x < 0 || y < 0 || x >= args.target_width || y >= args.target_height) return;
  }
  const Pixel<typename Spec::Target> stored = stored_pixel<Spec>(args, pixel, x, y);
  if constexpr (Spec::Target::is_texture) {
    write_texel(args.target[0], stored, x, y);
  } else {
    write_pixel(args, stored, x, y);
  }
}

/// Stores a stretch of one row, whose runs lie in neighbouring lanes. The whole warp must call it.
/// If `Lanes` is less than a warp, each group of that many lanes stores a row of its own.
///
/// A run that is one aligned vector is written directly. Other runs pass through shared memory, so
/// that each lane can write an aligned 16 bytes next to its neighbour's, whatever the row's
/// alignment. The up to 15 bytes before and after those vectors are written one to a lane.
template <class Spec, int Lanes = warp_lanes>
class RowStore {
  using Target = typename Spec::Target;
  using ResultRun = Run<typename Spec::Result, Spec::length>;
  using TargetRun = Run<Target, Spec::length>;
  static constexpr int run_bytes = TargetRun::plane_bytes;
  static constexpr bool is_direct =
      run_bytes == widest_access(run_bytes) && Target::alignment >= run_bytes;
  static constexpr bool is_aligned = Target::alignment == 16;

 public:
  /// The stretch has `pixels` pixels and starts at column `x`, a multiple of 16. This lane holds
  /// run `run_index`, which may lie outside the stretch. Shared memory must have
  /// `Spec::staging_bytes` for each group of lanes, from `staging_offset` on.
  PIXFUSE_INLINE RowStore(const Arguments& args, int x, int pixels, int run_index,
                          int staging_offset = 0, bool has_row = true)
      : args_(args),
        x_(x),
        pixels_(has_row ? pixels : 0),
        has_whole_runs_(pixels % Spec::length == 0),
        first_pixel_(run_index * Spec::length),
        staging_(shared_memory() + staging_offset + thread_index() / Lanes * Spec::staging_bytes) {}

  PIXFUSE_INLINE void operator()(const ResultRun& result, int y) const {
    if constexpr (Spec::stores_region) {
      store_region(result, y);
    } else if constexpr (Spec::stores_other) {
      RunLoad<typename Spec::Other, Spec::length> load;
      if (holds_run()) load.start_within(args_, x_ + first_pixel_, y, args_.target_width);
      const auto other = load.finish();
      store_run(TargetRun::of([&](int p) {
                  Pixel<Target> stored;
                  Spec::Store::apply(args_, x_ + first_pixel_ + p, y, result.pixel(p).slot,
                                     result.bytes(p), stored.slot, other.pixel(p).slot);
                  return stored;
                }),
                y);
    } else {
      store_run(transform<typename Spec::Store, Target>(args_, result, x_ + first_pixel_, y), y);
    }
  }

 private:
  static PIXFUSE_INLINE int member() { return static_cast<int>(threadIdx.x % Lanes); }

  [[nodiscard]] PIXFUSE_INLINE bool holds_run() const {
    return static_cast<u32>(first_pixel_) < static_cast<u32>(pixels_);
  }

  // The runs pass through shared memory, and each lane then stores single pixels, so that
  // neighbouring lanes write neighbouring pixels.
  PIXFUSE_INLINE void store_region(const ResultRun& result, int y) const {
    using Result = typename Spec::Result;
    if (holds_run())
      write_words<ResultRun::plane_bytes>(result.word[0],
                                          staging_ + first_pixel_ * Result::element_bytes);
    __syncwarp();
    PIXFUSE_UNROLL_BY(4)
    for (int p = member(); p < pixels_; p += Lanes)
      store_pixel<Spec>(args_, pixel_in<Result>(staging_ + p * Result::element_bytes), x_ + p, y);
    __syncwarp();
  }

  PIXFUSE_INLINE void store_run(const TargetRun& run, int y) const {
    if constexpr (Target::is_texture) {
      // The runs pass through shared memory, so that neighbouring lanes write neighbouring texels.
      constexpr int bytes = Target::element_bytes;
      if (holds_run()) write_words<run_bytes>(run.word[0], staging_ + first_pixel_ * bytes);
      __syncwarp();
      PIXFUSE_UNROLL_BY(4)
      for (int p = member(); p < pixels_; p += Lanes)
        copy_texel<Target>(args_.target[0], staging_ + p * bytes, x_ + p, y);
      __syncwarp();
    } else if constexpr (!Target::dense) {
      PIXFUSE_UNROLL
      for (int p = 0; p < Spec::length; ++p) {
        if (holds_run() && first_pixel_ + p < pixels_)
          write_pixel(args_, run.pixel(p), x_ + first_pixel_ + p, y);
      }
    } else {
      const int offset = first_pixel_ * Target::element_bytes;
      PIXFUSE_UNROLL
      for (int plane = 0; plane < Target::planes; ++plane) {
        u8* const row = Target::address(args_.target, plane, x_, y);
        if (is_direct && has_whole_runs_) {
          if (holds_run()) write_words<run_bytes>(run.word[plane], row + offset);
          continue;
        }
        if (holds_run()) write_words<run_bytes>(run.word[plane], staging_ + offset);
        __syncwarp();
        flush(row);
        __syncwarp();
      }
    }
  }

  // Copies the stretch from shared memory to `row`: aligned vectors, then the bytes at each end.
  PIXFUSE_INLINE void flush(u8* row) const {
    const int bytes = pixels_ * Target::element_bytes;
    const int head =
        is_aligned ? 0 : lesser(static_cast<int>(-reinterpret_cast<u64>(row) % 16), bytes);
    const int tail = head + (bytes - head) / 16 * 16;
    PIXFUSE_UNROLL
    for (int round = 0; round < ceil_div(run_bytes, 16); ++round) {
      const int offset = 16 * (round * Lanes + member());
      if (head + offset < tail) {
        u32 words[8];
        read_words<is_aligned ? 16 : 32>(staging_ + offset, words);
        if constexpr (!is_aligned) drop_leading_bytes<16, 16>(words, head);
        write_words<16>(words, row + head + offset);
      }
    }
    if (is_aligned && tail == bytes) return;
    PIXFUSE_UNROLL
    for (int first = 0; first < 32; first += Lanes) {
      const int i = first + member();
      const int loose = i < 16 ? i : tail + i - 16;
      if (loose < (i < 16 ? head : bytes)) row[loose] = staging_[loose];
    }
  }

  const Arguments& args_;
  int x_;
  int pixels_;
  bool has_whole_runs_;
  int first_pixel_;
  u8* staging_;
};

}  // namespace pixfuse::kernels
