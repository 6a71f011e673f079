#pragma once

// Turns a picture's statistics into a table that a later stage reads. It is compiled into both the
// CPU back end and the CUDA kernels.
//
// A team makes each row of the table: a thread block on a GPU, and one thread on the CPU. Its
// members form groups of `lanes`. The groups divide the bins among them in order, and a group's
// members take its bins in turn. All members make the same calls on the team.
//
// `sums(part)` returns the total of the parts of the groups before the caller's, and the total of
// all parts. `lane_sums(part)` does so for the members of one group. `highest(value)` returns the
// greatest of the members' values.

#include "math/measure.hpp"

namespace pixfuse::math {

/// How a row of a table is made.
enum class Rule : int {
  /// From a histogram, the level that each bin maps to.
  equalize,
  /// Works like `equalize`, with the arithmetic of Pillow and torchvision.
  pillow_equalize,
  /// Equalises the histogram of each tile of a picture, with its counts limited by `amount`.
  clahe,
  /// From a histogram, the last bin of the darker of Otsu's two classes.
  otsu,
  /// From a histogram, the first and last bins left when the share `amount` is cut from each end.
  bounds,
  /// Converts one or two numbers to floats.
  narrow,
  /// From the sum of some mean squared errors, 10 log10(`amount` / sum), as a double.
  psnr,
};

struct Tabulation {
  Rule rule;
  int bins = 1;  ///< How many numbers each row is made from.
  double amount = 0;
  int tiles_across = 1;
  int tiles_down = 1;
};

struct PartSums {
  i64 before;
  i64 all;
};

struct TileSize {
  int width;
  int height;
};

/// The size of a tile of `clahe`. As in OpenCV, unless the tile counts divide both the width and
/// the height, the picture is extended along both by reflection.
PIXFUSE_INLINE TileSize tile_size(const Tabulation& how, int width, int height) {
  const int more = width % how.tiles_across == 0 && height % how.tiles_down == 0 ? 0 : 1;
  return {width / how.tiles_across + more, height / how.tiles_down + more};
}

/// Whether a table has a row for each cell between the centres of four of `clahe`'s tiles, and not
/// for each tile. An entry is then an rgba8 pixel with those tiles' levels, in reading order, so
/// that one load finds all four. The cells along the picture's edges repeat the nearest tiles.
constexpr bool has_cells(const Tabulation& how) {
  return how.rule == Rule::clahe && how.bins == 256;
}

/// Calls visit(row, slot) for each row and slot of a table of cells that holds a tile's levels.
template <class Visit>
PIXFUSE_INLINE void for_each_corner(const Tabulation& how, int tile, int channel, int channels,
                                    const Visit& visit) {
  const int column = tile % how.tiles_across;
  const int row = tile / how.tiles_across;
  // Along an axis, a tile comes second in its own cell, and first in the next.
  const auto holds = [](int own, int tiles, int next, int side) {
    return next != side || own == (next == 0 ? 0 : tiles - 1);
  };
  PIXFUSE_UNROLL
  for (int i = 0; i < 16; ++i) {
    const int cell = (row + i / 8) * (how.tiles_across + 1) + column + i / 4 % 2;
    if (holds(column, how.tiles_across, i / 4 % 2, i % 2) &&
        holds(row, how.tiles_down, i / 8, i / 2 % 2))
      visit(cell * channels + channel, i % 4);
  }
}

PIXFUSE_INLINE i64 bits_of_double(double value) {
#if defined(__CUDACC_RTC__)
  return __double_as_longlong(value);
#else
  return __builtin_bit_cast(i64, value);
#endif
}

/// Returns 10 log10(peak_power / error), by a series that gives the same bits on every device.
PIXFUSE_INLINE double decibels(double peak_power, double error) {
  if (error == 0) return double_from_bits(infinity_bits);
  if (!(error > 0)) return double_from_bits(nan_bits);
  if (error == double_from_bits(infinity_bits)) return -error;
  const i64 bits = bits_of_double(peak_power / error);
  const double near_one = double_from_bits((bits & ((i64{1} << 52) - 1)) | i64{1023} << 52);
  const double s = (near_one - 1) / (near_one + 1);
  double series = 0;
  for (int k = 35; k > 0; k -= 2) series = series * s * s + 1.0 / k;
  return static_cast<double>((bits >> 52) - 1023) * 3.010299956639812 +
         series * s * 8.685889638065037;
}

/// One team member's share in making a row of a table from `counts`. A histogram's bins must be
/// a multiple of the team's members.
template <class Team, class Count>
class RowMaker {
 public:
  PIXFUSE_INLINE RowMaker(const Team& team, const Tabulation& how, const Count* counts)
      : team_(team),
        how_(how),
        counts_(counts),
        share_(how.bins / (Team::members / Team::lanes)),
        begin_(team.member() / Team::lanes * share_ + team.member() % Team::lanes) {}

