#include <pixfuse/device.hpp>

#include <charconv>

#include "base/fail.hpp"

namespace pixfuse {

Device Device::parse(std::string_view text) {
  if (text == "auto") return automatic();
  if (text == "cpu") return cpu();
  if (text == "cuda") return cuda();
  constexpr std::string_view prefix = "cuda:";
  if (text.starts_with(prefix)) {
    int index = -1;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data() + prefix.size(), end, index).ptr == end && index >= 0) {
      return cuda(index);
    }
  }
  detail::fail(ErrorCode::invalid_argument, "device is '{}'; it must be auto, cpu, cuda or cuda:N",
               detail::printable(text));
}

std::string to_string(Device device) {
  if (device.kind == Device::Kind::cuda) return fmt::format("cuda:{}", device.index);
  return device.kind == Device::Kind::cpu ? "cpu" : "auto";
}

}  // namespace pixfuse
