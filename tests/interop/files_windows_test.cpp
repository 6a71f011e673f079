#include <windows.h>

#include "support/c_interface.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

class WindowsFiles : public testing::Test {
 protected:
  pxf_status save(const std::string& path) { return pxf_save(&view, path.c_str(), nullptr); }

  const TemporaryFolder folder;
  Bytes bytes{'A'};
  const pxf_view view = view_of(bytes, 1, 1, PXF_GRAY8);
  const std::string saved = "P5\n1 1\n255\nA";
};

TEST_F(WindowsFiles, PathsAreUtf8) {
  ASSERT_TRUE(is_ok(save(folder / "" + "\xe7\x81\xb0\xf0\x9f\x8c\x88.pgm")));
  EXPECT_EQ(read_text(fs::path(folder / "") / L"\u7070\U0001f308.pgm"), saved);
  EXPECT_TRUE(fails(save("caf\xe9.pgm"), PXF_ERROR_INVALID_ARGUMENT, {"isn't UTF-8"}));
  EXPECT_TRUE(fails(save(folder / "é/a.pgm"), PXF_ERROR_FILE_ACCESS, {"é", "its folder"}));
}

TEST_F(WindowsFiles, APathMayPassMaxPath) {
  const std::string path = folder / "" + std::string(240, 'x') + ".pgm";
  CImage image;
  for (int round = 0; round < 2; ++round) ASSERT_TRUE(is_ok(save(path)));
  EXPECT_TRUE(is_ok(pxf_load(path.c_str(), image.out(), nullptr)));
  EXPECT_EQ(image.bytes(), bytes);
}

TEST_F(WindowsFiles, AFileThatIsHeldOrReadOnlyStaysWhole) {
  const std::string path = folder / "a.pgm";
  write_text(path, "old");
  for (const DWORD sharing : {FILE_SHARE_READ, FILE_SHARE_READ | FILE_SHARE_WRITE}) {
    void* const held =
        CreateFileA(path.c_str(), GENERIC_READ, sharing, nullptr, OPEN_EXISTING, 0, nullptr);
    EXPECT_TRUE(fails(save(path), PXF_ERROR_FILE_ACCESS, {"can't write it"}));
    CloseHandle(held);
  }
  SetFileAttributesA(path.c_str(), FILE_ATTRIBUTE_READONLY);
  EXPECT_TRUE(fails(save(path), PXF_ERROR_FILE_ACCESS, {"can't write it"}));
  SetFileAttributesA(path.c_str(), FILE_ATTRIBUTE_NORMAL);
  EXPECT_EQ(read_text(path), "old");
  EXPECT_EQ(folder.file_count(), 1);
  EXPECT_TRUE(is_ok(save(path)));
  EXPECT_EQ(read_text(path), saved);
}

}  // namespace
}  // namespace test
