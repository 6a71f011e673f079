#include "base/process.hpp"

#include <windows.h>

#include <algorithm>
#include <thread>

namespace pixfuse::detail {

int allowed_cores() {
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

std::uint64_t allowed_memory_bytes() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  return GlobalMemoryStatusEx(&status) != 0 ? status.ullTotalPhys : UINT64_MAX;
}

std::uint64_t allowed_file_bytes() {
  return UINT64_MAX;
}

void start_worker(const std::function<void()>& work) {
  std::thread(work).detach();
}

void on_fork_in_child(void (* /*handler*/)()) {}

void around_fork(void (* /*before*/)(), void (* /*after*/)()) {}

}  // namespace pixfuse::detail
