// Labels, blobs and distances: known answers, and the reference's on shapes that strain them.

#include <cmath>
#include <limits>
#include <numbers>

#include <fmt/format.h>

#include "support/backend.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

using Labels = std::vector<std::int32_t>;

// A picture from rows of text, in which '.' is 0 and any other letter 255.
pf::Image drawn(const std::vector<std::string_view>& rows) {
  Bytes bytes;
  for (const std::string_view row : rows) {
    for (const char letter : row) bytes.push_back(letter == '.' ? 0 : 255);
  }
  return image_of(static_cast<int>(rows[0].size()), static_cast<int>(rows.size()), pf::gray8,
                  bytes);
}

template <class Make>
auto picture_of(int width, int height, const Make& make) {
  std::vector<decltype(make(0, 0))> samples;
  for (int i = 0; i < width * height; ++i) samples.push_back(make(i % width, i / width));
  return image_of(width, height, sizeof(samples[0]) == 1 ? pf::gray8 : pf::gray32i, samples);
}

// One line that winds inwards, with gaps one pixel wide.
bool is_on_spiral(int x, int y, int width, int height) {
  const int ring = std::min({x, y, width - 1 - x, height - 1 - y});
  const bool is_at_turn = x == ring && y == ring + 1;
  return (ring % 2 == 0) != is_at_turn;
}

constexpr int mask_kinds = 9;

pf::Image mask_of(int kind, Random& random, int width, int height) {
  const int chance = between(random, 30, 70);
  const int size = between(random, 3, 90);
  return picture_of(width, height, [&](int x, int y) -> std::uint8_t {
    const auto is_set = [&] {
      switch (kind) {
        case 0: return between(random, 0, 99) < chance;
        case 1: return (x + y) % 2 == 0;
        case 2: return is_on_spiral(x, y, width, height);
        case 3: return x % 2 == 0 || y == height - 1;
        case 4: return std::hypot(x % size - size / 2, y % size - size / 2) < 0.48 * size;
        case 5: return between(random, 0, 20 * size * size) > 0;
        case 6: return (x - y) % size == 0 || (x + y) % (size + 1) == 0;
        default: return kind == 7;
      }
    };
    return is_set() ? between(random, 1, 255) : 0;
  });
}

// Patches of labels from the whole range of i32, each of which may come in many places.
pf::Image scattered_labels(Random& random, int width, int height) {
  Labels choices{0, -1, 1, 31, 32, INT32_MAX, INT32_MIN};
  for (int i = between(random, 1, 300); i > 0; --i)
    choices.push_back(static_cast<std::int32_t>(random() >> between(random, 33, 63)));
  const int patch = between(random, 1, 12);
  Labels patches(std::size_t{1} * width * height);
  for (std::int32_t& label : patches) label = one_of(random, choices);
  return picture_of(width, height,
                    [&](int x, int y) { return patches[y / patch * width + x / patch]; });
}

class Objects : public BackendTest {
 protected:
  static pf::Table table(std::string_view text, const pf::View& input,
                         const pf::RunOptions& options = {}) {
    return {pf::Pipeline::parse(text).columns(), measure(text, input, options)};
  }
};

TEST_P(Objects, LabelsComeInTheOrderOfFirstPixels) {
  const pf::Image mask = drawn({"..#.#",  //
                                "#.#.#",  //
                                "#..#.",  //
                                "....#"});
  EXPECT_EQ(samples_of<std::int32_t>(apply("label", mask)),
            (Labels{0, 0, 1, 0, 1, 2, 0, 1, 0, 1, 2, 0, 0, 1, 0, 0, 0, 0, 0, 1}));
  EXPECT_EQ(samples_of<std::int32_t>(apply("label(4)", mask)),
            (Labels{0, 0, 1, 0, 2, 3, 0, 1, 0, 2, 3, 0, 0, 4, 0, 0, 0, 0, 0, 5}));
}

