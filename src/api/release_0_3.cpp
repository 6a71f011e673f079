// Symbols that programs built with release 0.3 call.

#include <string>

#include "ops/graph.hpp"

namespace pixfuse {

class ImageArgument {
 public:
  std::string name;
};

PIXFUSE_API Pipeline difference(const ImageArgument& other) {
  return detail::single_step(
      "difference",
      {detail::Branch{other.name, std::make_shared<const std::vector<detail::Step>>()}});
}

}  // namespace pixfuse
