#include "memory_budget.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "commands.hpp"
#include "errors.hpp"
#include "system.hpp"

namespace cli {
namespace {

constexpr double mebibyte = 1 << 20;

}  // namespace

std::uint64_t parse_memory_size(const std::string& text) {
  const char* const end = text.data() + text.size();
  double number = 0;
  std::string unit(std::from_chars(text.data(), end, number).ptr, end);
  std::erase(unit, ' ');
  for (char& letter : unit)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const std::size_t prefix =
      unit.empty() ? std::string::npos : std::string_view("KMGT").find(unit[0]);
  if (prefix != std::string::npos) {
    number = std::ldexp(number, 10 * static_cast<int>(prefix + 1));
    unit.erase(0, unit.substr(1) == "IB" ? 2 : 1);
  }
  if ((unit.empty() || unit == "B") && number >= mebibyte && number < 0x1p63)
    return static_cast<std::uint64_t>(number);
  throw UsageError(
      fmt::format("--max-memory is '{}'; it must be a size of 1M or more, as in 500M or 4G", text));
}

MemoryBudget::MemoryBudget(std::optional<std::uint64_t> limit_bytes)
    : is_limit_(limit_bytes.has_value()),
      total_bytes_(limit_bytes ? *limit_bytes : memory_bytes() / 2) {}

MemoryBudget::Share::~Share() {
  const std::lock_guard lock(budget_.mutex_);
  budget_.used_bytes_ -= size_bytes_;
  budget_.given_back_.notify_one();
}

void MemoryBudget::Share::take(const pf::MemoryNeed& need) {
  const std::uint64_t total = budget_.total_bytes_;
  if (budget_.is_limit_ && need.size_bytes > total) {
    throw pf::Error(pf::ErrorCode::limit_exceeded,
                    fmt::format("it needs about {:.0f}M, and --max-memory is {:g}M; {}",
                                std::ceil(static_cast<double>(need.size_bytes) / mebibyte),
                                static_cast<double>(total) / mebibyte,
                                need.reason.empty() ? "each of the --threads holds a strip of rows"
                                                    : need.reason));
  }
  const std::uint64_t wanted = std::min(need.size_bytes, total);
  const std::lock_guard turn(budget_.queue_);
  std::unique_lock lock(budget_.mutex_);
  budget_.given_back_.wait(lock, [&] { return wanted <= total - budget_.used_bytes_; });
  budget_.used_bytes_ += size_bytes_ = wanted;
}

}  // namespace cli
