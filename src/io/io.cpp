#include <pixfuse/io.hpp>

#include <algorithm>
#include <array>

#include "core/check_view.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/suggest.hpp"
#include "io/adapt.hpp"
#include "io/codec.hpp"

namespace pixfuse {
namespace {

namespace io = detail::io;
using detail::fail;

// In the order in which they are tried. TGA has no signature, so it comes last.
constexpr std::array codecs{&io::png_codec, &io::jpeg_codec, &io::pnm_codec, &io::pgm_codec,
                            &io::ppm_codec, &io::pam_codec,  &io::tga_codec};

constexpr std::string_view readable = "pixfuse reads PNG, JPEG, TGA, PNM and PAM";

void refuse_other_formats(io::Bytes file) {
  struct Signature {
    std::size_t offset;
    std::string_view bytes;
    std::string_view name;
  };
  constexpr std::array<Signature, 9> signatures{{{0, "GIF8", "GIF"},
                                                 {0, "BM", "BMP"},
                                                 {0, "II*", "TIFF"},
                                                 {0, {"MM\0*", 4}, "TIFF"},
                                                 {8, "WEBP", "WebP"},
                                                 {4, "ftypavi", "AVIF"},
                                                 {4, "ftyphei", "HEIC"},
                                                 {4, "ftypmif1", "HEIC"},
                                                 {0, "%PDF", "PDF"}}};
  for (const auto& [offset, bytes, name] : signatures) {
    if (file.size() > offset && io::starts_with(file.subspan(offset), bytes)) {
      fail(ErrorCode::unsupported_format, "the file is {}; {}", name, readable);
    }
  }
}

const io::Codec& codec_for(FileFormat format) {
  const auto* const found = std::ranges::find(codecs, format, &io::Codec::format);
  if (found == codecs.end()) {
    fail(ErrorCode::invalid_argument,
         "the file format is {}; it must be an enumerator of FileFormat", static_cast<int>(format));
  }
  return **found;
}

template <class Work>
auto naming_file(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", path.string(), error.what());
  }
}

}  // namespace

Image decode(std::span<const std::byte> bytes, const LoadOptions& options) {
  if (bytes.empty()) fail(ErrorCode::corrupt_file, "the file is empty");
  const io::Bytes file(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  for (const io::Codec* const codec : codecs) {
    if (!codec->recognises(file)) continue;
    if (options.detected_format != nullptr) *options.detected_format = codec->format;
    return detail::reporting_allocation_failure([&] { return codec->decode(file, options); });
  }
  refuse_other_formats(file);
  fail(ErrorCode::unsupported_format, "the file isn't a picture of a known kind; {}", readable);
}

Image load(const std::filesystem::path& path, const LoadOptions& options) {
  const std::vector<std::byte> bytes =
      detail::reporting_allocation_failure([&] { return detail::read_file(path); });
  return naming_file(path, [&] { return decode(bytes, options); });
}

std::vector<std::byte> encode(const View& image, FileFormat format, const SaveOptions& options) {
  const io::Codec& codec = codec_for(format);
  const View picture = detail::checked_view(image, "image");
  return detail::reporting_allocation_failure(
      [&] { return codec.encode(io::adapt(picture, codec, options.on_warning)); });
}

void save(const View& image, const std::filesystem::path& path, const SaveOptions& options) {
  const FileFormat format = options.format ? *options.format : file_format_of(path);
  detail::write_file(path, naming_file(path, [&] { return encode(image, format, options); }));
}

FileFormat file_format_of(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  for (char& c : extension) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  std::vector<std::string_view> known;
  for (const io::Codec* const codec : codecs) {
    if (std::ranges::count(codec->extensions, extension) != 0) return codec->format;
    known.push_back(codec->extensions.front());
  }
  fail(ErrorCode::unsupported_format, "{}: {}; it must be {}", path.string(),
       extension.empty() ? "the name has no extension" : "the extension is unknown",
       detail::list_choices(known));
}

std::string to_string(FileFormat format) {
  return std::string(codec_for(format).name);
}

}  // namespace pixfuse
