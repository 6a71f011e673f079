// Saving never destroys what is on the disk, even when it fails.

#include <sys/resource.h>
#include <sys/socket.h>

#include <csignal>

#include "support/expect.hpp"
#include "support/file_bytes.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

TEST(Saving, KeepsPermissionsAndFollowsLinks) {
  const TemporaryFolder folder;
  write_text(folder / "real é.PGM", "old");
  fs::permissions(folder / "real é.PGM", fs::perms(0640));
  fs::create_symlink("real é.PGM", folder / "link.PGM");
  pf::save(image_of(1, 1, pf::gray8, Bytes{'A'}), folder / "link.PGM");
  EXPECT_TRUE(fs::is_symlink(folder / "link.PGM"));
  EXPECT_EQ(read_text(folder / "real é.PGM"), "P5\n1 1\n255\nA");
  EXPECT_EQ(fs::status(folder / "real é.PGM").permissions(), fs::perms(0640));
  EXPECT_EQ(folder.file_count(), 2);
}

// A write past the limit on a file's size fails as on a full disk, or else kills the process.
int save_with_little_room(const std::string& path, sighandler_t on_overflow) {
  return in_child([&] {
    const rlimit no_core{0, 0};
    const rlimit nearly_full{1000, 1000};
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_FSIZE, &nearly_full);
    std::signal(SIGXFSZ, on_overflow);
    Random random(1);
    // The signal goes to the thread that writes, and the pool's threads block it.
    const int threads = on_overflow == SIG_DFL ? 1 : 0;
    return refuses([&] { pf::save(noise(random, 400, 300, pf::rgb8), path, {.threads = threads}); },
                   pf::ErrorCode::file_access, {path, "too large"})
               ? 0
               : 1;
  });
}

TEST(Saving, AFullDiskLeavesTheOldFileWholeAndNoOther) {
  for (const char* const name : {"a.png", "a.jpg", "a.tif", "a.webp", "a.bmp", "a.ppm"}) {
    const TemporaryFolder folder;
    write_text(folder / name, "old");
    EXPECT_EQ(save_with_little_room(folder / name, SIG_IGN), 0) << name;
    EXPECT_EQ(read_text(folder / name), "old");
    EXPECT_EQ(folder.file_count(), 1);
  }
}

TEST(Saving, AKillLeavesTheOldFileWhole) {
  const TemporaryFolder folder;
  write_text(folder / "a.ppm", "old");
  EXPECT_EQ(save_with_little_room(folder / "a.ppm", SIG_DFL), -SIGXFSZ);
  EXPECT_EQ(read_text(folder / "a.ppm"), "old");
  const int unnamed = open((folder / "").c_str(), O_TMPFILE | O_WRONLY, 0600);
  if (unnamed < 0)
    GTEST_SKIP() << "skipped the check for a temporary file: this file system names every file";
  close(unnamed);
  EXPECT_EQ(folder.file_count(), 1);
}

TEST(Saving, EachFormatGoesThroughASocket) {
  Random random(6);
  const pf::Image image = noise(random, 9, 7, pf::rgb8);
  for (int number = 0; number <= static_cast<int>(FileFormat::npy); ++number) {
    const auto format = static_cast<FileFormat>(number);
    std::array<int, 2> ends{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    pf::save(image, "/dev/fd/" + std::to_string(ends[0]), {.format = format});
    close(ends[0]);
    EXPECT_EQ(samples_of(pf::load("/dev/fd/" + std::to_string(ends[1]))),
              samples_of(decoded(encoded(image, format))));
    close(ends[1]);
  }
}

TEST(Saving, StandardOutputIsAppendedToAndNotReplaced) {
  const TemporaryFolder folder;
  write_text(folder / "log", "before ");
  EXPECT_EQ(0, in_child([&] {
              dup2(open((folder / "log").c_str(), O_WRONLY | O_APPEND), STDOUT_FILENO);
              pf::save(image_of(1, 1, pf::gray8, Bytes{'A'}), "/dev/stdout",
                       {.format = FileFormat::pgm});
              return 0;
            }));
  EXPECT_EQ(read_text(folder / "log"), "before P5\n1 1\n255\nA");
}

TEST(Saving, AFileWithOnlyANumberIsWrittenAndReadFromItsStart) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  const std::string path = "/proc/self/fd/" + std::to_string(fileno(file.get()));
  ASSERT_EQ(write(fileno(file.get()), "P5 1 1 255 A         ", 21), 21);
  pf::save(pf::invert()(pf::load(path)), path, {.format = FileFormat::pgm});
  EXPECT_EQ(read_text(path), "P5\n1 1\n255\n\xbe");
}

}  // namespace
}  // namespace test
