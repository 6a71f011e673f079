#pragma once

#include <cstddef>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <pixfuse/error.hpp>

namespace pixfuse::detail {

/// Throws an `Error` with a formatted message.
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

/// Calls `work` for one of many things. If it throws an `Error`, the message gets a prefix such as
/// "item 3: ".
template <class Work>
decltype(auto) naming_one(std::string_view noun, std::size_t index, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{} {}: {}", noun, index, error.what()), error.cause());
  }
}

/// Prepares a user's text to be quoted in a message: shortens it, and replaces control characters.
inline std::string printable(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string result(text.substr(0, longest));
  for (char& c : result) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') c = '?';
  }
  return text.size() > longest ? result + "..." : result;
}

}  // namespace pixfuse::detail
