#pragma once

// Spans and vectors of bytes, and functions that read and write the integers that files store.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace pixfuse::detail {

using Bytes = std::span<const std::uint8_t>;
/// Owned bytes, in the type that the public interface uses.
using Blob = std::vector<std::byte>;

inline Bytes bytes_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

inline Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline bool starts_with(Bytes bytes, std::string_view signature) {
  return text_of(bytes).starts_with(signature);
}

inline void append(Blob& blob, Bytes bytes) {
  const std::span<const std::byte> more = std::as_bytes(bytes);
  blob.insert(blob.end(), more.begin(), more.end());
}

inline Blob blob_of(Bytes bytes) {
  const std::span<const std::byte> same = std::as_bytes(bytes);
  return {same.begin(), same.end()};
}

enum class ByteOrder { little, big };

/// Reads an unsigned integer of `size` bytes at `offset`. Returns 0 if it would pass the end.
inline std::uint64_t number_at(Bytes bytes, std::uint64_t offset, unsigned size, ByteOrder order) {
  if (offset > bytes.size() || size > bytes.size() - offset) return 0;
  std::uint64_t value = 0;
  for (unsigned i = 0; i < size; ++i)
    value = value << 8 | bytes[offset + (order == ByteOrder::big ? i : size - 1 - i)];
  return value;
}

inline std::uint32_t little_at(Bytes bytes, std::uint64_t offset, unsigned size) {
  return static_cast<std::uint32_t>(number_at(bytes, offset, size, ByteOrder::little));
}

inline std::uint32_t big_at(Bytes bytes, std::uint64_t offset, unsigned size) {
  return static_cast<std::uint32_t>(number_at(bytes, offset, size, ByteOrder::big));
}

/// Writes an unsigned integer of `size` bytes at `offset`. Does nothing if it would pass the end.
inline void put_number(Blob& blob, std::uint64_t offset, unsigned size, ByteOrder order,
                       std::uint64_t value) {
  if (offset > blob.size() || size > blob.size() - offset) return;
  for (unsigned i = 0; i < size; ++i, value >>= 8)
    blob[offset + (order == ByteOrder::big ? size - 1 - i : i)] = static_cast<std::byte>(value);
}

inline void append_number(Blob& blob, unsigned size, ByteOrder order, std::uint64_t value) {
  blob.resize(blob.size() + size);
  put_number(blob, blob.size() - size, size, order, value);
}

}  // namespace pixfuse::detail
