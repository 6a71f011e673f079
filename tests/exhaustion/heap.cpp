#include "exhaustion/heap.hpp"

#include <atomic>
#include <cerrno>
#include <cstddef>

namespace test::heap {
namespace {

std::atomic<std::int64_t> first_failing = 0;
std::atomic<bool> later_ones_fail = false;
std::atomic<std::int64_t> asked = 0;
std::atomic<std::int64_t> live = 0;
thread_local int exemptions = 0;

bool is_refused() {
  const std::int64_t first = first_failing;
  if (first == 0 || exemptions > 0) return false;
  const std::int64_t number = ++asked;
  if (number < first || (number > first && !later_ones_fail)) return false;
  errno = ENOMEM;
  return true;
}

void* counted(void* block) {
  if (block != nullptr && exemptions == 0) ++live;
  return block;
}

void uncount(const void* block) {
  if (block != nullptr && exemptions == 0) --live;
}

}  // namespace

void start_failing(std::int64_t number, bool and_all_later) {
  asked = 0;
  later_ones_fail = and_all_later;
  first_failing = number;
}

bool stop_failing() {
  const std::int64_t first = first_failing.exchange(0);
  return asked >= first;
}

void exempt(int change) {
  exemptions += change;
}

std::int64_t live_blocks() {
  return live;
}

}  // namespace test::heap

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*): glibc's names.
#pragma GCC visibility push(default)
extern "C" {

using test::heap::counted;
using test::heap::is_refused;
using test::heap::uncount;

void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* block, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* block);

void* malloc(std::size_t size) noexcept {
  return is_refused() ? nullptr : counted(__libc_malloc(size));
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  return is_refused() ? nullptr : counted(__libc_calloc(count, size));
}

void* realloc(void* block, std::size_t size) noexcept {
  if (block == nullptr) return malloc(size);
  if (size == 0) uncount(block);
  return size > 0 && is_refused() ? nullptr : __libc_realloc(block, size);
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return is_refused() ? nullptr : counted(__libc_memalign(alignment, size));
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return memalign(alignment, size);
}

int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  *block = memalign(alignment, size);
  return *block != nullptr ? 0 : ENOMEM;
}

void free(void* block) noexcept {
  uncount(block);
  __libc_free(block);
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-*)