  PIXFUSE_INLINE void make(void* row) const {
    auto* const entries = static_cast<float*>(row);
    switch (how_.rule) {
      case Rule::equalize: return equalize(entries);
      case Rule::pillow_equalize: return pillow_equalize(entries);
      case Rule::clahe: return clahe(entries);
      case Rule::otsu: return otsu(entries);
      case Rule::bounds: return bounds(entries);
      case Rule::narrow:
        for (int bin = 0; bin < how_.bins; ++bin)
          write(entries + bin, static_cast<float>(counts_[bin]));
        return;
      case Rule::psnr: return write(static_cast<double*>(row), decibels(how_.amount, total()));
    }
  }

 private:
  // Calls visit(bin, count) for each of the member's bins.
  template <class Visit>
  PIXFUSE_INLINE void for_each_bin(const Visit& visit) const {
    if (team_.member() >= Team::members) return;
    for (int done = 0; done < share_; done += Team::lanes * Team::at_once) {
      i64 counts[Team::at_once];  // NOLINT(modernize-avoid-c-arrays): NVRTC has no <array>.
      PIXFUSE_UNROLL
      for (int i = 0; i < Team::at_once; ++i) counts[i] = count(begin_ + done + i * Team::lanes);
      PIXFUSE_UNROLL
      for (int i = 0; i < Team::at_once; ++i) visit(begin_ + done + i * Team::lanes, counts[i]);
    }
  }

  // Adds the parts of the bins that a group is visiting to `running`. Returns the total of the bins
  // before the caller's.
  PIXFUSE_INLINE i64 advance(i64& running, i64 part) const {
    const PartSums parts = team_.lane_sums(part);
    running += parts.all;
    return running - parts.all + parts.before;
  }

  [[nodiscard]] PIXFUSE_INLINE i64 count(int bin) const { return static_cast<i64>(counts_[bin]); }

  [[nodiscard]] PIXFUSE_INLINE double total() const {
    double sum = 0;
    for (int bin = 0; bin < how_.bins; ++bin) sum += counts_[bin];
    return sum;
  }

  template <class T>
  PIXFUSE_INLINE void write(T* place, T value) const {
    if (team_.member() == 0) *place = value;
  }

  template <class Term>
  [[nodiscard]] PIXFUSE_INLINE PartSums sums(const Term& term) const {
    i64 part = 0;
    for_each_bin([&](int bin, i64 own) { part += term(bin, own); });
    return team_.sums(part);
  }

  [[nodiscard]] PIXFUSE_INLINE PartSums pixels() const {
    return sums([](int /*bin*/, i64 own) { return own; });
  }

  // The bin of the pixel that has `rank` pixels before it in sorted order. `before` counts the
  // pixels in earlier groups' bins.
  [[nodiscard]] PIXFUSE_INLINE int bin_at(i64 rank, i64 before) const {
    int found = 0;
    for_each_bin([&](int bin, i64 own) { found = advance(before, own) <= rank ? bin : found; });
    return static_cast<int>(team_.highest(found));
  }

  // Scales part / whole to a level as OpenCV does: in floats, with ties rounded to even.
  [[nodiscard]] PIXFUSE_INLINE float level(i64 part, i64 whole) const {
    const float scale = static_cast<float>(how_.bins - 1) / static_cast<float>(whole);
    return (static_cast<float>(part) * scale + to_integer) - to_integer;
  }

