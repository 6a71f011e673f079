#include "support/backend.hpp"

#include <algorithm>

#include <hwy/targets.h>

#include "core/check_view.hpp"
#include "ops/graph.hpp"
#include "reference/reference.hpp"

namespace test {

std::vector<Backend> tuned_backends() {
  std::vector<Backend> backends;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    backends.push_back({hwy::TargetName(target), Backend::Kind::cpu, target});
  }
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
  namespace detail = pf::detail;
  detail::reference::run(
      *detail::Graph::of(pipeline).plan(input.format, output.format, options.numbers),
      detail::checked_view(input, "input"), detail::checked_destination(output, "output"));
}

pf::Image reference_result(const pf::Pipeline& pipeline, const pf::Image& input) {
  pf::Image output(input.width(), input.height(), pipeline.output_format(input.format()));
  run_reference(pipeline, input, output);
  return output;
}

testing::AssertionResult same_bytes(const Bytes& actual, const Bytes& expected) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  if (got == actual.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "byte " << got - actual.begin() << " of " << actual.size()
                                     << " is " << int{*got} << ", not " << int{*wanted};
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
  const auto pipeline = pf::Pipeline::parse(text);
  pf::Image output(input.width(), input.height(), pipeline.output_format(input.format(), options));
  run(pipeline, input, output, options);
  return output;
}

pf::Image BackendTest::store_as(pf::Format format, const pf::Image& input) {
  pf::Image output(input.width(), input.height(), format);
  run(pf::copy(), input, output);
  return output;
}

}  // namespace test