TEST_P(Objects, BlobsAreKeptAndHolesFilled) {
  const pf::Image mask = drawn({"##.......",  //
                                "....###..",  //
                                ".#..#.#..",  //
                                "....##...",  //
                                "........."});
  const auto expect = [&](const char* text, const std::vector<std::string_view>& rows) {
    EXPECT_EQ(samples_of(apply(text, mask)), samples_of(drawn(rows))) << text;
  };
  expect("keep_blobs(2, touching=no)",
         {".........", "....###..", "....#.#..", "....##...", "........."});
  expect("keep_blobs(max_area=2)",
         {"##.......", ".........", ".#.......", ".........", "........."});
  expect("keep_blobs(touching=yes)",
         {"##.......", ".........", ".........", ".........", "........."});
  expect("fill_holes", {"##.......", "....###..", ".#..###..", "....##...", "........."});
  // The hole leaks through the corner, where 4-connected pixels don't join.
  EXPECT_EQ(samples_of(apply("fill_holes(connectivity=4)", mask)), samples_of(mask));
}

TEST_P(Objects, ARectangleIsMeasured) {
  const pf::Image mask = drawn({".......", "..####.", "..####.", "......."});
  const pf::Image values =
      picture_of(7, 4, [](int x, int y) -> std::uint8_t { return x + 10 * y; });
  const pf::Table found = table("blobs($v)", mask, {.inputs = {{"v", values}}});
  ASSERT_EQ(found.rows(), 1);
  const std::vector<std::pair<const char*, double>> expected{
      {"label", 1},
      {"area", 8},
      {"x", 2},
      {"y", 1},
      {"width", 4},
      {"height", 2},
      {"centroid_x", 3.5},
      {"centroid_y", 1.5},
      {"perimeter", std::numbers::pi / 4 * (6 + 10 / std::numbers::sqrt2)},
      {"orientation", 0},
      {"major_axis", 4 * std::sqrt(1.25)},
      {"minor_axis", 2},
      {"rect_x", 3.5},
      {"rect_y", 1.5},
      {"rect_width", 3},
      {"rect_height", 1},
      {"rect_angle", 0},
      {"mean", 18.5},
      {"min", 12},
      {"max", 25}};
  ASSERT_EQ(found.columns.size(), expected.size());
  for (const auto& [column, value] : expected)
    EXPECT_NEAR(found.at(0, column), value, 1e-12) << column;
}

TEST_P(Objects, AnglesTurnClockwise) {
  const pf::Table found = table("blobs", drawn({"#...#", ".#..#", "..#.#"}));
  for (const char* column : {"orientation", "rect_angle"}) {
    EXPECT_EQ(found.at(0, column), 45);
    EXPECT_EQ(found.at(1, column), 90);
  }
}

TEST_P(Objects, DistancesAreEuclidean) {
  const float root_2 = std::numbers::sqrt2_v<float>;
  EXPECT_EQ(samples_of<float>(apply("distance", drawn({".##", "###"}))),
            (std::vector<float>{0, 1, 2, 1, root_2, std::sqrt(5.F)}));
  EXPECT_EQ(samples_of<float>(apply("distance", drawn({"##"}))),
            std::vector<float>(2, std::numeric_limits<float>::infinity()));
}

TEST_ON(Objects, all_backends());

class RandomObjects : public BackendTest {
 protected:
  // Sizes lie on both sides of the CPU's words and strips, and of the GPU's tiles.
  static std::array<int, 2> any_size(Random& random) {
    switch (between(random, 0, 4)) {
      case 0: return {between(random, 1, 5), between(random, 1, 1200)};
      case 1: return {between(random, 1, 2400), between(random, 1, 4)};
      case 2: return {between(random, 1, 40), between(random, 1, 40)};
      default: return {between(random, 60, 600), between(random, 30, 100)};
    }
  }
};

