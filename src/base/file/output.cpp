#include "base/file/output.hpp"

#include <utility>

#include "base/pages.hpp"

namespace pixfuse::detail {

void MemoryOutput::reserve(std::uint64_t size_bytes) {
  // Leave room for a trailer. Otherwise appending one would reallocate and copy the whole file.
  constexpr std::size_t trailer_bytes = 4096;
  if (size_bytes <= blob.capacity()) return;
  blob.reserve(std::max<std::size_t>(size_bytes + trailer_bytes, 2 * blob.size()));
  prefer_huge_pages(blob.data(), blob.capacity());
}

void MemoryOutput::store(std::uint64_t offset, Bytes bytes) {
  if (offset == blob.size()) return append(blob, bytes);
  blob.resize(std::max<std::size_t>(blob.size(), offset + bytes.size()));
  std::copy_n(std::as_bytes(bytes).data(), bytes.size(), blob.data() + offset);
}

Blob write_memory(const Produce& produce) {
  MemoryOutput output;
  produce(output);
  return std::move(output.blob);
}

void write_stream(Descriptor file, const Blob& bytes) {
  if (!file.is_open()) fail_access("write it");
  file.write_all(bytes_of(bytes), std::nullopt);
  if (!file.close()) fail_access("write it");
}

}  // namespace pixfuse::detail
