#pragma once

#include <functional>
#include <string>

namespace test {

/// Work whose allocations are failed in turn.
struct Job {
  std::string name;
  /// Makes only the library's calls, and keeps what they give.
  std::function<void()> attempt;
  /// Returns what was kept, and puts everything back as it was before an attempt.
  std::function<std::string()> take_result;
  /// Whether a failure must leave the result as it was.
  bool is_all_or_nothing = true;
  /// Whether the job has calls that may throw std::bad_alloc even if an Error could be made.
  bool may_throw_bad_alloc = false;
  /// Whether a codec leaks blocks of its own when it fails.
  bool may_leak = false;
  /// Whether a crash within libtiff, libwebp or Little CMS is passed over.
  bool codec_may_crash = false;
};

/// Fails each allocation in turn, in a forked child: first while things are done for the first
/// time, then alone, and then with all later ones. Expects an out_of_memory error or the right
/// result, that no memory or descriptor is lost, and that the next attempt works.
void fail_each_allocation(const Job& job);

}  // namespace test
