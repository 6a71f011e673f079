#pragma once

#include <cfenv>

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

namespace pixfuse::detail {

/// Resets the thread's rounding mode, traps and flushing of denormals to their defaults for as long
/// as it lives, so that a caller's settings change no result.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    if (was_default_) return;
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
    set_sse_control(default_sse_control);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() {
    if (!was_default_) std::fesetenv(&saved_);
    set_sse_control(saved_sse_);
  }

 private:
  // MinGW's FE_DFL_ENV resets only the x87 unit, so SSE's control register is set separately. It is
  // also far quicker to read than the whole environment is.
  static constexpr unsigned default_sse_control = 0x1f80;
  static constexpr unsigned sse_flags = 0x3f;
#if defined(__SSE2__)
  static unsigned sse_control() {
    return _mm_getcsr();
  }
  static void set_sse_control(unsigned bits) {
    _mm_setcsr(bits);
  }
#else
  static unsigned sse_control() {
    return 0;
  }
  static void set_sse_control(unsigned /*bits*/) {}
#endif

  unsigned saved_sse_ = sse_control();
  bool was_default_ =
      (saved_sse_ & ~sse_flags) == default_sse_control && std::fegetround() == FE_TONEAREST;
  std::fenv_t saved_{};
};

}  // namespace pixfuse::detail
