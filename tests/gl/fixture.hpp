#pragma once

#include <cstdlib>
#include <optional>

#include "support/backend.hpp"
#include "support/expect.hpp"
#include "support/opengl.hpp"

namespace test {

namespace gl = pf::gl;

/// A test with a current context, which must have no error left in it at the end.
class InContext : public testing::Test {
 protected:
  void SetUp() override {
    if (!OpenGlContext::is_possible()) {
      ASSERT_EQ(std::getenv("PIXFUSE_TEST_NEEDS_OPENGL"), nullptr) << "EGL has no device";
      GTEST_SKIP() << "skipped: EGL has no device";
    }
    context.emplace();
  }
  void TearDown() override {
    if (!context) return;
    EXPECT_EQ(glGetError(), GL_NO_ERROR);
  }

  std::optional<OpenGlContext> context;  // NOLINT(misc-non-private-member-variables-in-classes)
};

}  // namespace test
