#pragma once

#include <atomic>
#include <list>
#include <string>
#include <vector>

#include <pixfuse/pipeline.hpp>

namespace pixfuse::detail::io {

/// Turns pixels into the nearest that a file can hold, and notices what that loses.
class Adapter {
 public:
  Adapter(Format picture, Format stored, bool has_8_bit_levels);

  /// Whether some pictures of the given format lose something in the stored one.
  [[nodiscard]] bool may_lose() const { return !checks_.empty(); }
  /// A phrase for each thing that the pixels so far have lost, such as "flattened on white".
  [[nodiscard]] std::vector<std::string> changes() const;

  /// Converts `picture` into `stored`, on the calling thread alone. Several threads may call it at
  /// once.
  void run(const View& picture, const View& stored) const;

 private:
  struct Check {
    Check(std::string phrase, const Pipeline& steps, bool on_data)
        : change(std::move(phrase)), counting(steps), takes_data(on_data) {}

    std::string change;
    Pipeline counting;  // Counts the samples that the change would spoil.
    bool takes_data;    // Whether it treats alpha as any other channel.
    mutable std::atomic<bool> has_found = false;
  };

  Pipeline steps_;
  std::list<Check> checks_;
};

}  // namespace pixfuse::detail::io