TEST_P(RandomObjects, MasksEqualTheReference) {
  Random random(random_series());
  for (int i = 0; i < random_case_count(45, 9); ++i) {
    const auto [width, height] = any_size(random);
    const pf::Image mask = mask_of(i % mask_kinds, random, width, height);
    SCOPED_TRACE(fmt::format("mask {}", i % mask_kinds));
    for (const char* text : {"label", "label(4)", "keep_blobs(5, touching=no)", "fill_holes",
                             "keep_blobs(2, max_area=60)", "label(4) | blobs", "distance"})
      ASSERT_TRUE(equals_reference(text, mask, {.threads = 1 + i % 4}));
  }
}

TEST_P(RandomObjects, AnyLabelsEqualTheReference) {
  Random random(random_series());
  for (int i = 0; i < random_case_count(30, 4); ++i) {
    const auto [width, height] = any_size(random);
    const pf::Image labels = scattered_labels(random, width, height);
    const pf::Image values = noise(random, width, height, pf::gray32f);
    for (const char* text :
         {"blobs($v)", "blobs(shape=false)", "keep_blobs(9, touching=no)", "color_labels"})
      ASSERT_TRUE(
          equals_reference(text, labels, {.threads = 1 + i % 4, .inputs = {{"v", values}}}));
  }
}

TEST_P(RandomObjects, ThreadsJoinTheirStrips) {
  if (is_cuda() && gpu_is_fake()) GTEST_SKIP() << "skipped: the fake driver is too slow for this";
  Random random(random_series());
  for (const int kind : {0, 2, 4}) {
    const pf::Image mask = mask_of(kind, random, 1100, 500);
    for (const char* text : {"label(4)", "blobs", "distance | crop(9, 77, 900, 400)"})
      ASSERT_TRUE(equals_reference(text, mask, {.threads = 3}));
  }
}

TEST_P(RandomObjects, StepsFuseWithTheirNeighbours) {
  Random random(random_series());
  const pf::Image photo = noise(random, 301, 45, pf::rgb8);
  for (const char* text :
       {"gray | threshold(150) | fill_holes | label | keep_blobs(4) | flip | color_labels",
        "crop(3, 5, 200, 31) | threshold(150) | distance | map(v / 3) | convert(u8)",
        "gray | threshold(150) | label | crop(3, 5, 200, 31) | blobs"})
    EXPECT_TRUE(equals_reference(text, photo));
}

TEST_P(RandomObjects, DistancesSpanALongPicture) {
  constexpr int length = 47000;  // Its square passes 31 bits.
  std::vector<float> expected(length);
  for (std::int64_t i = 0; i < length; ++i)
    expected[i] = std::sqrt(static_cast<float>((i - 40) * (i - 40)));
  for (const auto& [width, height] : {std::pair(length, 1), std::pair(1, length)}) {
    const pf::Image mask =
        picture_of(width, height, [](int x, int y) -> std::uint8_t { return x + y == 40 ? 0 : 1; });
    EXPECT_TRUE(samples_of<float>(apply("distance", mask)) == expected) << width;
  }
}

TEST_P(RandomObjects, ABatchLabelsEachPicture) {
  Random random(random_series());
  const auto pipeline = pf::Pipeline::parse("fill_holes | label | keep_blobs(3) | distance");
  std::vector<Buffer> buffers;
  std::vector<Bytes> wanted;
  std::vector<pf::BatchItem> items;
  for (const int width : {7, 300, 64}) {
    const pf::Image mask = mask_of(0, random, width, 35);
    wanted.push_back(samples_of(reference_result(pipeline, mask)));
    const auto place = [&](const Bytes& bytes, pf::Format format) {
      return Placement().view(buffers.emplace_back(bytes, home()).data(), width, 35, format,
                              home());
    };
    items.push_back(
        {place(samples_of(mask), pf::gray8), place(Bytes(wanted.back().size()), pf::gray32f)});
  }
  pf::run_batch(pipeline, items, {.device = is_cuda() ? pf::cuda() : pf::cpu()});
  for (std::size_t i = 0; i < items.size(); ++i)
    EXPECT_TRUE(same_bytes(buffers[2 * i + 1].read(), wanted[i]));
}

