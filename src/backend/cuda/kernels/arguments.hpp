#pragma once

// The one argument of every kernel, shared with the host.

#include "math/table.hpp"
#include "math/warp.hpp"

// A kernel's source sets these. The host has `LongArguments`.
#if !defined(PIXFUSE_WORDS)
#define PIXFUSE_WORDS 1
#define PIXFUSE_LOOKUPS 0
#define PIXFUSE_IN_BATCH 0
#endif

namespace pixfuse::kernels {

struct Plane {
  unsigned char* data;
  long long row_stride;
  long long pixel_stride;
};

/// A target that is a texture has, as its first plane's fields, its surface, the step from one of
/// the picture's rows to the next, and the row that the top one is.
constexpr Plane texture_plane(void* surface, bool is_bottom_first, int height) {
  return {static_cast<unsigned char*>(surface), is_bottom_first ? -1 : 1,
          is_bottom_first ? height - 1 : 0};
}

constexpr int lookup_words = 64;
/// A fetched picture has its width and height, and then for each plane the three fields of `Plane`.
constexpr int size_words = 2;
constexpr int plane_words = 6;
/// Run-time numbers that find no room in this many are compiled in.
constexpr int most_words = 828;

constexpr int most_reduce_blocks = 1024;
/// The threads that share out a row of a table.
constexpr int table_members = 256;

struct Arguments {
  // NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no <array>.
  Plane source[4];
  Plane target[4];
  Plane other[4];
  // NOLINTEND(modernize-avoid-c-arrays)
  int width;
  int height;
  int target_width;  ///< Or for a reduction, the source's.
  int target_height;
  unsigned tiles_across;
  /// Those that the GPU holds at once, if the launch has more. Otherwise 0.
  unsigned staggered_blocks;
  unsigned multiprocessors;
  // For an item of a batch: its part of the grid.
  unsigned first_block;
  unsigned blocks;

  // For every filter.
  int result_width;
  int result_height;
  /// Where the stage has a region: the result's pixel that is stored first, and 1 or -1.
  struct Region {
    int x;
    int y;
    int step_x;
    int step_y;
  } region;
  int radius_x;
  int radius_y;
  math::Edge border;
  int border_value;
  const int* tables[2];  // NOLINT(modernize-avoid-c-arrays)

  // For the box filter.
  float area;           ///< As `BoxFilter::float_area`.
  unsigned multiplier;  ///< sum / area is (sum × multiplier) >> (32 + shift), if sum < 2^31.
  int shift;
  unsigned char* scratch;

  // NOLINTBEGIN(modernize-avoid-c-arrays)
  /// A filter uses one of these, and `tables` and `scaling`.
  union Filter {
    struct Warp {
      math::Mapping mapping;
      Plane maps[2];
      int fill[4];
    } warp;

    /// Down, and then across, as `tables` has them.
    struct Resample {
      int taps[2];
      int lines[2];   ///< In the table, or 0 if the axis is uniform.
      int starts[2];  ///< Of the first pair of results, if it is.
      int span;  ///< The results in a tile, or the terms in a whole row, or a run's share of them.
      int rows;
    } resample;

    /// Down, and then across, as `BandedAxis` has them.
    struct Banded {
      int origins[2];    ///< Where the first block's window starts.
      int windows[2];    ///< The source pixels that a block's taps reach.
      int chunks[2];     ///< That hold those.
      int fragments[2];  ///< The word in the table where they start.
      int end;           ///< The column past the last result's last tap.
      int term_chunks;   ///< In each strip of scratch memory.
      int blocks;        ///< Of results across a tile, where alpha weights colour.
    } banded;

    /// For wide morphology. Pictures in scratch memory have rows of `pitch` bytes.
    struct Lines {
      long long pitch;
      int halo;  ///< Columns that a block loads on each side of those it makes.
      int span;
      int chunks;  ///< Rows of the picture of chunks, or 0 if there is none.
    } lines;

    /// The work pixels with their border, in scratch memory, and what is made of them there.
    struct Spread {
      long long width;
      long long height;
      long long picture_bytes;
      int level;
      int count;  ///< Of taps, or of results along a tile's side or down a strip.
      float color_rate;
    } spread;

    struct NonMaxSuppression {
      int low;
      int high;
    } suppression;

    struct Padding {
      int left;
      int top;
      int fill[4];
    } padding;

    struct Scan {
      int halo;  ///< Columns that a tile sums on each side of those it stores.
      int span;  ///< Columns that it stores.
      int strip_rows;
      int chunks;  ///< Strips' worth of rows that are summed beforehand, or 0.
      int runs;    ///< Threads' runs across the image and its two halos.
      // Columns outside [inside_begin, inside_end) are read from a copy at the start of scratch
      // memory, whose rows have `edge_columns` pixels.
      int inside_begin;
      int inside_end;
      int edge_columns;
      long long edge_pitch;
      long long chunks_offset;  ///< Where in scratch memory the chunks' sums start.
    } scan;

    /// For filters that sum down the columns, and then, in later launches, along the rows.
    struct Passes {
      int abreast_shift;
      long long layer_bytes;
      unsigned level_size;  ///< Sums in each level's buffer.
      unsigned count;       ///< Sums that this launch makes.
      unsigned step;        ///< From one sum to the next along a line.
      int level;
      int first_line;
    } passes;

    /// All that the launch of a batch has.
    struct Batch {
      const unsigned char* items;  ///< The `Arguments` of each.
      const unsigned* starts;      ///< The first block of each, and then the end of the last.
      unsigned count;
      unsigned item_bytes;
    } batch;
  } filter;
  // NOLINTEND(modernize-avoid-c-arrays)
  math::Scaling scaling;

  struct Reduce {
    unsigned long long* cells;
    long long pixels;
    // From one of a warp's tiles to its next.
    unsigned step_rows;
    unsigned step_columns;
    int bins;
    int slice;  ///< The counters that each row of the grid takes.
    int copies_shift;
  } reduce;

  math::Tabulation tabulation;

  /// The programs' lookups, then their fetched pictures, then their numbers.
  int words[PIXFUSE_WORDS];  // NOLINT(modernize-avoid-c-arrays)
};

/// Room for any kernel's arguments.
struct LongArguments {
  Arguments head;
  int more_words[most_words];  // NOLINT(modernize-avoid-c-arrays)
};
static_assert(sizeof(LongArguments) <= 4096 + sizeof(int) * (PIXFUSE_WORDS - 1));

}  // namespace pixfuse::kernels
