#include "support/backend.hpp"

#include <algorithm>
#include <cstdlib>

#include <hwy/targets.h>

#include "backend/reference/reference.hpp"
#include "ops/graph.hpp"
#include "run/bind.hpp"

namespace test {
namespace {

int setting(const char* name, int fallback) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : fallback;
}

pf::Image image_for(const pf::Pipeline& pipeline, const pf::View& input,
                    const pf::RunOptions& options) {
  const pf::detail::Binding binding = pf::detail::bind_for_new_image(pipeline, input, options);
  const pf::detail::ImageType& type = binding.plan->result_type();
  return {binding.result().width, binding.result().height, type.format, pf::cpu(), type.layout};
}

}  // namespace

std::vector<Backend> cpu_backends() {
  std::vector<Backend> backends;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    backends.push_back({hwy::TargetName(target), Backend::Kind::cpu, target});
  }
  return backends;
}

std::vector<Backend> tuned_backends() {
  std::vector<Backend> backends = cpu_backends();
  backends.push_back({"cuda", Backend::Kind::cuda});
  return backends;
}

std::vector<Backend> all_backends() {
  std::vector<Backend> backends = tuned_backends();
  backends.push_back({"reference", Backend::Kind::reference});
  return backends;
}

void run_reference(const pf::Pipeline& pipeline, const pf::View& input, const pf::View& output,
                   const pf::RunOptions& options) {
  pf::detail::reference::run(pf::detail::bind_for_run(pipeline, input, output, options));
}

std::vector<double> reference_numbers(const pf::Pipeline& pipeline, const pf::View& input,
                                      const pf::RunOptions& options) {
  if (!pipeline.columns().empty()) {
    std::vector<double> table(1);
    pf::detail::Binding binding =
        pf::detail::bind_for_listing(pipeline, input, {table.data(), 1}, options);
    binding.growing_table = &table;
    pf::detail::reference::run(binding);
    return {table.begin() + 1, table.end()};
  }
  std::vector<double> values(pipeline.value_count(input.format, options));
  pf::detail::reference::run(
      pf::detail::bind_for_measuring(pipeline, input, {values.data(), values.size()}, options));
  return values;
}

int random_series() {
  return setting("PIXFUSE_TEST_SEED", 0);
}

pf::Image reference_result(const pf::Pipeline& pipeline, const pf::Image& input,
                           const pf::RunOptions& options) {
  pf::Image output = image_for(pipeline, input, options);
  run_reference(pipeline, input, output, options);
  return output;
}

testing::AssertionResult same_bytes(const Bytes& actual, const Bytes& expected) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  if (got == actual.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "byte " << got - actual.begin() << " of " << actual.size()
                                     << " is " << int{*got} << ", not " << int{*wanted};
}

testing::AssertionResult same_bits(const std::vector<double>& actual,
                                   const std::vector<double>& expected) {
  const auto bytes_of = [](const std::vector<double>& numbers) {
    const auto* const first = reinterpret_cast<const std::uint8_t*>(numbers.data());
    return Bytes(first, first + numbers.size() * sizeof(double));
  };
  return same_bytes(bytes_of(actual), bytes_of(expected));
}

void BackendTest::SetUp() {
  if (is_cuda() && !why_no_gpu().empty()) GTEST_SKIP() << "skipped: " << why_no_gpu();
  hwy::SetSupportedTargetsForTest(GetParam().simd_target);
}

void BackendTest::TearDown() {
  hwy::SetSupportedTargetsForTest(0);
}

void BackendTest::run(const pf::Pipeline& pipeline, const pf::View& input, const pf::View& output,
                      pf::RunOptions options) {
  if (GetParam().kind == Backend::Kind::reference)
    return run_reference(pipeline, input, output, options);
  options.device = is_cuda() ? pf::cuda() : pf::cpu();
  pipeline.run(input, output, options);
}

pf::Image BackendTest::apply(std::string_view text, const pf::Image& input,
                             const pf::RunOptions& options) {
  auto pipeline = pf::Pipeline::parse(text);
  if (input.metadata().has_8_bit_levels) pipeline = pf::detail::on_8_bit_levels(pipeline);
  pf::Image output = image_for(pipeline, input, options);
  run(pipeline, input, output, options);
  output.metadata().has_8_bit_levels = pf::detail::bind_for_new_image(pipeline, input, options)
                                           .plan->result_type()
                                           .outcome.has_8_bit_levels;
  return output;
}

std::vector<double> BackendTest::measure(std::string_view text, const pf::View& input,
                                         pf::RunOptions options) {
  const auto pipeline = pf::Pipeline::parse(text);
  if (GetParam().kind == Backend::Kind::reference)
    return reference_numbers(pipeline, input, options);
  options.device = is_cuda() ? pf::cuda() : pf::cpu();
  return pipeline.measure(input, options);
}

testing::AssertionResult BackendTest::equals_reference(const std::string& text,
                                                       const pf::Image& input,
                                                       const pf::RunOptions& options) {
  const auto pipeline = pf::Pipeline::parse(text);
  return (pipeline.measures() ? same_bits(measure(text, input, options),
                                          reference_numbers(pipeline, input, options))
                              : same_bytes(samples_of(apply(text, input, options)),
                                           samples_of(reference_result(pipeline, input, options))))
         << ": " << text << " on " << input.width() << 'x' << input.height() << ' '
         << to_string(input.format());
}

int BackendTest::random_case_count(int on_cpu, int on_cuda) {
  return (is_cuda() ? on_cuda : on_cpu) * setting("PIXFUSE_TEST_SCALE", 1);
}

pf::Image BackendTest::store_as(pf::Format format, const pf::Image& input) {
  pf::Image output(input.width(), input.height(), format);
  run(pf::copy(), input, output);
  return output;
}

}  // namespace test
