#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <pixfuse/export.hpp>
#include <pixfuse/image.hpp>
#include <pixfuse/metadata.hpp>
#include <pixfuse/view.hpp>

namespace pixfuse {

/// `pnm` is written as PGM or PPM, whichever fits the picture. A PBM file is read as `pnm`.
enum class FileFormat { png, jpeg, tga, pnm, pgm, ppm, pam, pbm, pfm, bmp, tiff, webp, npy };

/// What a file's second or fourth channel is, where the file may not say: the spare bits of a TGA's
/// or a BMP's pixels, and the last channel of an NPY array or of a TIFF's bands.
enum class FileAlpha {
  /// Alpha if the file says so. Spare bits are alpha too if they are a byte that isn't zero
  /// everywhere, and an array's channel if it is 8-bit and interleaved. Other arrays are plain
  /// data.
  automatic,
  keep,    ///< Alpha.
  ignore,  ///< Spare bits are padding: the picture has no alpha.
  data,    ///< Any file's two or four channels are plain data, as `Alpha::data` has it.
};

/// How many of a JPEG's pixels share their colour: one, two across, or two by two. `automatic` is
/// 4:2:0, except that a JPEG that is replaced keeps its own.
enum class Subsampling { yuv444, yuv422, yuv420, automatic };

/// Receives a line for each thing that was left unread, or that a file could not hold.
using WarningHandler = std::function<void(const std::string& message)>;

/// An estimate of the host memory that a job needs for its pixels.
struct MemoryNeed {
  std::uint64_t size_bytes = 0;
  /// Why it needs more than a few strips of rows, for people to read. Empty if it doesn't.
  std::string reason = {};
};

struct LoadOptions {
  /// Files that claim more pixels are refused before any are decoded.
  std::uint64_t max_pixels = std::uint64_t{1} << 32;
  /// Receives the format that the content turned out to have, if not null.
  FileFormat* detected_format = nullptr;
  WarningHandler on_warning = {};
  /// Files with more metadata than this, once it is unpacked, are refused.
  std::uint64_t max_metadata_bytes = std::uint64_t{64} << 20;
  FileAlpha alpha = FileAlpha::automatic;
  int threads = 0;  ///< The most threads to use; 0 is one a core.
  /// Called once, on the calling thread, before memory is spent on pixels; in `run_file`, for the
  /// whole job. It may wait until there is room, or throw to refuse the file.
  std::function<void(const MemoryNeed&)> on_memory_need = {};
  bool srgb = false;     ///< Converts the colours to sRGB, and drops the profile.
  bool lenient = false;  ///< Reads what there is of a cut or damaged file, with a warning.
  /// The page or frame to read, counted from 0. In a TIFF of one page that has more bands of data
  /// than a picture holds, it is the band.
  std::optional<std::int64_t> page = {};
  /// Whether a file is refused if, without `page`, pages or bands of data would be left out.
  /// Otherwise they get a warning. `run_file` always refuses such a file.
  bool require_whole = false;
  /// Receives the number of choices that `page` has, if not null.
  std::int64_t* page_count = nullptr;
};

/// A format ignores the options that it has no use for.
struct SaveOptions {
  std::optional<FileFormat> format = {};  ///< For `save`; by default the extension decides.
  WarningHandler on_warning = {};
  /// 1 to 100. Without it, a JPEG has 90 and a WebP is lossless, unless it replaces its original.
  std::optional<int> quality = {};
  Subsampling subsampling = Subsampling::automatic;
  /// 0, the fastest, to 9, the smallest file. Without it, a PNG or a WebP has 2 and the rest 0.
  std::optional<int> effort = {};
  /// Written in place of an image's own, so `Metadata{}` strips it. An image that loses its
  /// profile so is converted to sRGB.
  std::optional<Metadata> metadata = {};
  int threads = 0;  ///< The most threads to use; 0 is one a core. The file doesn't depend on it.
  /// Whether `save` waits for the disk before it replaces a file, so that a power cut can't lose
  /// both the old picture and the new.
  bool sync = true;
  /// Whether a new file also gets the location, serial numbers, owner and maker notes.
  bool keep_metadata = false;
};

/// Reads a picture, whose format is found from its content.
PIXFUSE_API Image load(const std::filesystem::path& path, const LoadOptions& options = {});
/// The same, from a file's bytes.
PIXFUSE_API Image decode(std::span<const std::byte> bytes, const LoadOptions& options = {});

/// Writes a picture, adapted to what the format can hold. A failure leaves an existing file whole.
PIXFUSE_API void save(const View& image, const std::filesystem::path& path,
                      const SaveOptions& options = {});
/// The same, with the image's metadata. Onto the file that the image was read from, it keeps all
/// that the file holds, or else throws and names what would be lost.
PIXFUSE_API void save(const Image& image, const std::filesystem::path& path,
                      const SaveOptions& options = {});
/// The bytes that `save` would write.
PIXFUSE_API std::vector<std::byte> encode(const View& image, FileFormat format,
                                          const SaveOptions& options = {});
PIXFUSE_API std::vector<std::byte> encode(const Image& image, FileFormat format,
                                          const SaveOptions& options = {});

/// Converts an image's colours from its profile to sRGB, and drops the profile, as `srgb` does.
PIXFUSE_API void convert_to_srgb(Image& image);

/// The format that a file name's extension stands for, in either case. Throws if it is unknown.
PIXFUSE_API FileFormat file_format_of(const std::filesystem::path& path);

enum class FileKind {
  other,
  picture,             ///< Of a format that pixfuse reads, though the file may be damaged.
  unreadable_picture,  ///< Of one that pixfuse knows but doesn't read, such as HEIC.
};

/// What a file of this name is, by its extension alone.
PIXFUSE_API FileKind file_kind_by_name(const std::filesystem::path& path);
/// What a file is, by its extension or else by its first bytes.
PIXFUSE_API FileKind file_kind(const std::filesystem::path& path);

/// "png", "jpeg" and so on.
PIXFUSE_API std::string to_string(FileFormat format);

}  // namespace pixfuse
