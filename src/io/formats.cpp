// Finds a file's format, from its content or its name.

#include <algorithm>
#include <vector>

#include "core/paths.hpp"
#include "core/suggest.hpp"
#include "io/codec.hpp"

namespace pixfuse {
namespace detail::io {
namespace {

using namespace std::string_view_literals;

constexpr std::array codecs{&png_codec, &jpeg_codec, &tiff_codec, &webp_codec, &bmp_codec,
                            &pnm_codec, &pbm_codec,  &pgm_codec,  &ppm_codec,  &pam_codec,
                            &pfm_codec, &npy_codec,  &tga_codec};

constexpr std::string_view supported = "PNG, JPEG, TIFF, WebP, BMP, TGA, PNM, PAM, PFM and NPY";

struct OtherFormat {
  std::string_view name;
  std::string_view extension;
  std::size_t offset;
  std::string_view signature;
};

constexpr std::array<OtherFormat, 18> other_formats{{
    {"GIF", ".gif", 0, "GIF8"},
    {"AVIF", ".avif", 4, "ftypavi"},
    {"HEIC", ".heic", 4, "ftyphe"},
    {"HEIC", ".heif", 4, "ftypmif1"},
    {"HEIC", ".hif", 4, "ftypmsf1"},
    {"a video", ".mp4", 4, "ftyp"},
    {"JPEG XL", ".jxl", 0, "\xff\x0a"},
    {"JPEG XL", ".jxl", 4, "JXL "},
    {"JPEG 2000", ".jp2", 4, "jP  "},
    {"JPEG 2000", ".j2k", 0, "\xff\x4f\xff\x51"},
    {"Photoshop's PSD", ".psd", 0, "8BPS"},
    {"OpenEXR", ".exr", 0, "v/1\x01"},
    {"Radiance HDR", ".hdr", 0, "#?R"},
    {"DDS", ".dds", 0, "DDS "},
    {"ICO", ".ico", 0, "\0\0\1\0"sv},
    {"PDF", ".pdf", 0, "%PDF"},
    {"SVG", ".svg", 0, "<svg"},
    {"a ZIP archive, such as NumPy's NPZ", ".npz", 0, "PK\3\4"},
}};

std::string_view other_format_of(Bytes start) {
  // An AVIF may lead with HEIF's general brand, and list its own after it.
  if (text_of(start).find("ftyp") == 4 && text_of(start).find("avif") < big_at(start, 0, 4))
    return "AVIF";
  for (const OtherFormat& other : other_formats) {
    if (start.size() > other.offset && starts_with(start.subspan(other.offset), other.signature))
      return other.name;
  }
  return {};
}

}  // namespace

const Codec& codec_for(FileFormat format) {
  // NOLINTNEXTLINE(readability-qualified-auto): not a pointer in every standard library.
  const auto found = std::ranges::find(codecs, format, &Codec::format);
  if (found == codecs.end()) {
    fail(ErrorCode::invalid_argument,
         "the file format is {}; it must be an enumerator of FileFormat", static_cast<int>(format));
  }
  return **found;
}

const Codec& codec_for(Input& input) {
  const Bytes start = input.window(0, 64);
  if (start.empty()) fail(ErrorCode::corrupt_file, "the file is empty");
  const std::string_view other = other_format_of(start);
  for (const Codec* const codec : codecs) {
    // TGA has no signature, so it comes after every format that has one.
    if (codec->recognises(start) && (codec != &tga_codec || other.empty())) return *codec;
  }
  if (other.empty()) {
    fail(ErrorCode::unsupported_format,
         "the file isn't a picture of a known kind; pixfuse reads {}", supported);
  }
  fail(ErrorCode::unsupported_format, "the file is {}; pixfuse reads {}", other, supported);
}

}  // namespace detail::io

FileFormat file_format_of(const std::filesystem::path& path) {
  namespace io = detail::io;
  std::string extension = detail::path_text(path.extension());
  for (char& c : extension) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  std::vector<std::string_view> known;
  for (const io::Codec* const codec : io::codecs) {
    if (!extension.empty() && std::ranges::count(codec->extensions, extension) != 0)
      return codec->format;
    known.push_back(codec->extensions.front());
  }
  // NOLINTNEXTLINE(readability-qualified-auto): not a pointer in every standard library.
  const auto other = std::ranges::find(io::other_formats, extension, &io::OtherFormat::extension);
  const std::string cause =
      extension.empty() ? "the name has no extension"
      : other == io::other_formats.end()
          ? "the extension is unknown"
          : fmt::format("the extension stands for {}, which pixfuse doesn't write", other->name);
  detail::fail(ErrorCode::unsupported_format, "{}: {}; it must be {}", detail::path_text(path),
               cause, detail::list_choices(known));
}

std::string to_string(FileFormat format) {
  return std::string(detail::io::codec_for(format).name);
}

}  // namespace pixfuse
