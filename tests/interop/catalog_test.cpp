#include <algorithm>
#include <string>
#include <vector>

#include "support/expect.hpp"

namespace test {
namespace {

pf::ParameterInfo parameter_of(std::string_view step, std::string_view name) {
  const std::vector<pf::ParameterInfo> parameters = pf::describe_operator(step).parameters;
  return parameters.at(std::ranges::find(parameters, name, &pf::ParameterInfo::name) -
                       parameters.begin());
}

TEST(Catalog, EachParameterStatesItsKind) {
  const auto kind_of = [](std::string_view step, std::string_view name) {
    return to_string(parameter_of(step, name).kind);
  };
  EXPECT_EQ(kind_of("box_blur", "radius"), "whole_number");
  EXPECT_EQ(kind_of("hue", "degrees"), "number");
  EXPECT_EQ(kind_of("threshold", "level"), "pixel_value");
  EXPECT_EQ(kind_of("box_blur", "border"), "choice");
  EXPECT_EQ(kind_of("normalize", "mean"), "numbers");
  EXPECT_EQ(kind_of("convolve", "kernel"), "matrix");
  EXPECT_EQ(kind_of("canvas", "color"), "color");
  EXPECT_EQ(kind_of("swizzle", "pattern"), "letters");
  EXPECT_EQ(kind_of("blend", "other"), "picture");
  EXPECT_EQ(kind_of("lut", "table"), "table");
  EXPECT_EQ(kind_of("map", "expression"), "expression");
  EXPECT_EQ(kind_of("rotate", "expand"), "boolean");
}

TEST(Catalog, OnlyParametersThatTakeWordsListChoices) {
  using Words = std::vector<std::string>;
  EXPECT_EQ(parameter_of("lut", "interpolation").choices, (Words{"tetrahedral", "trilinear"}));
  EXPECT_EQ(parameter_of("box_blur", "radius").choices, Words{});
  EXPECT_EQ(parameter_of("rotate", "expand").choices, Words{});
}

}  // namespace
}  // namespace test
