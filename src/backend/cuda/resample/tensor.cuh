#pragma once

// Exact products of byte matrices on the tensor cores, from Ampere on.
//
// A warp multiplies a left matrix of 16 rows by a right matrix of 8 columns. Their common dimension
// comes in chunks of 16 bytes. Lane 4 × group + part holds bytes 4 × part to 4 × part + 3 of each
// chunk: on the left for rows `group` and `group + 8`, and on the right for column `group`. It
// receives four sums: those of its two rows with columns 2 × part and 2 × part + 1.

#include "backend/cuda/kernels/machine.cuh"

namespace pixfuse::kernels {

constexpr int chunk_length = 16;

PIXFUSE_INLINE int lane_group() {
  return lane_index() / 4;
}

PIXFUSE_INLINE int lane_part() {
  return lane_index() % 4;
}

#if defined(__CUDA_ARCH__)
#define PIXFUSE_MULTIPLY(types)                                                         \
  if constexpr (IsPair) {                                                               \
    asm("mma.sync.aligned.m16n8k32.row.col.s32." types                                  \
        ".s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"          \
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                    \
        : "r"(left[0]), "r"(left[1]), "r"(next_left[0]), "r"(next_left[1]), "r"(right), \
          "r"(next_right));                                                             \
  } else {                                                                              \
    asm("mma.sync.aligned.m16n8k16.row.col.s32." types                                  \
        ".s32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"                      \
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                    \
        : "r"(left[0]), "r"(left[1]), "r"(right));                                      \
  }
#endif

/// Adds the product over one chunk to the lane's four sums, or over two chunks if `IsPair`. The
/// sums wrap at 32 bits.
template <bool IsLeftSigned, bool IsRightSigned, bool IsPair>
PIXFUSE_INLINE void multiply_chunks(const u32* left, const u32* next_left, u32 right,
                                    u32 next_right, u32* sums) {
#if defined(__CUDA_ARCH__)
  if constexpr (IsLeftSigned && IsRightSigned) {
    PIXFUSE_MULTIPLY("s8.s8")
  } else if constexpr (IsLeftSigned) {
    PIXFUSE_MULTIPLY("s8.u8")
  } else if constexpr (IsRightSigned) {
    PIXFUSE_MULTIPLY("u8.s8")
  } else {
    PIXFUSE_MULTIPLY("u8.u8")
  }
#else
  fake_gpu::multiply_bytes(left, IsLeftSigned, right, IsRightSigned, sums);
  if constexpr (IsPair)
    fake_gpu::multiply_bytes(next_left, IsLeftSigned, next_right, IsRightSigned, sums);
#endif
}

/// Adds the product over all `Chunks` chunks to the lane's four sums. left(k) points to the lane's
/// two words of chunk `k` of the left matrix, and right(k) is its one word of the right matrix.
template <bool IsLeftSigned, bool IsRightSigned, int Chunks, class Left, class Right>
PIXFUSE_INLINE void add_product(const Left& left, const Right& right, u32* sums) {
  PIXFUSE_UNROLL
  for (int k = 0; k + 1 < Chunks; k += 2) {
    multiply_chunks<IsLeftSigned, IsRightSigned, true>(left(k), left(k + 1), right(k), right(k + 1),
                                                       sums);
  }
  if constexpr (Chunks % 2 == 1) {
    multiply_chunks<IsLeftSigned, IsRightSigned, false>(left(Chunks - 1), nullptr,
                                                        right(Chunks - 1), 0, sums);
  }
}

}  // namespace pixfuse::kernels
