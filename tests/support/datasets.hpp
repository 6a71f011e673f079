#pragma once

#include <memory>
#include <vector>

#include "support/pictures.hpp"

namespace test {

using Files = std::vector<std::vector<std::byte>>;

/// A data set that goes round the files until it has `size` items. Each label is its item's index.
inline pf::Dataset dataset_of(const Files& files, std::size_t size) {
  return {size,
          [kept = std::make_shared<const Files>(files)](std::span<const std::size_t> indices) {
            pf::Records records;
            for (const std::size_t index : indices)
              records.list.push_back(
                  {{.bytes = (*kept)[index % kept->size()]}, static_cast<std::int64_t>(index)});
            return records;
          }};
}

}  // namespace test
