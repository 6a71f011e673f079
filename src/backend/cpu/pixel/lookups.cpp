#include "backend/cpu/pixel/lookups.hpp"

#include <algorithm>
#include <numeric>

#include "backend/cpu/pixel/interpreter.hpp"
#include "base/float_environment.hpp"
#include "image/view.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail::cpu {

std::shared_ptr<const std::vector<std::vector<Lookup>>> make_lookups(const Plan& plan,
                                                                     const ItemValues& values) {
  auto all = std::make_shared<std::vector<std::vector<Lookup>>>(plan.stages.size());
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    const Stage& stage = plan.stages[i];
    if (stage.lookups.empty()) continue;
    BoundStage bound(stage, {}, {});
    bound.numbers = values.numbers;
    for (const PictureId picture : stage.fetched) {
      const std::shared_ptr<const ConstantTable>& constants = plan.pictures[picture].constants;
      bound.fetched.emplace_back(constants ? constants->view() : View{});
    }
    for (int k = 0; k < std::ssize(stage.lookups); ++k)
      (*all)[i].push_back(std::ranges::count(stage.late_lookups, k) == 0 ? make_lookup(bound, k)
                                                                         : Lookup{});
  }
  return all;
}

Lookup make_lookup(const BoundStage& bound, int index) {
  const DefaultFloatEnvironment environment;
  Lookup lookup{};
  std::iota(lookup.begin(), lookup.end(), 0);
  const View row = packed_view(lookup.data(), static_cast<int>(lookup.size()), 1, gray8,
                               Layout::interleaved, Memory::host);
  Interpreter(bound.stage.lookups[index], bound, row, &row).run({}, {}, row.width);
  return lookup;
}

}  // namespace pixfuse::detail::cpu
