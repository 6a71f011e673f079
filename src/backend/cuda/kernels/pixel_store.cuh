#pragma once

// Stores the results of kernels whose lanes make single pixels, not runs.

#include "backend/cuda/kernels/store.cuh"

namespace pixfuse::kernels {

/// Stores strips of a row, each of 32 neighbouring pixels, one from each lane. The whole warp must
/// call it.
///
/// Written singly, the samples of interleaved pixels with three slots would send each sector to
/// the L2 cache three times. So bytes are shuffled into words, and deeper samples pass through
/// shared memory, which must have `Spec::staging_bytes` for each warp. If `Spec::has_loose_pixels`,
/// a row may end with some that are too few to join.
template <class Spec>
class PixelStore {
  using Target = typename Spec::Target;
  static constexpr int bytes = Target::element_bytes;
  static constexpr bool is_plain = Target::dense && !Target::planar && !Target::is_texture &&
                                   !Spec::stores_region && !Spec::stores_other &&
                                   Target::alignment >= (Target::slots == 1 ? bytes : 16);
  static constexpr bool joins = Target::slots == 3;
  // The fewest pixels that fill the words or vectors into which they are joined.
  static constexpr int group = !joins ? 1 : bytes == 6 ? 8 : 4;

 public:
  /// The first strip starts at column `left`, a multiple of 16. Columns from `right` on are
  /// dropped.
  // NOLINTNEXTLINE(readability-non-const-parameter): pixels are written there through `staging_`.
  PIXFUSE_INLINE PixelStore(const Arguments& args, u8* staging, int left, int right)
      : args_(args),
        staging_(staging + warp_index() * Spec::staging_bytes),
        x_(left + lane_index()),
        room_(right - x_),
        grouped_((right - left) & -group) {
    if constexpr (is_plain) {
      const int lane = lane_index();
      place_ = Target::address(args.target, 0, left, 0) + (!joins       ? lane * bytes
                                                           : bytes == 3 ? 4 * (lane - lane / 4)
                                                                        : 16 * lane);
      const bool is_idle = joins && (bytes == 3 ? lane % 4 == 3 : 16 * lane >= warp_lanes * bytes);
      own_room_ = is_idle ? 0 : grouped_ - (joins && bytes > 3 ? 16 * lane / bytes : lane);
      selector_ = opaque(lane % 4 == 0 ? 0x4210 : lane % 4 == 1 ? 0x5421 : 0x6542);
    }
  }

  PIXFUSE_INLINE void operator()(const Pixel<typename Spec::Result>& pixel, int y,
                                 int strip = 0) const {
    const int ahead = strip * warp_lanes;
    if constexpr (is_plain) {
      const Pixel<Target> stored =
          stored_pixel<Spec>(args_, pixel, lesser(x_ + ahead, args_.target_width - 1), y);
      u32 words[4];
      words_of(stored, words);
      write(words, y, ahead);
      if constexpr (Spec::has_loose_pixels) {
        if (ahead < room_ && ahead + lane_index() >= grouped_)
          write_pixel(args_, stored, x_ + ahead, y);
      }
    } else if (ahead < room_) {
      store_pixel<Spec>(args_, pixel, x_ + ahead, y);
    }
  }

  /// Stores a pixel of 8-bit samples, with slot `s` in byte `s` of a word.
  PIXFUSE_INLINE void operator()(u32 word, int y) const {
    if constexpr (is_plain && Spec::Store::is_identity && !Spec::has_loose_pixels) {
      if constexpr (joins) word = joined(word);
      write(&word, y, 0);
    } else {
      (*this)(unpacked<typename Spec::Result>(word), y);
    }
  }

 private:
  PIXFUSE_INLINE void write(const u32* words, int y, int ahead) const {
    u8* const row = Target::below(place_, y, Target::plane(args_.target, 0).row_stride);
    write_if<!joins ? bytes : bytes == 3 ? 4 : 16>(ahead < own_room_, words, row + ahead * bytes);
  }

  [[nodiscard]] PIXFUSE_INLINE u32 joined(u32 own) const {
    return __byte_perm(own, __shfl_down_sync(all_lanes, own, 1), selector_);
  }

  // Gives the words that this lane writes.
  PIXFUSE_INLINE void words_of(const Pixel<Target>& pixel, u32* words) const {
    if constexpr (bytes == 3) {
      words[0] = joined(
          __byte_perm(__byte_perm(pixel.slot[0], pixel.slot[1], 0x40), pixel.slot[2], 0x410));
    } else if constexpr (joins) {
      __syncwarp();
      put_pixel(pixel, staging_ + lane_index() * bytes);
      __syncwarp();
      order_memory_accesses();
      read_words<16>(staging_ + 16 * lesser(lane_index(), 2 * bytes - 1), words);
    } else if constexpr (bytes < 4) {
      words[0] = Target::slots == 1 ? pixel.slot[0] : pixel.bytes();
    } else {
      const auto run = Run<Target, 1>::of([&](int /*p*/) { return pixel; });
      PIXFUSE_UNROLL
      for (int w = 0; w < bytes / 4; ++w) words[w] = run.word[0][w];
    }
  }

  const Arguments& args_;
  u8* staging_;
  int x_;
  int room_;             // The columns from the lane's first to `right`.
  int grouped_;          // The pixels from `left` on that make whole groups.
  u8* place_ = nullptr;  // Where the lane writes in the first strip of row 0.
  int own_room_ =
      0;  // The lane writes in the strips that start fewer columns than this from `left`.
  u32 selector_ = 0;
};

}  // namespace pixfuse::kernels
