#pragma once

#include <memory>

#include <pixfuse/image.hpp>
#include <pixfuse/view.hpp>

namespace pixfuse {

/// The picture that a `$name` stands for. Give a view or an image; the pixels are borrowed.
struct NamedInput : View {
  NamedInput() = default;
  // NOLINTBEGIN(google-explicit-constructor): these are written as plain arguments.
  /// A view's values are used as they are.
  NamedInput(const View& view) : View(view) {}
  /// An image that is mixed with another image is first converted to that one's colours.
  NamedInput(const Image& image)
      : View(image.view()), metadata(std::make_shared<const Metadata>(image.metadata())) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] bool has_8_bit_levels() const {
    return metadata && metadata->has_8_bit_levels && format.sample == Sample::s16;
  }

  std::shared_ptr<const Metadata> metadata;  ///< Null for a view.
};

}  // namespace pixfuse
