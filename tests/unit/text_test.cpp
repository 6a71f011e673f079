#include <cmath>

#include "support/expect.hpp"
#include "support/pictures.hpp"

namespace test {
namespace {

constexpr pf::ErrorCode invalid = pf::ErrorCode::invalid_pipeline;

testing::AssertionResult is_refused(std::string_view text,
                                    std::initializer_list<std::string_view> parts) {
  return refuses([&] { return pf::Pipeline::parse(text); }, invalid, parts);
}

TEST(Text, PrintsBackInOneForm) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {" gray()|box_blur( radius = +5.0 )\r\n\t| threshold(1e2)",
       "gray | box_blur(5) | threshold(100)"},
      {"box_blur(value=50%, border=constant, radius=$r)",
       "box_blur($r, border=constant, value=50%)"},
      {"gray(formula=bt601) | box_blur(1, border=replicate) | convert(u8)",
       "gray | box_blur(1) | convert(u8)"},
      {"threshold(0.1) | threshold(-1e-30)", "threshold(0.1) | threshold(-1e-30)"}};
  for (const auto& [text, printed] : cases) {
    EXPECT_EQ(pf::Pipeline::parse(text).text(), printed);
    EXPECT_EQ(pf::Pipeline::parse(printed).text(), printed);
  }
  EXPECT_EQ(pf::Pipeline().text(), "copy");
}

TEST(Text, TheFunctionsMeanWhatTheTextMeans) {
  const pf::Pipeline pipeline =
      pf::gray(pf::GrayFormula::bt709) | pf::gray(pf::GrayFormula::average) |
      pf::convert(pf::Sample::s16) | pf::box_blur(1, {.border = pf::Border::reflect}) |
      pf::box_blur(2, {.border = pf::Border::reflect101}) |
      pf::box_blur(3, {.border = pf::Border::wrap}) |
      pf::box_blur(pf::named("r"),
                   {pf::Border::constant, pf::percent(5), pf::AlphaMode::independent}) |
      pf::threshold(7) | pf::invert() | pf::opaque() | pf::drop_alpha() | pf::copy();
  EXPECT_EQ(pipeline.text(),
            "gray(bt709) | gray(average) | convert(s16) | box_blur(1, border=reflect) | "
            "box_blur(2, border=reflect101) | box_blur(3, border=wrap) | "
            "box_blur($r, border=constant, value=5%, alpha=independent) | threshold(7) | invert | "
            "opaque | "
            "drop_alpha | copy");
}

TEST(Text, AnErrorPointsAtItsColumn) {
  EXPECT_TRUE(is_refused("gray | box_blr(5)",
                         {"did you mean 'box_blur'?\n  gray | box_blr(5)\n         ^ column 8"}));
  EXPECT_TRUE(is_refused("gray |\n  box_blur(5, border=x)", {"^ line 2, column 22"}));
  EXPECT_TRUE(is_refused("box_blur(5", {"expected ',' or ')'", "end of the text", "column 11"}));
  EXPECT_TRUE(is_refused("gray box_blur(5)", {"expected '|'", "'box_blur'", "column 6"}));
  EXPECT_TRUE(is_refused("gray | ", {"expected a step", "column 8"}));
  EXPECT_TRUE(is_refused("", {"expected a step", "column 1"}));
}

TEST(Text, TheNearestNameIsSuggested) {
  EXPECT_TRUE(is_refused("grey", {"'gray'"}));
  EXPECT_TRUE(is_refused("Grayscale", {"'gray'"}));
  EXPECT_TRUE(is_refused("blur(3)", {"'box_blur'"}));
  EXPECT_TRUE(is_refused("box_blur(3, boarder=wrap)", {"did you mean 'border'"}));
  EXPECT_TRUE(is_refused("box_blur(3, border=reflect_101)", {"did you mean 'reflect101'"}));
  EXPECT_TRUE(is_refused("zzzzzzzz", {"box_blur", "threshold"}));
}

