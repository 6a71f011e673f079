#pragma once

#include <cfenv>

#if defined(__MINGW32__)
#include <xmmintrin.h>
#endif

namespace pixfuse::detail {

/// While one of these lives, the thread's rounding mode, traps and flushing of denormals are the
/// defaults, so that a caller's settings change no result.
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
  unsigned saved_sse_ = _mm_getcsr();  // MinGW's default environment is the x87's alone.
#endif
};

}  // namespace pixfuse::detail
