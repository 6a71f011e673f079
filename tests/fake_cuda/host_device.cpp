// Runs a block's threads as fibers. Each warp runs as far as it can before the next starts, and
// the order turns round from block to block, so a missing barrier gives a wrong result.

#include "fake_cuda/host_device.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <vector>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

namespace fake_gpu {

Thread current;

namespace {

namespace context = boost::context;

constexpr unsigned warp_lanes = 32;
constexpr std::size_t stack_bytes = 256 << 10;

enum class State { ready, at_warp_barrier, at_block_barrier, done };

using Offer = std::array<std::uint64_t, 3>;

struct Lane {
  context::fiber fiber;
  context::fiber scheduler;
  State state = State::ready;
  // Shuffles alternate between two places, since a lane may start the next before all have read.
  std::array<Offer, 2> offered{};
  unsigned shuffles = 0;
};

std::vector<Lane> lanes;

// Hands out one stack, which is kept from launch to launch.
struct KeptStack {
  std::size_t index;

  [[nodiscard]] context::stack_context allocate() const {
    static std::vector<context::stack_context> stacks;
    while (stacks.size() <= index)
      stacks.push_back(context::protected_fixedsize_stack(stack_bytes).allocate());
    return stacks[index];
  }
  void deallocate(context::stack_context& /*stack*/) const {}
};

void wait(State state) {
  Lane& lane = lanes[current.thread.x];
  lane.state = state;
  lane.scheduler = std::move(lane.scheduler).resume();
}

void run_warp(unsigned first, bool backwards) {
  const std::span<Lane> warp(&lanes[first], warp_lanes);
  while (true) {
    for (unsigned i = 0; i < warp_lanes; ++i) {
      current.thread.x = first + (backwards ? warp_lanes - 1 - i : i);
      Lane& lane = lanes[current.thread.x];
      if (lane.state != State::done) lane.fiber = std::move(lane.fiber).resume();
    }
    const auto waiting = std::ranges::count(warp, State::at_warp_barrier, &Lane::state);
    if (waiting == 0) return;
    if (waiting != warp_lanes) {
      std::fputs("fake driver: only part of a warp reached a shuffle or __syncwarp\n", stderr);
      std::abort();
    }
  }
}

void run_block(void (*body)(const void*), const void* argument) {
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    Lane& lane = lanes[i] = {};
    lane.fiber = context::fiber(std::allocator_arg, KeptStack{i},
                                [&lane, body, argument](context::fiber&& from) {
                                  lane.scheduler = std::move(from);
                                  body(argument);
                                  lane.state = State::done;
                                  return std::move(lane.scheduler);
                                });
  }
  const bool backwards = current.block.x % 2 == 0;
  const auto warps = static_cast<unsigned>(lanes.size() / warp_lanes);
  while (std::ranges::any_of(lanes, [](const Lane& lane) { return lane.state != State::done; })) {
    for (unsigned w = 0; w < warps; ++w)
      run_warp((backwards ? warps - 1 - w : w) * warp_lanes, backwards);
  }
}

// Offers values to the warp's other lanes, and waits for theirs. Returns the index in `offered` at
// which each lane's are.
unsigned offer(const Offer& values) {
  Lane& lane = lanes[current.thread.x];
  const unsigned place = lane.shuffles++ % 2;
  lane.offered[place] = values;
  wait(State::at_warp_barrier);
  return place;
}

int byte_of(std::uint64_t word, unsigned index, bool is_signed) {
  const int byte = static_cast<std::uint8_t>(word >> 8 * index);
  return is_signed && byte > INT8_MAX ? byte - 256 : byte;
}

}  // namespace

void block_barrier() {
  wait(State::at_block_barrier);
}

void warp_barrier() {
  wait(State::at_warp_barrier);
}

std::uint64_t shuffle(std::uint64_t value, int delta) {
  const unsigned self = current.thread.x;
  const unsigned place = offer({value});
  return self % warp_lanes + delta < warp_lanes ? lanes[self + delta].offered[place][0] : value;
}

void multiply_bytes(const unsigned* left, bool is_left_signed, unsigned right, bool is_right_signed,
                    unsigned* sums) {
  const unsigned self = current.thread.x;
  const unsigned place = offer({left[0], left[1], right});
  const Lane* const row = &lanes[self / 4 * 4];
  for (unsigned i = 0; i < 4; ++i) {
    const Lane* const column = &lanes[self / warp_lanes * warp_lanes + self % 4 * 8 + i % 2 * 4];
    for (unsigned k = 0; k < 16; ++k) {
      sums[i] += byte_of(row[k / 4].offered[place][i / 2], k % 4, is_left_signed) *
                 byte_of(column[k / 4].offered[place][2], k % 4, is_right_signed);
    }
  }
}

void launch(Index grid, unsigned threads, std::size_t shared_bytes, void (*body)(const void*),
            const void* argument) {
  lanes.resize(threads);
  std::vector<unsigned char> shared(shared_bytes);
  for (unsigned y = 0; y < grid.y; ++y) {
    for (unsigned x = 0; x < grid.x; ++x) {
      std::ranges::fill(shared, 0xa5);
      current = {{0, 0}, {x, y}, {threads, 1}, grid, shared.data()};
      run_block(body, argument);
    }
  }
}

}  // namespace fake_gpu
