#include "backend/cuda/runtime/compiler/disk_cache.hpp"

#include <chrono>

#include "support/expect.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;
using pf::detail::cuda::DiskCache;

const std::vector<std::byte> kernel(1000, std::byte{3});

TEST(DiskCache, FindsWhatWasStoredUnderTheSameKeyOnly) {
  const TemporaryFolder folder;
  DiskCache(folder / "new/cache").store("key", kernel);
  EXPECT_EQ(DiskCache(folder / "new/cache").find("key"), kernel);
  EXPECT_EQ(DiskCache(folder / "new/cache").find("other key"), std::nullopt);
}

TEST(DiskCache, AnyChangedByteIsAMiss) {
  const TemporaryFolder folder;
  const DiskCache cache(folder / "cache");
  cache.store("key", kernel);
  const fs::path path = cache.entries().at(0).path;
  const std::string whole = read_text(path);
  for (const std::size_t place : {std::size_t{0}, whole.size() / 2, whole.size() - 1}) {
    std::string damaged = whole;
    damaged[place] ^= 1;
    write_text(path, damaged);
    EXPECT_EQ(cache.find("key"), std::nullopt);
  }
  write_text(path, "");
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

TEST(DiskCache, TheLeastLatelyUsedEntriesGoAtTheLimitAndOtherFilesStay) {
  const TemporaryFolder folder;
  write_text(folder / "notes.txt", std::string(5000, 'x'));
  const DiskCache cache(folder / "", 2500);
  cache.store("first", kernel);
  cache.store("second", kernel);
  for (const DiskCache::Entry& entry : cache.entries())
    fs::last_write_time(entry.path, entry.last_used - std::chrono::hours(1));
  EXPECT_TRUE(cache.find("first"));
  cache.store("third", kernel);
  EXPECT_TRUE(cache.find("first"));
  EXPECT_FALSE(cache.find("second"));
  EXPECT_TRUE(cache.find("third"));
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
}

TEST(DiskCache, AFolderThatOthersCanWriteIsNotUsed) {
#if defined(_WIN32)
  GTEST_SKIP() << "skipped: on Windows, a folder's permissions are left to its user";
#endif
  const TemporaryFolder folder;
  const DiskCache cache(folder / "cache");
  cache.store("key", kernel);
  fs::permissions(cache.folder(), fs::perms::all);
  EXPECT_FALSE(cache.find("key"));
  EXPECT_TRUE(contains(cache.problem(), {"anyone"}));
}

TEST(DiskCache, AFolderThatCannotBeMadeIsNotUsed) {
  const TemporaryFolder folder;
  write_text(folder / "file", "");
  const DiskCache blocked(folder / "file/cache");
  blocked.store("key", kernel);
  EXPECT_FALSE(blocked.find("key"));
}

}  // namespace
}  // namespace test
