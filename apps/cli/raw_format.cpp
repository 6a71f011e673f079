#include "raw_format.hpp"

#include <array>
#include <charconv>
#include <map>

#include <fmt/format.h>

#include "commands.hpp"
#include "errors.hpp"

namespace cli {
namespace {

std::map<std::string, RawFormat> raw_formats() {
  using enum pf::Channels;
  std::map<std::string, RawFormat> formats{
      {"gray", {pf::gray8}},        {"ya8", {pf::graya8}},      {"rgb24", {pf::rgb8}},
      {"bgr24", {pf::bgr8}},        {"rgba", {pf::rgba8}},      {"bgra", {pf::bgra8}},
      {"argb", {pf::argb8}},        {"rgb0", {pf::rgbx8}},      {"bgr0", {pf::bgrx8}},
      {"gray16le", {pf::gray16}},   {"ya16le", {pf::graya16}},  {"rgb48le", {pf::rgb16}},
      {"bgr48le", {pf::bgr16}},     {"rgba64le", {pf::rgba16}}, {"bgra64le", {pf::bgra16}},
      {"grayf32le", {pf::gray32f}}, {"gray32i", {pf::gray32i}}};
  for (const pf::Channels order : {gray, graya, rgb, bgr, rgba, bgra, argb, rgbx, bgrx}) {
    using enum pf::Sample;
    for (const pf::Sample sample : {u8, u16, s16, f32, f16, bf16})
      formats[to_string(pf::Format{order, sample})] = {{order, sample}};
  }
  const std::map<std::string, pf::Channels> codings{{"", yuv420_bt601},
                                                    {"_bt601", yuv420_bt601},
                                                    {"_bt601_full", yuv420_bt601_full},
                                                    {"_bt709", yuv420_bt709},
                                                    {"_bt709_full", yuv420_bt709_full}};
  for (const auto& [suffix, coding] : codings) {
    const bool is_bare = suffix.empty();
    formats["nv12" + suffix] = {{coding, pf::Sample::u8}, pf::Layout::interleaved, is_bare};
    formats["p010le" + suffix] = {{coding, pf::Sample::u10}, pf::Layout::interleaved, is_bare};
    formats["yuv420p" + suffix] = {{coding, pf::Sample::u8}, pf::Layout::planar, is_bare};
  }
  return formats;
}

}  // namespace

RawFormat RawFormat::settled(std::int32_t height, pf::Format source) const {
  if (!is_bare) return *this;
  constexpr std::int32_t most_standard_rows = 576;
  const pf::Channels usual =
      height > most_standard_rows ? pf::Channels::yuv420_bt709 : pf::Channels::yuv420_bt601;
  return {{is_yuv420(source) ? source.channels : usual, format.sample}, layout};
}

RawFormat parse_raw_format(const std::string& text, const char* option) {
  const std::map<std::string, RawFormat> formats = raw_formats();
  const auto found = formats.find(text);
  if (found != formats.end()) return found->second;
  throw UsageError(fmt::format(
      "{} has the format '{}'; it must be one such as gray8, rgb8, bgra8, rgb16 or gray32f, "
      "FFmpeg's name for one, or yuv420p, nv12 or p010le, perhaps with _bt709",
      option, text));
}

RawShape parse_raw_shape(const std::string& text, std::uint64_t max_pixels) {
  const char* next = text.data();
  const char* const end = next + text.size();
  const auto side = [&](char after) {
    std::int32_t size = 0;
    next = std::from_chars(next, end, size).ptr;
    if (size < 1 || size > pf::max_side || next == end || *next != after) {
      throw UsageError(
          fmt::format("--raw is '{}'; it must be WIDTHxHEIGHT:FORMAT, as in 1920x1080:rgb8, with "
                      "sides of 1 to {}",
                      text, pf::max_side));
    }
    ++next;
    return size;
  };
  RawShape shape{side('x'), side(':'), parse_raw_format({next, end}, "--raw")};
  shape.pixels = shape.pixels.settled(shape.height);
  if (std::uint64_t{1} * shape.width * shape.height > max_pixels) {
    throw UsageError(
        fmt::format("--raw is '{}'; the limit is {} pixels (--max-pixels)", text, max_pixels));
  }
  return shape;
}

}  // namespace cli
