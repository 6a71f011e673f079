#pragma once

#include <string>
#include <utility>
#include <vector>

#include <pixfuse/io.hpp>

namespace pixfuse::detail::io {

/// Keeps the warnings about one file of a batch, which any thread may be working on, so that the
/// calling thread can give them in the files' order.
class GatheredWarnings {
 public:
  /// A handler that adds to this object, which must then stay where it is.
  WarningHandler handler() {
    return [this](const std::string& warning) { warnings_.push_back(warning); };
  }

  /// Passes on the warnings so far, each after `prefix`, and forgets them.
  void give_to(const WarningHandler& receiver, const std::string& prefix) {
    for (const std::string& warning : std::exchange(warnings_, {})) {
      if (receiver) receiver(prefix + warning);
    }
  }

 private:
  std::vector<std::string> warnings_;
};

}  // namespace pixfuse::detail::io
