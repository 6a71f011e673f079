#pragma once

#include <cfenv>

#if defined(__MINGW32__)
#include <xmmintrin.h>
#endif

namespace pixfuse::detail {

/// Resets the thread's rounding mode, traps and flushing of denormals to their defaults for as long
/// as it lives, so that a caller's settings change no result.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
#if defined(__MINGW32__)
    _mm_setcsr(_MM_MASK_MASK);
#endif
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() {
    std::fesetenv(&saved_);
#if defined(__MINGW32__)
    _mm_setcsr(saved_sse_);
#endif
  }

 private:
  std::fenv_t saved_{};
#if defined(__MINGW32__)
  // MinGW's FE_DFL_ENV resets only the x87 unit, so the SSE control register is handled separately.
  unsigned saved_sse_ = _mm_getcsr();
#endif
};

}  // namespace pixfuse::detail
