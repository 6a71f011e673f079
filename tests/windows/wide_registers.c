/* Checks that, with the project's compiler options, an AVX vector outlives a call that reaches AVX
 * code through a function without AVX. Windows preserves only the low half of a vector register. */

#include <immintrin.h>
#include <stdio.h>

#define SKIPPED 77

static volatile int fill = 7;

__attribute__((noinline, target("avx2"))) static void clear_upper_halves(void) {
  _mm256_zeroupper();
}

__attribute__((noinline)) static void call_without_avx(void) {
  clear_upper_halves();
}

__attribute__((noinline, target("avx2"))) static int last_lane_after_call(void) {
  __m256i kept = _mm256_set1_epi32(fill);
  /* The empty asm statements stop the compiler from making the vector again after the call. */
  __asm__ volatile("" : "+x"(kept));
  call_without_avx();
  __asm__ volatile("" : "+x"(kept));
  return _mm256_extract_epi32(kept, 7);
}

int main(void) {
  if (!__builtin_cpu_supports("avx2")) {
    puts("skipped: this CPU has no AVX2");
    return SKIPPED;
  }
  const int last = last_lane_after_call();
  if (last == fill) return 0;
  fprintf(stderr, "the last lane is %d, not %d\n", last, fill);
  return 1;
}
