#include "support/c_interface.hpp"

namespace test {
namespace {

TEST(C, AForkedChildRunsOnSeveralThreads) {
  const auto blurs = [] {
    Bytes bytes(1024 * 1024, 9);
    const pxf_view view = view_of(bytes, 1024, 1024, PXF_GRAY8);
    pxf_options options = PXF_OPTIONS_INIT;
    options.threads = 4;
    EXPECT_TRUE(is_ok(pxf_run(parsed("box_blur(2) | invert").get(), &view, &view, &options)));
    return static_cast<int>(bytes.back());
  };
  EXPECT_EQ(blurs(), 246);
  EXPECT_EQ(in_child(blurs), 246);
}

}  // namespace
}  // namespace test