  PIXFUSE_INLINE void equalize(float* entries) const {
    PartSums seen = pixels();
    const i64 darkest = count(bin_at(0, seen.before));
    for_each_bin([&](int bin, i64 own) {
      const i64 up_to = advance(seen.before, own) + own;
      entries[bin] = darkest == seen.all ? static_cast<float>(bin)
                                         : level(up_to - darkest, seen.all - darkest);
    });
  }

  PIXFUSE_INLINE void pillow_equalize(float* entries) const {
    PartSums seen = pixels();
    const int last = how_.bins - 1;
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): Pillow's equalize always has 256 bins.
    const i64 each = (seen.all - count(bin_at(seen.all - 1, seen.before))) / last;
    for_each_bin([&](int bin, i64 own) {
      const i64 before = advance(seen.before, own);
      const i64 spread = each == 0 ? bin : (before + each / 2) / each;
      entries[bin] = static_cast<float>(spread < last ? spread : last);
    });
  }

  PIXFUSE_INLINE void clahe(float* entries) const {
    const i64 area = pixels().all;
    const auto wanted = static_cast<i64>(how_.amount * static_cast<double>(area) / how_.bins);
    const i64 limit = how_.amount == 0 ? area : wanted > 1 ? wanted : 1;
    const auto kept = [&](int /*bin*/, i64 own) { return own < limit ? own : limit; };
    PartSums clipped = sums(kept);
    const i64 share = (area - clipped.all) / how_.bins;
    const auto rest = static_cast<int>((area - clipped.all) % how_.bins);
    // The rest go to evenly spaced bins. Multiplying by this divides any bin by the spacing.
    const u64 inverse = (u64{1} << 32) / (how_.bins / (rest > 0 ? rest : 1)) + 1;
    for_each_bin([&](int bin, i64 own) {
      const i64 up_to = advance(clipped.before, kept(bin, own)) + kept(bin, own);
      const int spaced = static_cast<int>(bin * inverse >> 32) + 1;
      entries[bin] = level(up_to + share * (bin + 1) + (spaced < rest ? spaced : rest), area);
    });
  }

  PIXFUSE_INLINE void otsu(float* entries) const {
    PartSums seen = pixels();
    PartSums levels = sums([](int bin, i64 own) { return own * bin; });
    // Doubles that aren't negative sort as their bits do, so `best` holds a double's bits.
    i64 best = 0;
    int best_bin = 0;
    for_each_bin([&](int bin, i64 own) {
      const i64 dark = advance(seen.before, own) + own;
      const i64 dark_sum = advance(levels.before, own * bin) + own * bin;
      if (own == 0 || dark == seen.all) return;
      const auto below = static_cast<double>(dark);
      const auto above = static_cast<double>(seen.all - dark);
      const double gap = static_cast<double>(dark_sum) / below -
                         static_cast<double>(levels.all - dark_sum) / above;
      if (const i64 spread = bits_of_double(below * above * gap * gap); spread > best) {
        best = spread;
        best_bin = bin;
      }
    });
    const bool has_best = team_.highest(best) == best;
    write(entries, static_cast<float>(-team_.highest(has_best ? -best_bin : -how_.bins)));
  }

  PIXFUSE_INLINE void bounds(float* entries) const {
    const auto [before, all] = pixels();
    // The last factor makes up for shares such as 29%, which a double holds as a little less.
    const auto cut = static_cast<i64>(static_cast<double>(all) * how_.amount * (1 + 0x1p-50));
    write(entries, static_cast<float>(bin_at(cut, before)));
    write(entries + 1, static_cast<float>(bin_at(all - 1 - cut, before)));
  }

  const Team& team_;
  const Tabulation& how_;
  const Count* counts_;
  int share_;  // The bins of each group, and the first that is this member's.
  int begin_;
};

/// A team of one thread, as the CPU back end uses.
struct Alone {
  static constexpr int members = 1;
  static constexpr int lanes = 1;
  static constexpr int at_once = 1;  ///< The bins that a member loads before it uses any.
  static PIXFUSE_INLINE int member() { return 0; }
  static PIXFUSE_INLINE PartSums sums(i64 part) { return {0, part}; }
  static PIXFUSE_INLINE PartSums lane_sums(i64 part) { return {0, part}; }
  static PIXFUSE_INLINE i64 highest(i64 value) { return value; }
};

}  // namespace pixfuse::math
