#pragma once

// The operating system's limits on this process, and its threads and forks.

#include <cstdint>
#include <functional>

namespace pixfuse::detail {

/// The number of cores that this process may run on.
int allowed_cores();

/// The machine's physical memory, or the container's limit if that is less.
std::uint64_t allowed_memory_bytes();

/// The size of the largest file that this process may write. By default, writing past it raises a
/// signal that ends the process.
std::uint64_t allowed_file_bytes();

/// Starts a thread that is never joined, and that the program's signal handlers don't run on.
/// Throws if the system can't create another thread.
void start_worker(const std::function<void()>& work);

/// Registers `handler` to run in each child that is forked from now on. Does nothing on Windows.
void on_fork_in_child(void (*handler)());

/// Registers `before` to run ahead of each fork, and `after` to run in both the parent and the
/// child.
void around_fork(void (*before)(), void (*after)());

}  // namespace pixfuse::detail
