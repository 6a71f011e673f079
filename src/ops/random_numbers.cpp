// Random numbers as the arguments of steps.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>

#include <pixfuse/pipeline.hpp>

#include "base/fail.hpp"
#include "ops/operator.hpp"

namespace pixfuse::detail {

Number Distribution::make_number(Distribution distribution) {
  const std::vector<Number>& values = distribution.values;
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds)
      fail(ErrorCode::invalid_pipeline, "{}: {}", names.at(static_cast<int>(distribution.kind)),
           rule);
  };
  require(std::ranges::none_of(values, &Number::is_random), "its arguments can't be random");
  require(std::ranges::all_of(values, [](const Number& one) { return std::isfinite(one.value()); }),
          "its arguments must be finite");
  if (distribution.kind == Kind::choice) {
    require(!values.empty() && values.size() <= 65536, "it takes 1 to 65536 numbers");
  } else if (distribution.kind == Kind::normal) {
    require(values.size() == 2 && values[1].value() >= 0,
            "it takes a mean, and a standard deviation of at least 0, as in normal(0, 5)");
  } else {
    require(values.size() == 2 && (values[0].is_named() || values[1].is_named() ||
                                   values[0].is_percent() != values[1].is_percent() ||
                                   values[0].value() <= values[1].value()),
            "it takes a lower and an upper bound, as in uniform(-15, 15)");
  }
  Number number(0);
  number.distribution_ = std::make_shared<const Distribution>(std::move(distribution));
  return number;
}

RandomStream Step::draws(std::uint64_t part) const {
  if (item == nullptr) fail(ErrorCode::internal, "{} drew a number without an item", op->name);
  return RandomStream(mixed(mixed(item->key_for_draws(), stream), part));
}

double Step::draw(const Distribution& distribution, double white) const {
  // The parts that operators use themselves count up from 0, and these count down.
  RandomStream random = draws(-std::int64_t{distribution.slot});
  const auto value = [&](std::size_t index) { return value_of(distribution.values[index], white); };
  const Parameter& parameter = *distribution.parameter;
  const bool is_whole = parameter.kind == Parameter::Kind::whole_number;
  switch (distribution.kind) {
    case Distribution::Kind::choice: return value(random.below(std::ssize(distribution.values)));
    case Distribution::Kind::uniform: {
      const double low = std::min(value(0), value(1));
      const double high = std::max(value(0), value(1));
      return std::min(
          is_whole ? std::floor(random.between(low, high + 1)) : random.between(low, high), high);
    }
    case Distribution::Kind::normal: break;
  }
  const double drawn = value(0) + value(1) * random.normal();
  return std::clamp(is_whole ? std::floor(drawn + 0.5) : drawn, parameter.lowest,
                    parameter.highest);
}

}  // namespace pixfuse::detail

namespace pixfuse {

using detail::Distribution;

// Forked processes share the count, but not the clock. The count's address differs among programs.
std::uint64_t fresh_seed() noexcept {
  static std::atomic<std::uint64_t> count = 0;
  const std::uint64_t now = std::chrono::system_clock::now().time_since_epoch().count();
  return detail::mixed(detail::mixed(now, reinterpret_cast<std::uintptr_t>(&count)),
                       count.fetch_add(1, std::memory_order_relaxed));
}

Number uniform(const Number& low, const Number& high) {
  return Distribution::make_number({Distribution::Kind::uniform, {low, high}});
}

Number normal(const Number& mean, const Number& deviation) {
  return Distribution::make_number({Distribution::Kind::normal, {mean, deviation}});
}

Number choice(const std::vector<Number>& values) {
  return Distribution::make_number({Distribution::Kind::choice, values});
}

}  // namespace pixfuse
