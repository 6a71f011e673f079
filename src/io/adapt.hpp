#pragma once

#include <string>
#include <vector>

#include <pixfuse/pipeline.hpp>

namespace pixfuse::detail::io {

/// Turns pixels into the nearest that a file can hold.
class Adapter {
 public:
  Adapter(Format picture, Format stored);

  /// A phrase for each thing that is lost, such as "flattened on white".
  [[nodiscard]] std::vector<std::string> changes() const;

  /// Works on the calling thread alone.
  void run(const View& picture, const View& stored) const;

 private:
  Format from_;
  Format to_;
  bool loses_alpha_;
  bool loses_color_;
  Pipeline steps_;
};

}  // namespace pixfuse::detail::io
