#pragma once

// This program's own malloc, which is glibc's unless it is told to fail. It serves operator new and
// the codecs too.

#include <cstdint>

namespace test::heap {

/// From now on, of all threads' allocations, the one with this number fails, counted from 1.
void start_failing(std::int64_t number, bool and_all_later);
/// Returns whether any has failed.
bool stop_failing();

/// While a thread's sum of these is above 0, its allocations aren't counted and don't fail.
void exempt(int change);

/// How many are allocated now.
std::int64_t live_blocks();

}  // namespace test::heap
