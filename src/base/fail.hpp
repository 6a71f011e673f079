#pragma once

#include <cstddef>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <pixfuse/error.hpp>

namespace pixfuse::detail {

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(code, fmt::format(message, std::forward<Args>(args)...));
}

/// Calls `work`, and reports a failed host allocation as an `Error` like any other failure.
template <class Work>
decltype(auto) reporting_allocation_failure(const Work& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::out_of_memory, "the host is out of memory");
  }
}

/// Calls `work`, and puts which of many it was for, such as "item 3", before any error's message.
template <class Work>
decltype(auto) naming_one(std::string_view noun, std::size_t index, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.code(), "{} {}: {}", noun, index, error.what());
  }
}

/// A user's text, made safe and short enough to quote in a message.
inline std::string printable(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string result(text.substr(0, longest));
  for (char& c : result) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') c = '?';
  }
  return text.size() > longest ? result + "..." : result;
}

}  // namespace pixfuse::detail
