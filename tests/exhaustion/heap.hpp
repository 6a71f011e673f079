#pragma once

// This program's own malloc, which is glibc's unless it is told to fail. It serves operator new and
// the codecs too.

#include <cstdint>

namespace test::heap {

/// Makes the allocation with this number fail. Those of all threads are counted, from 1, starting
/// now.
void start_failing(std::int64_t number, bool and_all_later);
/// Stops failing allocations, and returns whether any has failed.
bool stop_failing();

/// Adds `change` to the calling thread's count of exemptions. While that is above 0, the thread's
/// allocations aren't counted and don't fail.
void exempt(int change);

/// The number of blocks that are allocated now.
std::int64_t live_blocks();

}  // namespace test::heap
