// Resizes that match Pillow's give the reference's bytes. tests/python compares them with Pillow.

#include <fmt/format.h>

#include "support/backend.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

class PillowResizes : public BackendTest {};

TEST_P(PillowResizes, EqualTheReferenceAtAnySizes) {
  Random random(random_series());
  const auto side = [&] { return between(random, 1, 1 << between(random, 1, 9)); };
  const auto any = [&](const std::vector<std::string>& texts) { return one_of(random, texts); };
  for (int i = 0; i < random_case_count(150, 8); ++i) {
    pf::Format format = one_of(random, all_formats());
    format.sample = pf::Sample::u8;
    const int width = side();
    const int height = side();
    const pf::Image picture = noise(random, width, height, format);
    std::string text = any({"", "", "flip | ", "invert | ", "flip(vertical) | "});
    text += fmt::format("resize({}, ", side());
    text += fmt::format("{}, match=pillow13, filter=", side());
    text += any({"linear", "area", "cubic", "lanczos"});
    text += any({")", ")", ", fit=contain)", ") | center_crop(17, 5)", ") | flip | convert(f32)"});
    EXPECT_TRUE(equals_reference(text, picture, {.threads = between(random, 1, 3)}));
  }
}

TEST_ON(PillowResizes, tuned_backends());

}  // namespace
}  // namespace test
