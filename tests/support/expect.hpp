#pragma once

#include <cstdio>
#include <initializer_list>
#include <string_view>

#include <gtest/gtest.h>
#include <pixfuse/pixfuse.hpp>

#include "support/files.hpp"

#if !defined(_WIN32)
#include "support/process.hpp"
#endif

namespace pf = pixfuse;

namespace test {

inline testing::AssertionResult contains(std::string_view text,
                                         std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (text.find(part) == std::string_view::npos) {
      return testing::AssertionFailure() << "no \"" << part << "\" in: " << text;
    }
  }
  return testing::AssertionSuccess();
}

/// Whether `work` throws an error with this code, and with each of `parts` in its message.
template <class Work>
testing::AssertionResult refuses(const Work& work, pf::ErrorCode code,
                                 std::initializer_list<std::string_view> parts) {
  try {
    static_cast<void>(work());
  } catch (const pf::Error& error) {
    if (error.code() == code) return contains(error.what(), parts);
    return testing::AssertionFailure()
           << "code " << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

#if !defined(_WIN32)
/// Runs `work` in a forked child, and returns its result, or 1 if an expectation failed there.
template <class Work>
int in_child(const Work& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child != 0) return wait_for_child(child);
  alarm(120);
  int status = 1;
  try {
    status = work();
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? 1 : status);
}

/// Expects `work` to pass in a forked child.
template <class Work>
void isolated(const Work& work) {
  EXPECT_EQ(0, in_child([&] {
              work();
              return 0;
            }));
}
#endif

}  // namespace test
