#pragma once

// Device functions that any kernel may use: small helpers, and wrappers of PTX instructions. Each
// wrapper also has a version in plain C++, for older GPUs and for the fake driver.

#include "math/sample.hpp"

#if defined(__CUDACC_RTC__)
#define PIXFUSE_PRAGMA(words) _Pragma(#words)
#define PIXFUSE_UNROLL_BY(count) PIXFUSE_PRAGMA(unroll count)
#define PIXFUSE_NO_UNROLL _Pragma("unroll 1")
#define PIXFUSE_OUTLINED __noinline__
#else
#define PIXFUSE_OUTLINED
#define PIXFUSE_UNROLL_BY(count)
#define PIXFUSE_NO_UNROLL
#endif

namespace pixfuse::kernels {

using math::f32;
using math::i64;
using math::s16;
using math::u16;
using math::u32;
using math::u64;
using math::u8;

constexpr int warp_lanes = 32;
constexpr u32 all_lanes = 0xffffffff;

template <class T>
constexpr T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
constexpr T greater(T a, T b) {
  return a > b ? a : b;
}

constexpr int ceil_div(int count, int unit) {
  return (count + unit - 1) / unit;
}

/// The widest access, up to 16 bytes, that divides `bytes`.
constexpr int widest_access(int bytes) {
  return lesser(bytes & -bytes, 16);
}

PIXFUSE_INLINE int thread_index() {
  return static_cast<int>(threadIdx.x);
}

PIXFUSE_INLINE int lane_index() {
  return static_cast<int>(threadIdx.x % warp_lanes);
}

PIXFUSE_INLINE int warp_index() {
  return static_cast<int>(threadIdx.x / warp_lanes);
}

/// `warp_index`, in a form by which the compiler knows that a warp's lanes take the same branches.
/// The whole warp must call it.
PIXFUSE_INLINE int uniform_warp_index() {
  return __shfl_sync(all_lanes, warp_index(), 0);
}

/// Returns the value, but keeps the compiler from rearranging the arithmetic that gave it.
PIXFUSE_INLINE u32 opaque(u32 value) {
  asm("" : "+r"(value));
  return value;
}

/// Moves an address in global memory by `count` × `step` bytes. That is one instruction, where the
/// compiler would take up to eight.
template <class Byte>
PIXFUSE_INLINE Byte* advanced(Byte* address, int count, int step) {
#if defined(__CUDA_ARCH__)
  address =
      reinterpret_cast<Byte*>(math::add_wide_product(reinterpret_cast<i64>(address), count, step));
  const bool is_global = __isGlobal(address);  // NVRTC 11.7 warns of a call inside an assumption.
  __builtin_assume(is_global);
  return address;
#else
  return address + i64{count} * step;
#endif
}

#if defined(__CUDACC_RTC__)
PIXFUSE_INLINE u8* all_shared_memory() {
  extern __shared__ __align__(16) u8 bytes[];
  return bytes;
}
#endif

/// Chooses between two values. On array elements, `?:` would choose an address instead, which
/// forces the array out of registers.
template <class T>
PIXFUSE_INLINE T select(bool condition, T yes, T no) {
  return condition ? yes : no;
}

/// Keeps the compiler from moving memory accesses past this point, so that the same bytes can be
/// written as one type and read as another.
PIXFUSE_INLINE void order_memory_accesses() {
  asm volatile("" ::: "memory");
}

/// The sum of the distances between two words' bytes.
PIXFUSE_INLINE u32 byte_distances(u32 a, u32 b) {
#if defined(__CUDA_ARCH__)
  return __vsadu4(a, b);
#else
  u32 sum = 0;
  for (; (a | b) != 0; a >>= 8, b >>= 8)
    sum += greater(a & 255, b & 255) - lesser(a & 255, b & 255);
  return sum;
#endif
}

/// Returns 1 / value, to within two ulps. The value must be at least 1. The host version is wrong
/// by that much on purpose, so that tests catch a kernel that needs more.
PIXFUSE_INLINE float approximate_reciprocal(float value) {
#if defined(__CUDA_ARCH__)
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
  return result;
#else
  return 1 / value * (threadIdx.x % 2 == 0 ? 1.0000002F : 0.9999998F);
#endif
}

/// `sum` plus the dot product of a word's bytes with four 16-bit weights.
PIXFUSE_INLINE u32 dot_bytes(u32 bytes, u32 weights_0_1, u32 weights_2_3, u32 sum) {
#if defined(__CUDA_ARCH__)
  asm("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights_0_1), "r"(bytes));
  asm("dp2a.hi.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights_2_3), "r"(bytes));
  return sum;
#else
  return sum + (weights_0_1 & 0xffff) * (bytes & 0xff) + (weights_0_1 >> 16) * (bytes >> 8 & 0xff) +
         (weights_2_3 & 0xffff) * (bytes >> 16 & 0xff) + (weights_2_3 >> 16) * (bytes >> 24);
#endif
}

/// `sum` plus two signed 16-bit weights times a word's low two bytes, or its high two.
template <bool High>
PIXFUSE_INLINE int weigh_bytes(u32 weights, u32 bytes, int sum) {
#if defined(__CUDA_ARCH__)
  if constexpr (High) {
    asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  } else {
    asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  }
  return sum;
#else
  bytes >>= High ? 16 : 0;
  return sum + static_cast<s16>(weights) * static_cast<u8>(bytes) +
         static_cast<s16>(weights >> 16) * static_cast<u8>(bytes >> 8);
#endif
}

/// `sum` plus two signed 16-bit weights times a word's high two bytes, taken as signed.
PIXFUSE_INLINE int weigh_signed_bytes(u32 weights, u32 bytes, int sum) {
#if defined(__CUDA_ARCH__)
  asm("dp2a.hi.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  return sum;
#else
  return sum + static_cast<s16>(weights) * (static_cast<s16>(bytes >> 8) >> 8) +
         static_cast<s16>(weights >> 16) * (static_cast<int>(bytes) >> 24);
#endif
}

/// `sum` plus the dot product of four unsigned bytes with four signed 8-bit weights.
PIXFUSE_INLINE int weigh_four_bytes(u32 weights, u32 bytes, int sum) {
#if defined(__CUDA_ARCH__)
  asm("dp4a.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
#else
  for (int shift = 0; shift < 32; shift += 8)
    sum += (static_cast<int>(weights >> shift << 24) >> 24) * static_cast<u8>(bytes >> shift);
#endif
  return sum;
}

/// Four values, saturated, as the bytes of a word.
PIXFUSE_INLINE u32 saturated_bytes(int a, int b, int c, int d) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
  u32 word;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(word) : "r"(d), "r"(c));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(b), "r"(a));
  return word;
#else
  const auto byte = [](int value) { return static_cast<u32>(math::saturate<u8>(value)); };
  return byte(a) | byte(b) << 8 | byte(c) << 16 | byte(d) << 24;
#endif
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 12
#define PIXFUSE_ORDER_HALVES(best, host_best) asm(best ".u16x2 %0, %0, %1;" : "+r"(a) : "r"(b))
#elif defined(__CUDA_ARCH__)
// This is one opaque block of assembly, since the optimiser would take half a minute over a sorting
// network of the same steps in C++.
#define PIXFUSE_ORDER_HALVES(best, host_best)                                             \
  asm("{ .reg .u32 x, y; shl.b32 x, %0, 16; shl.b32 y, %1, 16;" best ".u32 x, x, y;" best \
      ".u32 y, %0, %1; prmt.b32 %0, x, y, 0x7632; }"                                      \
      : "+r"(a)                                                                           \
      : "r"(b))
#else
#define PIXFUSE_ORDER_HALVES(best, host_best) \
  a = __byte_perm(host_best(a << 16, b << 16), host_best(a, b), 0x7632)
#endif

/// The minimum and maximum of two words, each taken as two unsigned 16-bit halves. Hopper merges
/// two such steps into one instruction of three operands.
struct HalvesOrder {
  static PIXFUSE_INLINE u32 low(u32 a, u32 b) {
    PIXFUSE_ORDER_HALVES("min", lesser);
    return a;
  }

  static PIXFUSE_INLINE u32 high(u32 a, u32 b) {
    PIXFUSE_ORDER_HALVES("max", greater);
    return a;
  }
};

/// The minimum and maximum of two words, taken as signed integers.
struct IntegerOrder {
  static PIXFUSE_INLINE u32 low(u32 a, u32 b) { return lesser<int>(a, b); }
  static PIXFUSE_INLINE u32 high(u32 a, u32 b) { return greater<int>(a, b); }
};

/// Gives `HalvesOrder`'s results for halves below 256. Those add exactly as 16-bit floats, so from
/// Ampere on the floating-point units can compare them while `HalvesOrder` keeps the integer unit
/// busy.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
struct ByteHalvesOrder {
  static PIXFUSE_INLINE u32 low(u32 a, u32 b) {
    asm("sub.rn.f16x2 %0, %0, %1;" : "+r"(a) : "r"(excess(a, b)));
    return a;
  }

  static PIXFUSE_INLINE u32 high(u32 a, u32 b) {
    asm("add.rn.f16x2 %0, %0, %1;" : "+r"(b) : "r"(excess(a, b)));
    return b;
  }

 private:
  static PIXFUSE_INLINE u32 excess(u32 a, u32 b) {
    constexpr u32 minus_ones = 0xbc00bc00;
    asm("fma.rn.relu.f16x2 %0, %1, %2, %0;" : "+r"(a) : "r"(b), "r"(minus_ones));
    return a;
  }
};
#else
using ByteHalvesOrder = HalvesOrder;
#endif

/// Returns this lane's value plus that of the lane `distance` below it, if the warp has one.
template <class T>
PIXFUSE_INLINE T add_lane_below(T value, int distance) {
#if defined(__CUDA_ARCH__)
  if constexpr (sizeof(T) == 4) {
    // The shuffle's own predicate saves a select.
    asm volatile(
        "{ .reg .u32 below; .reg .pred exists;"
        "shfl.sync.up.b32 below|exists, %0, %1, 0, 0xffffffff; @exists add.u32 %0, %0, below; }"
        : "+r"(value)
        : "r"(distance));
    return value;
  }
#endif
  const T below = __shfl_up_sync(all_lanes, value, distance);
  return lane_index() >= distance ? value + below : value;
}

template <int Bytes>
struct alignas(Bytes) Vector {
  u32 word[Bytes / 4];
};

/// Reads `Bytes` from an address that is aligned to `widest_access(Bytes)`.
template <int Bytes, int Access = widest_access(Bytes)>
PIXFUSE_INLINE void read_words(const u8* from, u32* words) {
  PIXFUSE_UNROLL
  for (int v = 0; v < Bytes / Access; ++v) {
    const Vector<Access> vector = reinterpret_cast<const Vector<Access>*>(from)[v];
    PIXFUSE_UNROLL
    for (int w = 0; w < Access / 4; ++w) words[v * Access / 4 + w] = vector.word[w];
  }
}

template <int Bytes, int Access = widest_access(Bytes)>
PIXFUSE_INLINE void write_words(const u32* words, u8* to) {
  PIXFUSE_UNROLL
  for (int v = 0; v < Bytes / Access; ++v) {
    Vector<Access> vector;
    PIXFUSE_UNROLL
    for (int w = 0; w < Access / 4; ++w) vector.word[w] = words[v * Access / 4 + w];
    reinterpret_cast<Vector<Access>*>(to)[v] = vector;
  }
}

/// Writes 1, 2, 4, 8 or 16 aligned bytes to global memory, if they are wanted. Given a branch, the
/// compiler would move the work that makes them into it, and so keep that from overlapping other
/// work.
template <int Bytes>
PIXFUSE_INLINE void write_if(bool is_wanted, const u32* words, u8* to) {
#if defined(__CUDA_ARCH__)
#define PIXFUSE_WRITE(how, ...)                                                         \
  asm volatile("{ .reg .pred wanted; setp.ne.u32 wanted, %0, 0; @wanted st.global." how \
               "; }" ::"r"(is_wanted ? 1 : 0),                                          \
               "l"(__cvta_generic_to_global(to)), __VA_ARGS__)
  if constexpr (Bytes == 1) PIXFUSE_WRITE("u8 [%1], %2", "r"(words[0]));
  if constexpr (Bytes == 2) PIXFUSE_WRITE("u16 [%1], %2", "r"(words[0]));
  if constexpr (Bytes == 4) PIXFUSE_WRITE("u32 [%1], %2", "r"(words[0]));
  if constexpr (Bytes == 8) PIXFUSE_WRITE("v2.u32 [%1], {%2, %3}", "r"(words[0]), "r"(words[1]));
  if constexpr (Bytes == 16)
    PIXFUSE_WRITE("v4.u32 [%1], {%2, %3, %4, %5}", "r"(words[0]), "r"(words[1]), "r"(words[2]),
                  "r"(words[3]));
#undef PIXFUSE_WRITE
#else
  if (!is_wanted) return;
  if constexpr (Bytes == 1) {
    *to = static_cast<u8>(words[0]);
  } else if constexpr (Bytes == 2) {
    *reinterpret_cast<u16*>(to) = static_cast<u16>(words[0]);
  } else {
    write_words<Bytes>(words, to);
  }
#endif
}

/// Drops the first `skip` bytes, fewer than `Access`, from `Bytes + Access` in registers.
template <int Bytes, int Access>
PIXFUSE_INLINE void drop_leading_bytes(u32* words, u32 skip) {
  if constexpr (Access > 4) {
    constexpr int step = Access / 8;
    PIXFUSE_UNROLL
    for (int w = 0; w < Bytes / 4 + step; ++w)
      words[w] = select((skip & (4 * step)) != 0, words[w + step], words[w]);
    drop_leading_bytes<Bytes, Access / 2>(words, skip);
  } else {
    PIXFUSE_UNROLL
    for (int w = 0; w < Bytes / 4; ++w)
      words[w] = __funnelshift_r(words[w], words[w + 1], 8 * skip);
  }
}

/// Starts copying 16 aligned bytes, or one word, from global to shared memory. From Ampere on, that
/// takes no registers, so a whole tile can be in flight at once.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
constexpr bool has_async_copy = true;

PIXFUSE_INLINE void start_copy(const u8* global, u8* shared, bool is_wanted = true) {
  // Under a branch, each copy would work out its address in shared memory afresh.
  asm volatile(
      "{ .reg .pred wanted; setp.ne.u32 wanted, %2, 0;"
      "@wanted cp.async.cg.shared.global [%0], [%1], 16; }" ::"r"(
          static_cast<u32>(__cvta_generic_to_shared(shared))),
      "l"(global), "r"(is_wanted ? 1 : 0)
      : "memory");
}

PIXFUSE_INLINE void start_word_copy(const int* global, int* shared) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(
                   static_cast<u32>(__cvta_generic_to_shared(shared))),
               "l"(global)
               : "memory");
}

PIXFUSE_INLINE void finish_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
}
#else
// The fake driver follows the path of the newer chips; unaligned views test the other.
#if defined(__CUDA_ARCH__)
constexpr bool has_async_copy = false;
#else
constexpr bool has_async_copy = true;
#endif

PIXFUSE_INLINE void start_copy(const u8* global, u8* shared, bool is_wanted = true) {
  if (is_wanted)
    *reinterpret_cast<Vector<16>*>(shared) = *reinterpret_cast<const Vector<16>*>(global);
}

PIXFUSE_INLINE void start_word_copy(const int* global, int* shared) {
  *shared = *global;
}

PIXFUSE_INLINE void finish_copies() {}
#endif

}  // namespace pixfuse::kernels
