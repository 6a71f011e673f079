// With the project's compiler options, `new` gives the alignment that a type asks for, although a
// 32-bit process's heap aligns only to 8 bytes.

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace test {
namespace {

TEST(WindowsHeap, AlignsObjectsThatHoldSseVectors) {
  struct alignas(16) Vector {
    std::array<float, 4> lanes;
  };
  // Strings of many sizes are allocated between the vectors, which could otherwise all be aligned
  // by chance.
  std::vector<std::string> gaps;
  std::vector<std::unique_ptr<Vector>> vectors;
  for (std::size_t size = 16; size < 80; ++size) {
    gaps.emplace_back(size, ' ');
    vectors.push_back(std::make_unique<Vector>());
    // The address is volatile, or the compiler would take the alignment for granted.
    const volatile auto address = reinterpret_cast<std::uintptr_t>(vectors.back().get());
    ASSERT_EQ(address % alignof(Vector), 0U);
  }
}

}  // namespace
}  // namespace test
