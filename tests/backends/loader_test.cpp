// A loader gives what decoding each file and running the reference would.

#include <set>

#include "support/backend.hpp"
#include "support/datasets.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

class Loaders : public BackendTest {
 protected:
  static pf::Device device() { return is_cuda() ? pf::cuda() : pf::cpu(); }

  // JPEGs of each kind that a GPU decodes, one that it leaves to the CPU, and a PNG.
  static Files mixed_files(Random& random) {
    Files files;
    for (const pf::Format format : {pf::rgb8, pf::gray8}) {
      for (const auto subsampling : {pf::Subsampling::yuv444, pf::Subsampling::yuv420})
        files.push_back(
            pf::encode(noise(random, between(random, 200, 400), between(random, 200, 300), format),
                       pf::FileFormat::jpeg, {.quality = 40, .subsampling = subsampling}));
    }
    files.push_back(
        pf::encode(noise(random, 50, 70, pf::rgb8), pf::FileFormat::jpeg, {.effort = 9}));
    files.push_back(pf::encode(noise(random, 33, 41, pf::graya8), pf::FileFormat::png));
    return files;
  }
};

TEST_P(Loaders, GiveEachItemItsOwnResultWithinAnyMemory) {
  Random random(random_series());
  Files files = mixed_files(random);
  files.emplace_back(files[0].begin(), files[0].begin() + std::ssize(files[0]) / 2);
  const auto pipeline =
      pf::Pipeline::parse("random_resized_crop(20) | random_flip | normalize(0.5, 0.25)");
  for (const std::uint64_t memory_bytes : {1 << 20, 1 << 28}) {
    pf::Loader loader(dataset_of(files, 21), pipeline,
                      {.batch_size = 8,
                       .shuffle = true,
                       .seed = 5,
                       .device = device(),
                       .threads = 3,
                       .memory_bytes = memory_bytes});
    EXPECT_EQ(loader.size(), 3);
    loader.start(2);
    std::set<std::size_t> seen;
    while (const std::optional<pf::LoadedBatch> batch = loader.next()) {
      ASSERT_EQ(batch->pictures.count, batch->items.size());
      for (std::size_t i = 0; i < batch->items.size(); ++i) {
        const std::size_t index = batch->items[i].index;
        EXPECT_EQ(batch->items[i].label, index);
        seen.insert(index);
        const pf::Image expected =
            reference_result(pf::swizzle("rgb") | pipeline, pf::decode(files[index % files.size()]),
                             {.seed = 5, .epoch = 2, .index = index});
        EXPECT_TRUE(same_bytes(samples_of(pf::Image(batch->pictures.view(i))),
                               samples_of(pf::Image(expected.view()))))
            << index;
      }
    }
    EXPECT_EQ(seen.size(), 18);
    ASSERT_EQ(loader.skipped().size(), 3);
    EXPECT_EQ(loader.skipped()[1].index, 13);
  }
}

TEST_P(Loaders, BatchesOutliveALoaderThatIsDestroyedWithinAnEpoch) {
  Random random(1);
  const Files files = mixed_files(random);
  std::vector<pf::LoadedBatch> batches;
  {
    pf::Loader loader(dataset_of(files, 100000), pf::crop(1, 2, 20, 10),
                      {.batch_size = 2, .device = device(), .threads = 4});
    loader.start(0, 6);
    while (batches.size() < 6) batches.push_back(loader.next().value());
    EXPECT_EQ(loader.position(), 18);
  }
  EXPECT_EQ(samples_of(pf::Image(batches[0].pictures.view(0))),
            samples_of(pf::crop(1, 2, 20, 10)(pf::decode(files[0]))));
}

TEST_P(Loaders, TheDataSetsOwnErrorReachesTheConsumer) {
  const pf::Dataset broken{
      9, [](std::span<const std::size_t>) -> pf::Records { throw std::out_of_range("gone"); }};
  pf::Loader loader(broken, pf::copy(), {.device = device()});
  loader.start(0);
  EXPECT_THROW(loader.next(), std::out_of_range);
  EXPECT_FALSE(loader.next());
}

TEST_ON(Loaders, (std::vector{cpu_backends().front(), tuned_backends().back()}));

}  // namespace
}  // namespace test
