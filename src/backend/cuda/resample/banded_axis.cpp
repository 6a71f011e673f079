#include "backend/cuda/resample/banded_axis.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "backend/cuda/scheduling.hpp"
#include "base/integers.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr int fragment_words = 4;
constexpr int chunk_words = warp_lanes * fragment_words;
constexpr std::int64_t most_banded_words = 1 << 22;

}  // namespace

const BandedAxis& BandedAxis::of(const Axis& axis, bool is_across, bool is_apart) {
  static std::array<char, 4> owners;
  const int step = step_of(axis);  // Outside the table's lock, which it takes too.
  return *static_cast<const BandedAxis*>(axis.lines->copy_for(
      &owners[(is_apart ? 2 : 0) + (is_across ? 1 : 0)],
      [&] { return std::make_shared<BandedAxis>(axis, step, is_across, is_apart); }));
}

BandedAxis::BandedAxis(const Axis& axis, int uniform_step, bool is_across, bool is_apart)
    : step(uniform_step), is_across_(is_across) {
  // Terms are made in chunks from a common origin. A tile starts at a multiple of 16 columns, and a
  // lane's pixels at a multiple of 4.
  const std::int32_t origin = axis.first(0) & (!is_across ? -1 : is_apart ? -16 : -4);
  const int grid = is_across || is_apart ? block_length : 1;
  const std::int32_t results = step > 0 ? 1 : axis.results();
  for (std::int32_t first = 0; first < results; first += block_length) {
    starts_.push_back(origin + (axis.first(first) - origin) / grid * grid);
    const std::int32_t last = step > 0 ? axis.first(0) + (block_length - 1) * step
                                       : axis.first(std::min(first + block_length, results) - 1);
    window = std::max(window, last + axis.taps - starts_.back());
  }
  chunks = static_cast<int>(round_up(ceil_div(window, block_length), is_apart ? 2 : 1));
  first_fragment_word = static_cast<int>(round_up(std::ssize(starts_), fragment_words));
  for (std::int64_t count = 1; count <= std::ssize(reaches_); ++count) {
    const std::int64_t blocks = step > 0 ? count : std::ssize(starts_);
    std::int64_t& most = reaches_[count - 1];
    for (std::int64_t first = 0; first < blocks; first += count)
      most = std::max(most, start(std::min(first + count, blocks) - 1) - start(first));
  }
}

std::int64_t BandedAxis::start(std::int64_t block) const {
  return step > 0 ? starts_[0] + block * block_length * step : starts_[block];
}

const ConstantTable* BandedAxis::table(const Axis& axis) const {
  if (std::ssize(starts_) * chunks * chunk_words > most_banded_words) return nullptr;
  return static_cast<const ConstantTable*>(
      axis.lines->copy_for(this, [&] { return std::make_shared<ConstantTable>(words_of(axis)); }));
}

// Lays out the weights as tensor core fragments. Down, a lane holds every fourth row's weights.
// Across, it holds four neighbouring columns' weights, and the results are ordered so that each
// lane also gets four neighbouring results.
std::vector<std::int32_t> BandedAxis::words_of(const Axis& axis) const {
  std::vector<std::int32_t> words = starts_;
  words.resize(first_fragment_word + starts_.size() * chunks * chunk_words);
  const std::int32_t results = step > 0 ? block_length : axis.results();
  for (std::int32_t result = 0; result < results; ++result) {
    const int block = result / block_length;
    const int own = result % block_length;
    const int group = is_across_ ? own / 4 * 2 + own % 2 : own % 8;
    const int half = is_across_ ? own / 2 % 2 : own / 8;
    int place = (step > 0 ? axis.first(0) + own * step : axis.first(result)) - starts_[block];
    for (const std::int32_t weight : axis.weights(step > 0 ? 0 : result)) {
      const int part = is_across_ ? place / 4 % 4 : place % 4;
      const int shift = 8 * (is_across_ ? place % 4 : place / 4 % 4);
      std::int32_t* const fragment =
          &words[first_fragment_word + (block * chunks + place / block_length) * chunk_words +
                 (4 * group + part) * fragment_words];
      fragment[half] |= (weight >> 8 & 0xff) << shift;
      fragment[2 + half] |= (weight & 0xff) << shift;
      ++place;
    }
  }
  return words;
}

}  // namespace pixfuse::detail::cuda
