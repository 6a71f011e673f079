#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "codec/jpeg/huffman_tables.hpp"

namespace pixfuse::detail::io::jpeg {

/// What a Huffman code means, or what several in a row do.
struct CodeMeaning {
  std::uint8_t bits = 0;    ///< The bits of the code and of the value after it.
  std::uint8_t passed = 0;  ///< As `math::jpeg::Symbol::passed`.
  std::uint16_t mask = 0;   ///< A one for each of the value's bits.
};

/// Finds the code that starts a window of bits, whose first is the highest.
class CodeLookup {
 public:
  /// A run is several AC codes in a row that one lookup skips. Its codes before the last cover at
  /// most so many coefficients.
  static constexpr int most_passed_within_run = 7;

  /// The table must be valid.
  CodeLookup(const HuffmanTable& table, bool is_ac);

  /// For bits that are no code, `passed` is 64, which no sound block allows.
  [[nodiscard]] const CodeMeaning& code_at(std::uint64_t window) const {
    const CodeMeaning& meaning = short_codes_[window >> (64 - short_bits)];
    if (meaning.bits == 0) [[unlikely]]
      return long_code_at(window);
    return meaning;
  }

  /// Returns the total `bits` and `passed` of the run that starts the window. Only for an AC table.
  [[nodiscard]] const CodeMeaning& run_at(std::uint64_t window) const {
    const CodeMeaning& meaning = runs_[window >> (64 - short_bits)];
    if (meaning.bits == 0) [[unlikely]]
      return long_code_at(window);
    return meaning;
  }

 private:
  static constexpr int short_bits = 11;
  static constexpr CodeMeaning no_code{1, math::jpeg::block_coefficients, 0};

  [[nodiscard]] const CodeMeaning& long_code_at(std::uint64_t window) const {
    const std::size_t place = (window >> 48) - first_long_;
    return place < long_codes_.size() ? long_codes_[place] : no_code;
  }
  void find_runs();

  std::array<CodeMeaning, 1 << short_bits> short_codes_{};
  std::array<CodeMeaning, 1 << short_bits> runs_{};
  // Codes are assigned in order of length, so the long ones follow one another from these 16 bits.
  std::size_t first_long_ = 0;
  std::vector<CodeMeaning> long_codes_;
};

}  // namespace pixfuse::detail::io::jpeg
