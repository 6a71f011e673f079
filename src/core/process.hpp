#pragma once

// What the system has for threads.

#include <functional>

namespace pixfuse::detail {

/// The cores that this process may run on.
int allowed_cores();

/// Starts a thread that is never joined, and that the program's signal handlers don't run on.
/// Throws if the system has no more to give.
void start_worker(const std::function<void()>& work);

/// Has `handler` called in each child that is forked from now on, where there is such a thing.
void on_fork_in_child(void (*handler)());

}  // namespace pixfuse::detail
