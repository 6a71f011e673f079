#include "run/cost_model.hpp"

#include <gtest/gtest.h>

namespace test {
namespace {

using pixfuse::detail::CostModel;
constexpr std::int64_t picture_bytes = 1000;

// Returns the mean time of a run under the model's choices, when each device's time is constant.
double mean_ms(CostModel& model, double cpu_ms, double gpu_ms, int runs) {
  double total_ms = 0;
  for (int run = 0; run < runs; ++run) {
    const CostModel::Side side = model.choose(picture_bytes);
    const double elapsed_ms = side == CostModel::on_cpu ? cpu_ms : gpu_ms;
    model.record(side, picture_bytes, elapsed_ms);
    total_ms += elapsed_ms;
  }
  return total_ms / runs;
}

TEST(CostModel, StaysWithinFivePercentOfTheFasterDevice) {
  for (const double gpu_ms : {0.02, 0.5, 0.9, 1.1, 2.0, 50.0}) {
    CostModel model;
    mean_ms(model, 1, gpu_ms, 4);
    EXPECT_LT(mean_ms(model, 1, gpu_ms, 10000), 1.05 * std::min(gpu_ms, 1.0)) << gpu_ms;
  }
}

TEST(CostModel, FollowsADeviceThatBecomesBusyAndThenFree) {
  CostModel model;
  mean_ms(model, 4, 1, 10);
  EXPECT_EQ(model.best(), CostModel::on_gpu);
  mean_ms(model, 4, 8, 1);
  EXPECT_EQ(model.best(), CostModel::on_gpu);
  mean_ms(model, 4, 8, 1);
  EXPECT_EQ(model.best(), CostModel::on_cpu);
  mean_ms(model, 4, 1, 110);
  EXPECT_EQ(model.best(), CostModel::on_gpu);
}

TEST(CostModel, SoonMendsAVerdictThatABusyMomentMade) {
  // The CPU is busy for its first two runs, and again much later.
  CostModel model;
  for (int moment = 0; moment < 2; ++moment) {
    for (int run = 0; run < 2; ++run) model.record(CostModel::on_cpu, picture_bytes, 3);
    EXPECT_LT(mean_ms(model, 1, 2, 40), 1.4) << "the CPU was busy, moment " << moment;
    mean_ms(model, 1, 2, 1000);
  }
  CostModel busy_gpu;
  mean_ms(busy_gpu, 2, 3, 4);
  EXPECT_LT(mean_ms(busy_gpu, 2, 1, 40), 1.4);
}

TEST(CostModel, JudgesTheCpuByARunThatFollowsAnother) {
  CostModel model;
  double total_ms = 0;
  CostModel::Side last = CostModel::on_gpu;
  for (int run = 0; run < 1000; ++run) {
    const CostModel::Side side = model.choose(picture_bytes);
    const double elapsed_ms = side == CostModel::on_gpu ? 2 : side == last ? 1 : 3;
    model.record(last = side, picture_bytes, elapsed_ms);
    total_ms += elapsed_ms;
  }
  EXPECT_LT(total_ms, 1100);
}

TEST(CostModel, KeepsShortAndPausedRunsOnTheCpu) {
  CostModel small;
  EXPECT_DOUBLE_EQ(mean_ms(small, 0.0625, 0.01, 64), 0.0625);
  CostModel paused;
  mean_ms(paused, 4, 1, 10);
  paused.pause(10);
  EXPECT_DOUBLE_EQ(mean_ms(paused, 4, 1, 3), 4);
  EXPECT_DOUBLE_EQ(mean_ms(paused, 4, 1, 3), 1);
}

}  // namespace
}  // namespace test
