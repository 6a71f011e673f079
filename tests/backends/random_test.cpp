// Compares the CPU and CUDA back ends with the reference on seeded random pipelines, formats, sizes
// and layouts. PIXFUSE_TEST_SEED picks another series of cases, and PIXFUSE_TEST_SCALE multiplies
// their number.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "backends/recipes.hpp"
#include "support/backend.hpp"

namespace test {
namespace {

class RandomPipelines : public BackendTest {
 protected:
  template <class Check>
  static void for_each_recipe(int cpu_count, int cuda_count, const Check& check) {
    const int count = random_case_count(cpu_count, cuda_count);
    for (int i = 0; i < count && !HasFailure(); ++i) {
      const int series = random_series();
      std::seed_seq seed{series, i, cpu_count};
      Random random(seed);
      const Recipe recipe(random, static_cast<Family>(i % 3));
      SCOPED_TRACE(fmt::format("seed {}, case {}: {} from {} ({}) to {} ({})", series, i,
                               recipe.pipeline.text(), to_string(recipe.input),
                               recipe.source.text(), to_string(recipe.output),
                               recipe.target.text()));
      check(random, recipe);
    }
  }

  // Compares whole buffers, so that a write outside the view shows.
  static void compare(Random& random, const Recipe& recipe, bool shares_buffer) {
    const auto [width, height] = recipe.size(random);
    SCOPED_TRACE(fmt::format("{}x{}", width, height));
    const std::size_t source_bytes = recipe.source.size_bytes(width, height, recipe.input);
    const pf::Shape result = recipe.pipeline.output_shape(pf::Image(width, height, recipe.input));
    const std::size_t target_bytes =
        recipe.target.size_bytes(result.width, result.height, recipe.output);
    Bytes source(shares_buffer ? std::max(source_bytes, target_bytes) : source_bytes, 0x3c);
    Bytes target(target_bytes, 0xc3);
    const auto input = [&, w = width, h = height](void* data, pf::Memory memory) {
      return recipe.source.view(data, w, h, recipe.input, memory);
    };
    const auto output = [&](void* data, pf::Memory memory) {
      return recipe.target.view(data, result.width, result.height, recipe.output, memory);
    };
    run_reference(pf::copy(), noise(random, width, height, recipe.input),
                  input(source.data(), pf::Memory::host));

    const auto any_memory = [&] {
      using enum pf::Memory;
      return is_cuda() ? one_of(random, std::array{cuda, cuda, cuda, cuda, host, pinned}) : host;
    };
    const pf::Memory source_memory = any_memory();
    const pf::Memory target_memory = shares_buffer ? source_memory : any_memory();
    const Buffer source_buffer(source, source_memory);
    const Buffer target_buffer = shares_buffer ? source_buffer : Buffer(target, target_memory);
    run(recipe.pipeline, input(source_buffer.data(), source_memory),
        output(target_buffer.data(), target_memory));

    Bytes& expected = shares_buffer ? source : target;
    run_reference(recipe.pipeline, input(source.data(), pf::Memory::host),
                  output(expected.data(), pf::Memory::host));
    EXPECT_TRUE(same_bytes(target_buffer.read(), expected));
    EXPECT_TRUE(same_bytes(source_buffer.read(), source));
  }
};

TEST_P(RandomPipelines, EqualTheReference) {
  for_each_recipe(210, 18, [](Random& random, const Recipe& recipe) {
    for (int size = 0; size < (is_cuda() ? 4 : 2); ++size) compare(random, recipe, false);
  });
}

TEST_P(RandomPipelines, EqualTheReferenceWhenTheViewsOverlap) {
  for_each_recipe(90, 6, [](Random& random, Recipe recipe) {
    compare(random, recipe, true);
    recipe.target = recipe.source;
    compare(random, recipe, true);
  });
}

TEST_P(RandomPipelines, FusedEqualsStepByStep) {
  for_each_recipe(121, 6, [](Random& random, const Recipe& recipe) {
    const auto [width, height] = recipe.size(random);
    pf::Image image = noise(random, width, height, recipe.input);
    const pf::Image fused = apply(recipe.pipeline.text(), image);
    for (const std::string& step : recipe.steps) image = apply(step, image);
    // When gray becomes colour again, a fused pipeline restores the input's channel order, which
    // separate steps have forgotten. So the results are compared in the fused one's order.
    pf::Format format = image.format();
    if (has_color(format)) format.channels = fused.format().channels;
    EXPECT_EQ(to_string(fused.format()), to_string(format));
    EXPECT_EQ(has_alpha(fused.format()), has_alpha(image.format()));
    pf::Image ordered(image.width(), image.height(), format);
    run_reference(pf::copy(), image, ordered);
    EXPECT_TRUE(same_bytes(samples_of(fused), samples_of(ordered)));
  });
}

TEST_ON(RandomPipelines, tuned_backends());

}  // namespace
}  // namespace test
