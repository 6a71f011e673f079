#include "ir/constant_table.hpp"

#include "base/weak_cache.hpp"

namespace pixfuse::detail {

std::shared_ptr<const ConstantTable> shared_words(std::vector<std::int32_t> words) {
  // The cache is never destroyed, because threads may outlive static objects.
  static auto& cache = *new WeakCache<std::vector<std::int32_t>, ConstantTable>();
  constexpr std::size_t most_compared_words = 1 << 14;
  if (words.size() > most_compared_words)
    return std::make_shared<const ConstantTable>(std::move(words));
  return cache.find(words, [&] { return std::make_shared<const ConstantTable>(words); });
}

}  // namespace pixfuse::detail
