#include <bit>
#include <cmath>
#include <limits>

#include "math/real.hpp"
#include "support/expect.hpp"
#include "support/pictures.hpp"

namespace test {
namespace {

Bytes mapped(std::string_view expression, const pf::Image& image,
             const pf::MapOptions& options = {}) {
  return samples_of(pf::map(expression, options)(image, {.numbers = {{"t", 0.2}}}));
}

float value_of(std::string_view expression) {
  return samples_of<float>(pf::map(expression)(pf::Image(1, 1, pf::gray32f)))[0];
}

testing::AssertionResult map_refuses(const std::string& expression,
                                     std::initializer_list<std::string_view> parts) {
  return refuses([&] { return pf::Pipeline::parse("map(" + expression + ")"); },
                 pf::ErrorCode::invalid_pipeline, parts);
}

TEST(Map, SetsChannelsByMeaningAndAllReadTheInput) {
  const pf::Image bgra = image_of(1, 1, pf::bgra8, Bytes{10, 20, 30, 40});
  EXPECT_EQ(mapped("1 - v", bgra), (Bytes{245, 235, 225, 40}));
  EXPECT_EQ(mapped("r=g, g=r", bgra), (Bytes{10, 30, 20, 40}));
  EXPECT_EQ(mapped("gray=max(r,g,b)", bgra), (Bytes{30, 40}));
  EXPECT_EQ(mapped("t = 2 * v; t + t, g = $t, a = t", bgra), (Bytes{40, 51, 120, 80}));
  const pf::Image gray = image_of(1, 1, pf::gray8, Bytes{100});
  EXPECT_EQ(mapped("(r + g + b) / 6 * a", gray), (Bytes{50}));
  EXPECT_EQ(mapped("b = 1, a = gray", gray), (Bytes{100, 100, 255, 100}));
  EXPECT_EQ(mapped("(x + 10 * y + 20 * width + 30 * height) / 255", pf::Image(2, 2, pf::gray8)),
            (Bytes{100, 101, 110, 111}));
}

TEST(Map, OperatorsBindAsInC) {
  const std::vector<std::pair<const char*, float>> cases{{"1 + 2 * 3 - 4 / 8", 6.5F},
                                                         {"8 - 2 - 1", 5},
                                                         {"-2^2", -4},
                                                         {"2**3^2", 512},
                                                         {"2^-1", 0.5F},
                                                         {"-7 % 3", 2},
                                                         {"100000000 % 7", 2},
                                                         {"hypot(3 * 2^100, 4 * 2^100) / 2^100", 5},
                                                         {"1 < 2 && 2 <= 1 || 3 != 4", 1},
                                                         {"!5 + !0", 1},
                                                         {"0 ? 1 : 0 ? 2 : 3", 3},
                                                         {".5f + 1e1 + 2.", 12.5F},
                                                         {"step = 4; step(3, step)", 1},
                                                         {"round(2.5) + round(-2.5)", 1},
                                                         {"(-2)^5", -32},
                                                         {"v == 0", 1}};
  for (const auto& [text, value] : cases) EXPECT_EQ(value_of(text), value) << text;
}

TEST(Map, DivisionByZeroAndNanHaveTheirStatedResults) {
  EXPECT_EQ(mapped("r = 1 / r, g = -1 / g, b = b / b", pf::Image(1, 1, pf::rgb8)),
            (Bytes{255, 0, 0}));
  EXPECT_EQ(value_of("1 / v"), std::numeric_limits<float>::infinity());
  for (const char* const text : {"v / v", "-(v / v)", "sqrt(-1)", "log(-1)", "(-2)^0.5",
                                 "min(v / v, 1)", "1 % v", "sin(1 / v)"})
    EXPECT_EQ(std::bit_cast<std::uint32_t>(value_of(text)), 0x7fc00000U) << text;
  EXPECT_EQ(value_of("n = v / v; (n < 1) + (n == n) + 2 * (n != n) + (n ? 4 : 0) + max(8, n)"), 14);
}

TEST(Map, NeighboursFollowTheBorderAndSamplesInterpolate) {
  const pf::Image row = image_of(3, 1, pf::gray8, Bytes{10, 20, 40});
  EXPECT_EQ(mapped("v[-1, 0]", row), (Bytes{10, 10, 20}));
  EXPECT_EQ(mapped("v[-2, 0]", row, {pf::Border::reflect}), (Bytes{20, 10, 10}));
  EXPECT_EQ(mapped("v[-2, 0]", row, {pf::Border::reflect101}), (Bytes{40, 20, 10}));
  EXPECT_EQ(mapped("v[1, 7]", row, {pf::Border::wrap}), (Bytes{20, 40, 10}));
  EXPECT_EQ(mapped("v[1, 0]", row, {pf::Border::constant, 7}), (Bytes{20, 40, 7}));
  EXPECT_EQ(mapped("v[0, 1]", image_of(1, 2, pf::gray8, Bytes{1, 2})), (Bytes{2, 2}));
  EXPECT_EQ(mapped("sample(width - 1 - x, y)", row), (Bytes{40, 20, 10}));
  EXPECT_EQ(mapped("sample(x + 0.5, 1e30)", row), (Bytes{15, 30, 40}));
  const pf::Image edge = image_of(2, 1, pf::rgba8, Bytes{255, 0, 0, 255, 0, 255, 0, 0});
  EXPECT_EQ(mapped("s = sample(x + 0.5, 0); s, a = s, b = sample(0, 0).r", edge),
            (Bytes{255, 0, 255, 128, 0, 0, 255, 0}));
}

TEST(Map, ReadsSecondPicturesOnTheirOwnScales) {
  const pf::Image row = image_of(2, 1, pf::gray8, Bytes{10, 20});
  const pf::Image deep = image_of(2, 1, pf::gray16, std::vector<std::uint16_t>{257, 5 * 257});
  const pf::Image color = image_of(2, 1, pf::bgra8, Bytes{0, 0, 100, 7, 0, 100, 0, 255});
  const pf::Image table = image_of(3, 1, pf::gray8, Bytes{0, 100, 200});
  const pf::RunOptions options{.numbers = {{"deep", 2}},
                               .inputs = {{"deep", deep}, {"color", color}, {"table", table}}};
  const auto result = [&](std::string_view text) {
    return samples_of(pf::map(text)(row, options));
  };
  EXPECT_EQ(result("v - $deep.v * $deep"), (Bytes{8, 10}));
  EXPECT_EQ(result("$deep.v[1, 0] + v[-1, 0]"), (Bytes{15, 15}));
  EXPECT_EQ(result("$color.v"), (Bytes{30, 59}));
  EXPECT_EQ(result("$color.v, b = $color.a"), (Bytes{100, 0, 7, 0, 100, 255}));
  EXPECT_EQ(result("$table.sample(x + 0.5, 0).r"), (Bytes{50, 150}));
  EXPECT_TRUE(refuses([&] { return result("$table.v"); }, pf::ErrorCode::invalid_argument,
                      {"$table", "3x1", "2x1"}));
  EXPECT_TRUE(refuses([&] { return result("$lost.v"); }, pf::ErrorCode::invalid_pipeline,
                      {"$lost has no picture"}));

  const std::vector<pf::VariableInfo> variables = pf::map("$deep.v * $gain").variables();
  ASSERT_EQ(variables.size(), 2);
  EXPECT_EQ(variables[1].name, "deep");
  EXPECT_EQ(variables[1].kind, pf::VariableInfo::Kind::picture);
}

TEST(Map, MistakesAreNamedAndPointedAt) {
  EXPECT_TRUE(map_refuses("$flat.red", {"channels r, g, b", "column 11"}));
  EXPECT_TRUE(map_refuses("$a.v + $b.v + $c.v + $d.v + $e.v", {"more than 4 second pictures"}));
  EXPECT_TRUE(map_refuses("1 - vv", {"no 'vv'", "column 9"}));
  EXPECT_TRUE(map_refuses("sine(v)", {"did you mean 'sin'", "column 5"}));
  EXPECT_TRUE(map_refuses("mix(v, 1)", {"mix takes 3 arguments, not 2"}));
  EXPECT_TRUE(map_refuses("red = 1", {"red is set but never used", "r, g, b"}));
  EXPECT_TRUE(map_refuses("r = 1, r = 0", {"set twice"}));
  EXPECT_TRUE(map_refuses("r, g, b", {"second result"}));
  EXPECT_TRUE(map_refuses("gray = 1, r = 0", {"only colour channel"}));
  EXPECT_TRUE(map_refuses("x = x + 1", {"sample(x, y)"}));
  EXPECT_TRUE(map_refuses("0 < v < 1", {"don't chain"}));
  EXPECT_TRUE(map_refuses("2v", {"'2v'"}));
  EXPECT_TRUE(map_refuses("1e99", {"a float can hold"}));
  EXPECT_TRUE(map_refuses("", {"expression is missing"}));
  EXPECT_TRUE(map_refuses("v, value=3", {"border=constant"}));
  EXPECT_TRUE(map_refuses("v + } asm(\"trap;\"); {", {"found '}'"}));
  const auto invalid = pf::ErrorCode::invalid_pipeline;
  EXPECT_TRUE(
      refuses([] { return pf::map("v) | invert | map(v"); }, invalid, {"end of the expression"}));
  EXPECT_TRUE(
      refuses([] { return pf::map("$u").output_format(pf::rgb8); }, invalid, {"$u has no value"}));
}

TEST(Map, PastItsLimitsItIsRefused) {
  EXPECT_EQ(value_of(std::string(64, '(').append("1").append(64, ')')), 1);
  for (const char c : {'(', '-', '+', '!'})
    EXPECT_TRUE(map_refuses(std::string(60000, c), {"more than 64 deep"}));
  std::string sum = "0";
  for (int i = 0; i < 1024; ++i) sum += "+1";
  EXPECT_EQ(value_of(sum), 1024);
  EXPECT_TRUE(map_refuses(sum + "+1", {"more than 1024 operations"}));
}

TEST(Map, ALambdaIsTracedToTheSameText) {
  EXPECT_EQ(pf::map([](const auto& p) { return 1 - p.v; }).text(), "map(1 - v)");
  EXPECT_EQ(pf::map([](const auto& p) { return pf::fx::Set{.r = p.g, .g = p.r}; }).text(),
            "map(r = g; g = r)");
  EXPECT_EQ(pf::map(
                [](const auto& p) {
                  const auto d = p.v(-1, 0) - p.sample(p.x, 0.5);
                  return select(d > 0, sin(d * pf::named("t")), -(d - 2));
                },
                {.border = pf::Border::wrap})
                .text(),
            "map(t1 = v[-1, 0] - sample(x, 0.5).v; select(t1 > 0, sin(t1 * $t), -(t1 - 2)), "
            "border=wrap)");
  const auto doubled = [](int times) {
    return pf::map([=](const auto& p) {
      pf::fx::Value sum = p.a;
      for (int i = 0; i < times; ++i) sum += i < 100 ? sum : 0;
      return sum;
    });
  };
  EXPECT_EQ(samples_of<float>(doubled(900)(pf::Image(1, 1, pf::gray32f)))[0], 0x1p100F);
  const auto invalid = pf::ErrorCode::invalid_pipeline;
  EXPECT_TRUE(refuses([&] { return doubled(1000000); }, invalid, {"1024 operations"}));
  EXPECT_TRUE(refuses([] { return pf::fx::Value(pf::named("a) | gray")); }, invalid,
                      {"a name is letters"}));
  EXPECT_TRUE(refuses(
      [] {
        auto sum = pf::fx::Pixel().v;
        sum = sum + sum(1, 0);
        return sum(1, 0);
      },
      invalid, {"was changed"}));
  static_assert(!std::is_constructible_v<bool, pf::fx::Value>);
}

TEST(Map, ItsFunctionsAreWithinTheirStatedError) {
  namespace math = pf::math;
  Random random(3);
  const auto is_near = [](float got, double wanted, double floor) {
    return std::abs(got - wanted) <= 1e-5 * std::max(std::abs(wanted), floor);
  };
  for (int i = 0; i < 200000; ++i) {
    const auto any = std::bit_cast<float>(static_cast<std::uint32_t>(random() % 0x7f7fffff + 1));
    const float x = static_cast<float>(between(random, -1260000, 1270000)) / 10000;
    const float y = static_cast<float>(between(random, -5000, 5000)) / 1000;
    ASSERT_TRUE(is_near(math::binary_log(any), std::log2(double{any}), 0)) << any;
    ASSERT_TRUE(is_near(math::binary_exp(x), std::exp2(double{x}), 0)) << x;
    ASSERT_TRUE(x == 0 || is_near(math::power(std::abs(x), y), std::pow(std::abs(double{x}), y), 0))
        << x << '^' << y;
    ASSERT_TRUE(is_near(math::angle(y, x), std::atan2(double{y}, double{x}), 0)) << y << ' ' << x;
    for (const float angle : {x, x * 1e6F}) {
      ASSERT_TRUE(is_near(math::sine(angle), std::sin(double{angle}), 0.05)) << angle;
      ASSERT_TRUE(is_near(math::cosine(angle), std::cos(double{angle}), 0.05)) << angle;
    }
  }
}

// Without the processor's own instruction, `times_plus` is made from doubles.
TEST(Real, AProductAndASumAreRoundedOnce) {
  Random random(3);
  const auto any = [&] {
    return std::ldexp(static_cast<float>(between(random, -(1 << 24), 1 << 24)),
                      between(random, -50, 10));
  };
  // This product lies halfway between two floats, so only the tiny term can decide.
  for (const float tiny : {0x1p-80F, -0x1p-80F})
    EXPECT_EQ(pf::math::times_plus(4097, 4097, tiny), tiny > 0 ? 16785410.0F : 16785408.0F);
  for (int i = 0; i < 200000; ++i) {
    const float a = any();
    const float b = any();
    const float c = i % 2 == 0 ? any() : -a * b;
    ASSERT_EQ(pf::math::times_plus(a, b, c), static_cast<float>(std::fma(double{a}, b, c)))
        << a << " " << b << " " << c;
  }
}

TEST(Real, ARemainderIsExactForLargeQuotients) {
  Random random(4);
  for (int i = 0; i < 200000; ++i) {
    const auto divisor = static_cast<float>(between(random, 1, 1 << 24)) / 4096;
    const float value = divisor * std::ldexp(static_cast<float>(between(random, 1, 1 << 24)),
                                             between(random, -24, 20));
    ASSERT_EQ(pf::math::remainder_of(value, divisor), std::fmod(double{value}, double{divisor}))
        << value << " % " << divisor;
  }
}

}  // namespace
}  // namespace test
