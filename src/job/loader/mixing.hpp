#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <pixfuse/loader.hpp>

namespace pixfuse::detail::io {

/// Two pictures of a tensor that are mixed into one.
struct MixedPair {
  std::size_t own;
  std::size_t other;  ///< It may equal `own`, which then stays as it is.
  LoadedItem* item;   ///< The item of `own`. Mixing sets its `other_share`.
};

/// Fills `to` with a picture for each pair, by MixUp or by CutMix as its item draws.
void mix_pictures(const Tensor& from, std::span<const MixedPair> pairs, const Tensor& to,
                  const LoaderOptions& options, std::uint64_t epoch, const RunOptions& running);

}  // namespace pixfuse::detail::io
