// Tests the kernel cache on a disk that is full, forbidden or shared with other processes.

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <csignal>

#include "backend/cuda/runtime/compiler/disk_cache.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

class SharedDisk : public testing::Test {
 protected:
  using Perms = std::filesystem::perms;

  static std::vector<std::byte> code(int fill, std::size_t size = 1000) {
    return std::vector<std::byte>(size, static_cast<std::byte>(fill));
  }

  /// Permissions don't bind root, so a test run as root gives the folder to another user, and
  /// becomes that user.
  void become_an_ordinary_user() const {
    constexpr uid_t nobody = 65534;
    if (geteuid() != 0) return;
    ASSERT_EQ(chown((folder / "").c_str(), nobody, nobody), 0);
    ASSERT_EQ(setuid(nobody), 0);
  }

  [[nodiscard]] std::ptrdiff_t files_in_cache() const {
    return std::distance(std::filesystem::directory_iterator(cache.folder()), {});
  }

  TemporaryFolder folder;
  pf::detail::cuda::DiskCache cache{folder / "cache"};
};

TEST_F(SharedDisk, AReadOnlyCacheIsStillRead) {
  isolated([&] {
    become_an_ordinary_user();
    cache.store("old", code(1));
    std::filesystem::permissions(cache.folder(), Perms::owner_read | Perms::owner_exec);
    cache.store("new", code(2));
    EXPECT_EQ(cache.find("old"), code(1));
    EXPECT_FALSE(cache.find("new"));
    EXPECT_TRUE(contains(cache.problem(), {"read-only"}));
    std::filesystem::permissions(cache.folder(), Perms::owner_all);
  });
}

TEST_F(SharedDisk, AnotherUsersCacheIsNeitherReadNorWritten) {
  if (geteuid() != 0) GTEST_SKIP() << "skipped: only root can give a folder away";
  cache.store("old", code(1));
  ASSERT_EQ(chown(cache.folder().c_str(), 65534, 65534), 0);
  cache.store("new", code(2));
  EXPECT_FALSE(cache.find("old"));
  EXPECT_EQ(files_in_cache(), 1);
  EXPECT_TRUE(contains(cache.problem(), {"another user's"}));
}

TEST_F(SharedDisk, WhateverIsInAnEntrysPlaceIsReplaced) {
  isolated([&] {
    become_an_ordinary_user();
    cache.store("key", code(1));
    const std::filesystem::path path = cache.entries().at(0).path;
    const auto expect_mended = [&] {
      EXPECT_FALSE(cache.find("key"));
      cache.store("key", code(1));
      EXPECT_EQ(cache.find("key"), code(1));
    };
    write_text(path, "damaged and write-protected");
    std::filesystem::permissions(path, Perms::owner_read);
    expect_mended();
    std::filesystem::permissions(path, Perms::none);
    expect_mended();
    // The sparse file takes no room on the disk, but is too large for any memory.
    std::filesystem::resize_file(path, std::uintmax_t{1} << 40);
    expect_mended();
    std::filesystem::remove(path);
    ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
    expect_mended();
    std::filesystem::remove(path);
    write_text(folder / "precious", "text");
    std::filesystem::create_symlink(folder / "precious", path);
    expect_mended();
    EXPECT_EQ(read_text(folder / "precious"), "text");
  });
}

// A write past the limit would kill the process.
TEST_F(SharedDisk, AnEntryPastTheLimitOnAFilesSizeIsDropped) {
  isolated([&] {
    const rlimit nearly_full{2000, 2000};
    setrlimit(RLIMIT_FSIZE, &nearly_full);
    cache.store("large", code(1, 1995));
    cache.store("small", code(2));
  });
  EXPECT_FALSE(cache.find("large"));
  EXPECT_EQ(cache.find("small"), code(2));
  EXPECT_EQ(files_in_cache(), 1);
}

TEST_F(SharedDisk, AnEntryWhoseFileCannotBeMadeIsDropped) {
  cache.store("old", code(1));
  isolated([&] {
    const rlimit no_descriptors{0, 0};
    setrlimit(RLIMIT_NOFILE, &no_descriptors);
    cache.store("new", code(2));
  });
  EXPECT_EQ(cache.find("old"), code(1));
  EXPECT_EQ(files_in_cache(), 1);
}

TEST_F(SharedDisk, EightProcessesFindWholeEntriesOrNoneAndKeepToTheLimit) {
  constexpr int keys = 6;
  constexpr std::size_t size = 20000;
  const pf::detail::cuda::DiskCache small(cache.folder(), 4 * (size + 100));
  std::vector<pid_t> children;
  std::fflush(nullptr);
  for (int process = 0; process < 8; ++process) {
    if (const pid_t child = fork(); child != 0) {
      children.push_back(child);
      continue;
    }
    int hits = 0;
    for (int round = 0; round < 60; ++round) {
      const int key = (process + round) % keys;
      small.store(std::to_string(key), code(key, size));
      const auto found = small.find(std::to_string(key));
      if (found && *found != code(key, size)) _exit(1);
      hits += found ? 1 : 0;
    }
    _exit(hits > 0 ? 0 : 2);
  }
  for (const pid_t child : children) EXPECT_EQ(wait_for_child(child), 0);
  small.store("last", code(9, size));
  EXPECT_LE(files_in_cache(), 4);
  EXPECT_EQ(files_in_cache(), std::ssize(small.entries()));
}

TEST_F(SharedDisk, TheTemporaryFileOfAKilledWriterIsClearedAwayButNotThatOfALiveOne) {
  cache.store("first", code(1));
  const std::filesystem::path stale = cache.folder() / ".pixfuse-41-0";
  const std::filesystem::path fresh = cache.folder() / ".pixfuse-42-0";
  const std::filesystem::path other = cache.folder() / ".notes";
  for (const auto& path : {stale, fresh, other}) write_text(path, "half");
  for (const auto& path : {stale, other})
    last_write_time(path, last_write_time(path) - std::chrono::hours(25));
  cache.store("second", code(2));
  EXPECT_FALSE(exists(stale));
  EXPECT_TRUE(exists(fresh));
  EXPECT_TRUE(exists(other));
}

}  // namespace
}  // namespace test