TEST_P(RandomObjects, ABufferGetsTheTrueCountAndTheRowsThatFit) {
  Random random(random_series());
  const pf::Image mask = mask_of(1, random, 40, 9);
  const auto pipeline = pf::Pipeline::parse("label(4) | blobs");
  const std::vector<double> rows = reference_numbers(pipeline, mask);
  const std::size_t columns = pipeline.columns().size();
  ASSERT_EQ(rows.size(), 180 * columns);
  const Buffer source(samples_of(mask), home());
  const std::optional<Stream> stream = is_cuda() ? std::optional(Stream()) : std::nullopt;
  for (const std::size_t room : {0, 7, 180, 200}) {
    // Three numbers more hold no whole row, and must be left alone.
    const std::size_t capacity = 1 + room * columns + 3;
    const Buffer buffer(Bytes(capacity * sizeof(double)), home());
    pipeline.table_into(Placement().view(source.data(), 40, 9, pf::gray8, home()),
                        {reinterpret_cast<double*>(buffer.data()), capacity, home()},
                        {.stream = stream ? stream->get() : nullptr});
    if (stream) stream->wait();
    std::vector<double> expected = rows;
    expected.resize(room * columns, std::numeric_limits<double>::quiet_NaN());
    expected.insert(expected.begin(), 180);
    expected.resize(capacity);
    std::vector<double> actual(capacity);
    std::memcpy(actual.data(), buffer.read().data(), buffer.size());
    EXPECT_TRUE(same_bits(actual, expected)) << room;
  }
}

TEST_ON(RandomObjects, tuned_backends());

TEST(Tables, MisuseIsRefused) {
  using enum pf::ErrorCode;
  const pf::Image mask = drawn({"#.#"});
  std::array<double, 40> numbers{};
  const pf::Values buffer{numbers.data(), numbers.size()};
  EXPECT_TRUE(refuses([&] { return pf::mean().table(mask); }, invalid_pipeline, {"no table"}));
  EXPECT_TRUE(refuses([&] { return pf::blobs()(mask); }, invalid_pipeline, {"call table"}));
  EXPECT_TRUE(refuses([&] { return pf::blobs().measure_into(mask, buffer); }, invalid_pipeline,
                      {"table_into"}));
  EXPECT_TRUE(refuses(
      [&] {
        pf::blobs().table_into(mask, {numbers.data(), 0});
      },
      invalid_argument, {"capacity is 0"}));
  EXPECT_TRUE(refuses(
      [&] {
        pf::blobs().table_into(mask, {nullptr, 9});
      },
      invalid_argument, {"null"}));
  EXPECT_TRUE(refuses([] { return pf::label(6); }, invalid_pipeline, {"4 or 8"}));
  EXPECT_TRUE(
      refuses([] { return pf::keep_blobs(9, {.max_area = 8}); }, invalid_pipeline, {"max_area"}));
  const pf::Table table = pf::blobs().table(mask);
  EXPECT_TRUE(refuses([&] { return table.at(2, "area"); }, invalid_argument, {"2 rows"}));
  EXPECT_TRUE(refuses([&] { return table.at(0, "size"); }, invalid_argument, {"'size'", "area"}));
}

TEST(Tables, PicturesPastTheLimitsAreRefusedBeforeTheWork) {
  if (sizeof(void*) < 8) GTEST_SKIP() << "skipped: a 32-bit process has no picture so large";
  const auto shape_of = [](const pf::Pipeline& steps, int width, int height) {
    return [=] {
      return (pf::Pipeline::parse(fmt::format("canvas({}, {})", width, height)) | steps)
          .output_shape({});
    };
  };
  for (const pf::Pipeline& steps : {pf::label(), pf::distance(), pf::fill_holes(), pf::blobs()})
    EXPECT_TRUE(refuses(shape_of(steps, 65536, 32768), pf::ErrorCode::limit_exceeded, {"pixels"}));
  EXPECT_TRUE(
      refuses(shape_of(pf::blobs(), 5000000, 1), pf::ErrorCode::limit_exceeded, {"shape=false"}));
}

}  // namespace
}  // namespace test
