#pragma once

#include <functional>
#include <memory>
#include <span>

#include "base/bytes.hpp"

struct inflate_state;  // NOLINT(readability-identifier-naming): ISA-L's name.

namespace pixfuse::detail::io::png {

/// Unpacks a zlib stream as its bytes are asked for.
class Inflater {
 public:
  /// `next_input` gives the stream's next bytes, or none at its end.
  explicit Inflater(std::function<Bytes()> next_input);

  /// Fills `to`, and returns the number of bytes. That is short only if the stream has ended, has
  /// run out of input or is invalid.
  std::size_t read(std::span<std::uint8_t> to);

  /// Whether the stream has come to its end, with the right checksum.
  [[nodiscard]] bool has_ended() const;
  /// What is wrong with the stream, if anything.
  [[nodiscard]] std::string_view problem() const;

 private:
  std::function<Bytes()> next_input_;
  std::shared_ptr<inflate_state> state_;
  int status_ = 0;
};

}  // namespace pixfuse::detail::io::png
