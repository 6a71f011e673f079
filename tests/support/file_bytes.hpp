#pragma once

// Builds image files as strings, so that tests can choose and damage their bytes.

#include <span>
#include <string>
#include <vector>

#include <zlib.h>

#include "support/pictures.hpp"

namespace test {

using namespace std::string_literals;
using pf::FileFormat;

inline std::string text_of(const std::vector<std::byte>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::vector<std::byte> blob_of(const std::string& text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

inline pf::Image decoded(const std::string& file, const pf::LoadOptions& options = {}) {
  return pf::decode(std::as_bytes(std::span(file)), options);
}

inline std::string encoded(const pf::Image& image, FileFormat format,
                           const pf::SaveOptions& options = {}) {
  return text_of(pf::encode(image, format, options));
}

/// Returns the warnings that loading a file gives, one on each line.
inline std::string warnings_of(const std::string& file) {
  std::string lines;
  decoded(file, {.on_warning = [&](const std::string& text) { lines += text + '\n'; }});
  return lines;
}

inline std::string little(std::uint64_t value, int size) {
  std::string bytes;
  for (int i = 0; i < size; ++i, value >>= 8) bytes += static_cast<char>(value);
  return bytes;
}

inline std::string big(std::uint64_t value, int size) {
  const std::string bytes = little(value, size);
  return {bytes.rbegin(), bytes.rend()};
}

inline std::string zlib_stream(const std::string& data) {
  uLongf size = compressBound(data.size());
  std::string stream(size, '\0');
  compress(reinterpret_cast<Bytef*>(stream.data()), &size,
           reinterpret_cast<const Bytef*>(data.data()), data.size());
  return stream.substr(0, size);
}

inline std::string png_chunk(const std::string& name_and_data) {
  return big(name_and_data.size() - 4, 4) + name_and_data +
         big(crc32_z(0, reinterpret_cast<const Bytef*>(name_and_data.data()), name_and_data.size()),
             4);
}

/// Returns a PNG file. `lines` holds the rows, each after its filter byte.
inline std::string png_file(int width, int height, int depth, int type, const std::string& chunks,
                            const std::string& lines, bool is_interlaced = false) {
  return "\x89PNG\r\n\x1a\n" +
         png_chunk("IHDR" + big(width, 4) + big(height, 4) + big(depth, 1) + big(type, 1) +
                   big(is_interlaced ? 1 : 0, 3)) +
         chunks + png_chunk("IDAT" + zlib_stream(lines)) + png_chunk("IEND");
}

inline std::string jpeg_segment(int marker, const std::string& data) {
  return "\xff" + big(marker, 1) + big(data.size() + 2, 2) + data;
}

/// Returns a BMP file. `more_header` extends the header to a later version, and `tables` holds
/// masks or a palette.
inline std::string bmp_file(int width, int height, int bits, int compression,
                            const std::string& tables, const std::string& pixels,
                            const std::string& more_header = "") {
  const std::size_t offset = 54 + more_header.size() + tables.size();
  return "BM" + little(offset + pixels.size(), 8) + little(offset, 4) +
         little(40 + more_header.size(), 4) + little(width, 4) + little(height, 4) + little(1, 2) +
         little(bits, 2) + little(compression, 4) + std::string(20, '\0') + more_header + tables +
         pixels;
}

inline std::string tga_file(int kind, int width, int height, int bits, int descriptor,
                            const std::string& pixels) {
  return "\0\0"s + little(kind, 1) + std::string(9, '\0') + little(width, 2) + little(height, 2) +
         little(bits, 1) + little(descriptor, 1) + pixels;
}

inline std::string npy_file(const std::string& type, const std::string& shape,
                            const std::string& elements, bool is_fortran = false) {
  const std::string header = "{'descr': '" + type +
                             "', 'fortran_order': " + (is_fortran ? "True" : "False") +
                             ", 'shape': (" + shape + "), }\n";
  return "\x93NUMPY\1\0"s + little(header.size(), 2) + header + elements;
}

/// A TIFF whose data starts at byte 8, and whose fields each hold one 32-bit number.
inline std::string tiff_file(const std::vector<std::pair<int, std::uint32_t>>& fields,
                             const std::string& data) {
  std::string file = "II*\0"s + little(8 + data.size(), 4) + data + little(fields.size(), 2);
  for (const auto& [tag, value] : fields)
    file += little(tag, 2) + little(4, 2) + little(1, 4) + little(value, 4);
  return file + little(0, 4);
}

/// Returns EXIF as a camera writes it: a make, an orientation, a width of 999 in a directory of its
/// own, and a thumbnail.
inline std::string camera_exif(int orientation, bool is_big_endian) {
  const auto number = is_big_endian ? big : little;
  const auto field = [&](int tag, int type, int count, const std::string& value) {
    return number(tag, 2) + number(type, 2) + number(count, 4) + value;
  };
  return (is_big_endian ? "MM" : "II") + number(42, 2) + number(8, 4) +  //
         number(3, 2) + field(0x10f, 2, 4, "Box\0"s) +
         field(0x112, 3, 1, number(orientation, 2) + "\0\0"s) + field(0x8769, 4, 1, number(50, 4)) +
         number(68, 4) +                                                      //
         number(1, 2) + field(0xa002, 4, 1, number(999, 4)) + number(0, 4) +  //
         number(2, 2) + field(0x201, 4, 1, number(98, 4)) + field(0x202, 4, 1, number(11, 4)) +
         number(0, 4) + "\xff\xd8thumbnail";
}

/// Returns just enough of an ICC profile to give its colour space: "RGB ", "GRAY" or "CMYK".
inline std::string profile_for(const std::string& space, std::size_t size = 200) {
  return (big(size, 4) + std::string(12, '\0') + space).append(size - 20, 'p');
}

}  // namespace test
