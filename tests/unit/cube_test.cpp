#include <filesystem>

#include "base/file/paths.hpp"
#include "support/expect.hpp"
#include "support/pictures.hpp"

namespace test {
namespace {

// Red becomes blue, and blue half as much red.
constexpr std::string_view lattice_entries =
    "0 0 0\n0 0 1\n0 1 0\n0 1 1\n0.5 0 0\n0.5 0 1\n0.5 1 0\n0.5 1 1\n";

class CubeFile : public testing::Test {
 protected:
  Bytes through(const std::string& text) {
    write_text(path, text);
    return samples_of(pf::lut_file(path)(image_of(1, 1, pf::rgb8, Bytes{40, 100, 200})));
  }

  static std::string replaced(std::string text, std::string_view from, std::string_view to) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
      text.replace(at, from.size(), to);
    return text;
  }

  TemporaryFolder folder;
  std::filesystem::path path = pf::detail::path_from_text(folder / "it's (2), é.cube");
  std::string plain =
      std::string("TITLE \"Café #1\"\n# A comment\nLUT_3D_SIZE 2\n\n").append(lattice_entries);
};

TEST_F(CubeFile, ReadsTheSameHoweverItWasSaved) {
  std::string utf16 = "\xff\xfe";
  std::string big_endian = "\xfe\xff";
  for (const char c : plain) {
    utf16.append({c, '\0'});
    big_endian.append({'\0', c});
  }
  for (const std::string& text :
       {plain, "\xef\xbb\xbf" + plain, utf16, big_endian, replaced(plain, "é", "\xe9"),
        replaced(plain, " ", "\xc2\xa0"), replaced(plain, "\n", "\r\n"),
        replaced(plain, "\n", "\r"), replaced(plain, " ", "\t"), replaced(plain, "\n", " \n  "),
        replaced(plain, "0.5", "0,5"), replaced(plain, "0.5 ", "+5e-1, "),
        replaced(plain, "LUT_3D", "lut_3d"), plain.substr(0, plain.size() - 1),
        plain + "\n# end\n"}) {
    EXPECT_EQ(through(text), (Bytes{100, 100, 40})) << text;
  }
  const std::string text = pf::lut_file(path).text();
  EXPECT_EQ(pf::Pipeline::parse(text).text(), text);
}

TEST_F(CubeFile, DomainsAndCurvesApply) {
  EXPECT_EQ(through("DOMAIN_MAX 2 0.5 1\n" + plain), (Bytes{100, 200, 20}));
  EXPECT_EQ(through("LUT_1D_SIZE 2\n1 0 0\n0 0.5 1\n"), (Bytes{215, 50, 200}));
  EXPECT_EQ(
      through(std::string("LUT_1D_SIZE 2\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 4\n0 0 0\n4 2 4\n")
                  .append(lattice_entries)),
      (Bytes{100, 50, 40}));
}

TEST_F(CubeFile, DamageIsNamed) {
  using enum pf::ErrorCode;
  const auto fails = [&](const std::string& text, pf::ErrorCode code, std::string_view part) {
    return refuses([&] { return through(text); }, code, {"lut: ", part});
  };
  EXPECT_TRUE(fails(replaced(plain, "SIZE 2", "SIZE 3"), corrupt_file,
                    "8 entries, but its size calls for 27"));
  EXPECT_TRUE(fails(plain + "1 1 1\n", corrupt_file, "line 13"));
  EXPECT_TRUE(fails(replaced(plain, "0 1 1", "0 1"), corrupt_file, "line 8: it has 2 values"));
  EXPECT_TRUE(fails(replaced(plain, "0 1 1", "0 nan 1"), corrupt_file, "value 2"));
  EXPECT_TRUE(fails("LUT_3D_SIZE 100000\n", corrupt_file, "2 to 256"));
  EXPECT_TRUE(fails("DOMAIN_MIN 1 1 1\n" + plain, corrupt_file, "domain"));
  EXPECT_TRUE(fails("", unsupported_format, "isn't a .cube file"));
  EXPECT_TRUE(fails(std::string(100000, 'a'), limit_exceeded, "65536"));
  EXPECT_TRUE(refuses([] { return pf::Pipeline::parse("lut(missing.cube)"); }, file_access,
                      {"missing.cube"}));
}

}  // namespace
}  // namespace test
