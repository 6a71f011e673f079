#pragma once

// Python's arrays as views.

#include <cstddef>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <pixfuse/pixfuse.hpp>

namespace nb = nanobind;
namespace pf = pixfuse;

namespace python {

/// An array that can't be viewed where it lies. A plain copy may do, if its dtype is right.
struct Unviewable : std::exception {};

/// Throws what Python gets as an ArgumentError.
[[noreturn]] void refuse(const std::string& message);

/// What an array's axes mean.
struct Axes {
  enum class Channel { none, first, last };

  /// Reads "HWC" and its like. Without a name, it is HW or HWC.
  static Axes parse(std::optional<std::string_view> name, std::size_t dimensions);

  [[nodiscard]] std::size_t dimensions() const {
    return 2 + (has_batch ? 1 : 0) + (channel != Channel::none ? 1 : 0);
  }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::vector<std::size_t> shape(std::size_t count, const pf::Shape& each) const;

  bool has_batch = false;
  Channel channel = Channel::none;
};

/// What the caller has said of the channels: the order of colours, in a picture and in a result,
/// and whether two or four channels have alpha.
class ChannelOrder {
 public:
  explicit ChannelOrder(std::optional<std::string_view> name);
  explicit ChannelOrder(pf::Channels order) : order_(order) {}

  /// For a picture of one to four channels.
  [[nodiscard]] pf::Channels of(std::size_t count) const;
  /// Unless the channels were named, only bytes with their channels last have alpha.
  [[nodiscard]] pf::Format format_of(std::size_t count, pf::Sample sample, Axes axes) const;

  /// The same order, where two or four channels are known to be plain data, or to have alpha.
  [[nodiscard]] ChannelOrder knowing(bool is_data) const;
  /// For a picture that has red first and knows what it holds, unless the caller says otherwise.
  [[nodiscard]] ChannelOrder for_described(bool is_data) const;

 private:
  pf::Channels order_ = pf::Channels::rgb;
  // Whether two channels, and four, are plain data, where that is known.
  std::optional<bool> two_are_data_;
  std::optional<bool> four_are_data_;
};

/// What an Image or a Pillow image knows of itself, and an array doesn't.
struct Description {
  pf::Metadata metadata;
  bool is_data = false;
};

/// The pictures of an array, which it keeps alive.
class Pictures {
 public:
  /// `source` has the buffer protocol, or is a DLPack capsule.
  static nb::ndarray<nb::ro> open(nb::handle source, bool to_write);

  /// `role` leads a message.
  Pictures(nb::ndarray<nb::ro> array, Axes axes, ChannelOrder order, std::string_view role);

  [[nodiscard]] Axes axes() const { return axes_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] pf::View view(std::size_t index) const;
  /// Whether any picture may share a byte with another of the other's than that of its own number.
  [[nodiscard]] bool crosses(const Pictures& other) const;

 private:
  nb::ndarray<nb::ro> array_;
  Axes axes_;
  std::size_t count_ = 1;
  std::ptrdiff_t step_bytes_ = 0;
  pf::View first_;
};

pf::Memory memory_of(const nb::ndarray<nb::ro>& array);

/// As NumPy and PyTorch call it.
const char* dtype_name(pf::Sample sample);
pf::Sample sample_named(std::string_view name);
nb::dlpack::dtype dlpack_dtype(pf::Sample sample);

}  // namespace python
