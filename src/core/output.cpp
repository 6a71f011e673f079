#include "core/output.hpp"

#include <utility>

namespace pixfuse::detail {
namespace {

class MemoryOutput : public Output {
 public:
  void reserve(std::uint64_t size_bytes) override { blob.reserve(size_bytes); }

  Blob blob;

 private:
  void store(std::uint64_t offset, Bytes bytes) override {
    if (offset == blob.size()) return append(blob, bytes);
    blob.resize(std::max<std::size_t>(blob.size(), offset + bytes.size()));
    std::copy_n(std::as_bytes(bytes).data(), bytes.size(), blob.data() + offset);
  }
};

}  // namespace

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
