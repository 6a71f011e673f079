#pragma once

// What the system allows a process.

#include <cstdint>
#include <functional>

namespace pixfuse::detail {

/// The cores that this process may run on.
int allowed_cores();

/// The size of file that this process may write. Passing it is a fatal signal, by default.
std::uint64_t allowed_file_bytes();

/// Starts a thread that is never joined, and that the program's signal handlers don't run on.
/// Throws if the system has no more to give.
void start_worker(const std::function<void()>& work);

/// Has `handler` called in each child that is forked from now on, where there is such a thing.
void on_fork_in_child(void (*handler)());

/// Has `before` called ahead of each fork, and `after` in both processes.
void around_fork(void (*before)(), void (*after)());

}  // namespace pixfuse::detail
