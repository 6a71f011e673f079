#pragma once

// Canny's hysteresis, by union and find: a weak edge is kept if it is joined to a strong one
// through other weak edges. A thread owns a word of marks, which is four pixels, in a few rows. The
// marks' rows must be aligned, with room for whole words.
//
// `flood_label` promotes the weak edges that touch a strong one, which leaves few. Each of those
// has a label, which is its pixel's index plus one, and a parent label in scratch memory. The
// parent is that of a weak edge that it is joined to, and never a later one; or 0 if it is joined
// to a strong edge. `flood_join` joins neighbours, and `flood_store` keeps the edges whose root is
// 0.

#include "backend/cuda/warp/move.cuh"
#include "math/edge.hpp"

namespace pixfuse::kernels {

class Edges {
 public:
  PIXFUSE_INLINE explicit Edges(const Arguments& args)
      : args_(args), labels_(reinterpret_cast<u32*>(args.scratch)) {}

  [[nodiscard]] PIXFUSE_INLINE u32* address(int x, int y) const {
    return reinterpret_cast<u32*>(args_.source[0].data + y * args_.source[0].row_stride + x);
  }

  /// The four marks from column `x` on. Marks outside the picture are 0.
  [[nodiscard]] PIXFUSE_INLINE u32 word(int x, int y) const {
    if (x < 0 || y < 0 || x >= args_.width || y >= args_.height) return 0;
    if (x + 4 <= args_.width) return *address(x, y);
    u32 marks = 0;
    PIXFUSE_NO_UNROLL
    for (int i = 0; x + i < args_.width; ++i)
      marks |= u32{reinterpret_cast<const u8*>(address(x, y))[i]} << 8 * i;
    return marks;
  }

  /// Returns a word with the low bit set in each byte that marks a weak edge.
  static PIXFUSE_INLINE u32 weak_in(u32 marks) { return marks & ~(marks >> 1) & 0x01010101; }

  /// Calls visit(x) with the column of each byte that `bits` flags, in the word that starts at
  /// column `left`.
  template <class Visit>
  static PIXFUSE_INLINE void for_each(u32 bits, int left, const Visit& visit) {
    for (; bits != 0; bits &= bits - 1) visit(left + (__ffs(static_cast<int>(bits)) - 1) / 8);
  }

  [[nodiscard]] PIXFUSE_INLINE u32 label_of(int x, int y) const {
    return static_cast<u32>(y) * args_.width + x + 1;
  }
  [[nodiscard]] PIXFUSE_INLINE u32* parent(u32 label) const { return labels_ + (label - 1); }

  /// Follows parents to the root of a label's set. It shortens the path as it goes, so that long
  /// edges stay quick.
  [[nodiscard]] PIXFUSE_INLINE u32 root(u32 label) const {
    for (u32 child = 0; label != 0;) {
      const u32 next = *static_cast<volatile u32*>(parent(label));
      if (next == label) break;
      if (child != 0) atomicMin(parent(child), next);
      child = label;
      label = next;
    }
    return label;
  }

  PIXFUSE_INLINE void join(u32 a, u32 b) const {
    while (true) {
      a = root(a);
      b = root(b);
      if (a == b) return;
      const u32 later = greater(a, b);
      b = lesser(a, b);
      // If another thread gave `later` a parent first, that parent must still be joined to `b`.
      a = atomicMin(parent(later), b);
      if (a == later) return;
    }
  }

 private:
  const Arguments& args_;
  u32* labels_;
};

/// A thread's word of marks. `around` has the same word shifted by a pixel in each direction, as a
/// 3×3 grid.
struct MarkedWord {
  PIXFUSE_INLINE MarkedWord(const Edges& edges, int left, int top) : x(left), y(top) {
    PIXFUSE_UNROLL
    for (int row = 0; row < 3; ++row) {
      const u32 middle = around[3 * row + 1] = edges.word(x, y + row - 1);
      around[3 * row] = __byte_perm(edges.word(x - 4, y + row - 1), middle, 0x6543);
      around[3 * row + 2] = __byte_perm(middle, edges.word(x + 4, y + row - 1), 0x4321);
    }
    weak = Edges::weak_in(around[4]);
    PIXFUSE_UNROLL
    for (int i = 0; i < 9; ++i) touching |= around[i] >> 7 & weak;
  }

  int x;
  int y;
  u32 weak = 0;
  u32 touching = 0;  ///< The weak edges beside a strong one.
  u32 around[9] = {};
};

/// Calls visit(word) for each of the thread's words that has a weak edge.
template <class Spec, class Visit>
PIXFUSE_INLINE void for_each_weak_word(const Arguments& args, const Edges& edges,
                                       const Visit& visit) {
  const int x =
      (static_cast<int>(block_index(args) % args.tiles_across * blockDim.x) + thread_index()) * 4;
  const int top = static_cast<int>(block_index(args) / args.tiles_across) * Spec::rows;
  u32 rows = 0;
  PIXFUSE_UNROLL
  for (int i = 0; i < Spec::rows; ++i)
    rows |= (Edges::weak_in(edges.word(x, top + i)) != 0 ? 1U : 0U) << i;
  for (; rows != 0; rows &= rows - 1)
    visit(MarkedWord(edges, x, top + __ffs(static_cast<int>(rows)) - 1));
}

/// Promotes the weak edges that touch a strong one, and makes each other weak edge its own root.
/// Threads race to promote neighbours, which is harmless: `flood_join` catches any that is missed.
template <class Spec>
PIXFUSE_INLINE void flood_label(const Arguments& args) {
  const Edges edges(args);
  for_each_weak_word<Spec>(args, edges, [&](const MarkedWord& own) {
    if (own.touching != 0) *edges.address(own.x, own.y) = own.around[4] | own.touching * 255;
    Edges::for_each(own.weak & ~own.touching, own.x, [&](int x) {
      *edges.parent(edges.label_of(x, own.y)) = edges.label_of(x, own.y);
    });
  });
}

template <class Spec>
PIXFUSE_INLINE void flood_join(const Arguments& args) {
  const Edges edges(args);
  for_each_weak_word<Spec>(args, edges, [&](const MarkedWord& own) {
    Edges::for_each(own.touching, own.x, [&](int x) { edges.join(edges.label_of(x, own.y), 0); });
    PIXFUSE_UNROLL
    for (int i = 0; i < 4; ++i) {
      Edges::for_each(own.weak & Edges::weak_in(own.around[i]), own.x, [&](int x) {
        edges.join(edges.label_of(x, own.y), edges.label_of(x + i % 3 - 1, own.y + i / 3 - 1));
      });
    }
  });
}

template <class Spec>
PIXFUSE_INLINE void flood_store(const Arguments& args) {
  using Runs = Run<typename Spec::Result, 4>;
  const Edges edges(args);
  make_stretches<Spec>(args, [&](int x, const auto& row_of, Runs* runs) {
    x &= -4;
    PIXFUSE_UNROLL
    for (int i = 0; i < Spec::rows; ++i) runs[i].word[0][0] = edges.word(x, row_of(i));
    PIXFUSE_UNROLL
    for (int i = 0; i < Spec::rows; ++i) {
      u32& marks = runs[i].word[0][0];
      Edges::for_each(Edges::weak_in(marks), x, [&](int column) {
        marks ^= (edges.root(edges.label_of(column, row_of(i))) == 0 ? 0xfeU : 1U)
                 << 8 * (column - x);
      });
    }
  });
}

}  // namespace pixfuse::kernels