TEST(Text, ArgumentsMustMatchTheParameters) {
  EXPECT_TRUE(is_refused("box_blur", {"radius is missing"}));
  EXPECT_TRUE(is_refused("box_blur(1, radius=2)", {"radius is given twice"}));
  EXPECT_TRUE(is_refused("box_blur(1, wrap)", {"needs its name"}));
  EXPECT_TRUE(is_refused("box_blur(1, value=3)", {"border=constant"}));
  EXPECT_TRUE(is_refused("invert(1)", {"takes no arguments"}));
  EXPECT_TRUE(is_refused("threshold(1, 2)", {"too many"}));
  EXPECT_TRUE(is_refused("threshold(inf)", {"level is inf"}));
  EXPECT_TRUE(is_refused("threshold($1)", {"a name is letters"}));
  EXPECT_TRUE(is_refused("gray(1)", {"bt601, bt709 or average"}));
}

TEST(Text, ABadRadiusIsRefusedHoweverItArrives) {
  for (const std::string radius :
       {"-1", "2.5", "nan", "2147483648", "16385", "1e999", "5%", "five", "0x5"}) {
    EXPECT_TRUE(is_refused("box_blur(" + radius + ")",
                           {"box_blur: radius is " + radius, "from 0 to 16384", "column 10"}));
  }
  for (const double radius : {-1.0, 2.5, double{NAN}, 2147483648.0}) {
    EXPECT_TRUE(
        refuses([&] { return pf::box_blur(radius); }, invalid, {"radius is", "from 0 to 16384"}));
    EXPECT_TRUE(refuses(
        [&] {
          return pf::box_blur(pf::named("r")).output_format(pf::rgb8, {.numbers = {{"r", radius}}});
        },
        invalid, {"radius is", "from 0 to 16384"}));
  }
}

TEST(Text, WhatDependsOnTheRunIsCheckedThen) {
  EXPECT_TRUE(refuses([] { return pf::threshold(pf::named("t")).output_format(pf::rgb8); }, invalid,
                      {"$t has no value"}));
  const auto pipeline = pf::Pipeline::parse("box_blur(1, border=constant, value=300)");
  EXPECT_TRUE(refuses([&] { return pipeline.output_format(pf::rgb8); }, invalid,
                      {"value is 300", "0 to 255"}));
  EXPECT_EQ(pipeline.output_format(pf::rgb16), pf::rgb16);
  EXPECT_TRUE(
      refuses([] { return pf::gray(static_cast<pf::GrayFormula>(9)); }, invalid, {"formula is 9"}));
}

TEST(Text, PastItsLimitsItIsRefused) {
  std::string text = "invert";
  for (int i = 1; i < 256; ++i) text += "|invert";
  EXPECT_EQ(samples_of(pf::Pipeline::parse(text)(image_of(1, 1, pf::rgb8, Bytes{1, 2, 3}))),
            (Bytes{1, 2, 3}));
  EXPECT_TRUE(is_refused(text + "|invert", {"257 steps", "256"}));
  EXPECT_TRUE(is_refused(std::string(1 << 20, '('), {"65536"}));
}

TEST(Text, MangledTextParsesOrIsRefused) {
  Random random(10);
  int refused = 0;
  for (int i = 0; i < 5000; ++i) {
    std::string text = "gray(bt709) | box_blur($r, border=constant, value=5%) | threshold(-1.5e1)";
    text[between(random, 0, 72)] = one_of(random, std::string("|(),=$%\n\0\xff 9", 12));
    text.erase(between(random, 0, 72), between(random, 0, 2));
    try {
      const std::string printed = pf::Pipeline::parse(text).text();
      EXPECT_EQ(pf::Pipeline::parse(printed).text(), printed);
    } catch (const pf::Error& error) {
      EXPECT_TRUE(contains(error.what(), {"column"}));
      ++refused;
    }
  }
  EXPECT_GT(refused, 2500);
}

}  // namespace
}  // namespace test
