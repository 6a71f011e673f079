#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include "support/gpu.hpp"
#include "support/pictures.hpp"

namespace test {

struct Backend {
  enum class Kind { reference, cpu, cuda };

  std::string name;
  Kind kind;
  std::int64_t simd_target = 0;

  friend std::ostream& operator<<(std::ostream& out, const Backend& backend) {
    return out << backend.name;
  }
};

/// The CPU with each SIMD target that this machine has.
std::vector<Backend> cpu_backends();
/// The CPU back ends and CUDA.
std::vector<Backend> tuned_backends();
/// The CPU back ends, CUDA and the reference.
std::vector<Backend> all_backends();

void run_reference(const pf::Pipeline& pipeline, const pf::View& input, const pf::View& output,
                   const pf::RunOptions& options = {});
pf::Image reference_result(const pf::Pipeline& pipeline, const pf::Image& input,
                           const pf::RunOptions& options = {});

std::vector<double> reference_numbers(const pf::Pipeline& pipeline, const pf::View& input,
                                      const pf::RunOptions& options = {});

/// The number of the series of random cases, which PIXFUSE_TEST_SEED sets.
int random_series();

/// Whether two buffers are equal. A failure says where they first differ.
testing::AssertionResult same_bytes(const Bytes& actual, const Bytes& expected);
/// Whether two lists of numbers have the same bits, so that NaN equals NaN.
testing::AssertionResult same_bits(const std::vector<double>& actual,
                                   const std::vector<double>& expected);

/// A test that runs once for each back end, and is skipped where that can't run.
class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;
  void TearDown() override;

  static bool is_cuda() { return GetParam().kind == Backend::Kind::cuda; }
  /// The memory that the back end works in.
  static pf::Memory home() { return is_cuda() ? pf::Memory::cuda : pf::Memory::host; }

  static void run(const pf::Pipeline& pipeline, const pf::View& input, const pf::View& output,
                  pf::RunOptions options = {});
  static pf::Image apply(std::string_view text, const pf::Image& input,
                         const pf::RunOptions& options = {});
  static std::vector<double> measure(std::string_view text, const pf::View& input,
                                     pf::RunOptions options = {});
  /// Whether the pipeline's picture or numbers equal the reference's, bit for bit.
  static testing::AssertionResult equals_reference(const std::string& text, const pf::Image& input,
                                                   const pf::RunOptions& options = {});
  /// The number of random cases for this back end, multiplied by PIXFUSE_TEST_SCALE.
  static int random_case_count(int on_cpu, int on_cuda);
  static pf::Image store_as(pf::Format format, const pf::Image& input);
};

}  // namespace test

#define TEST_ON(suite, backends)                                   \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::ValuesIn(backends), \
                           testing::PrintToStringParamName())
