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

/// What the spare bits of a TGA's or a BMP's pixels are.
enum class FileAlpha {
  automatic,  ///< Alpha if the file says so, or if they are a byte that isn't zero everywhere.
  keep,       ///< Alpha.
  ignore,     ///< Padding: the picture has no alpha.
};

/// How many of a JPEG's pixels share their colour: one, two across, or two by two.
enum class Subsampling { yuv444, yuv422, yuv420 };

/// Receives a line for each thing that was left unread, or that a file could not hold.
using WarningHandler = std::function<void(const std::string& message)>;

/// An estimate of the host memory that a job needs for its pixels.
struct MemoryNeed {
  std::uint64_t size_bytes = 0;
  /// Why it needs more than a few bands of rows, for people to read. Empty if it doesn't.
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
};

/// A format ignores the options that it has no use for.
struct SaveOptions {
  std::optional<FileFormat> format = {};  ///< For `save`; by default the extension decides.
  WarningHandler on_warning = {};
  /// 1 to 100. Without it, a JPEG has 90 and a WebP is lossless.
  std::optional<int> quality = {};
  Subsampling subsampling = Subsampling::yuv420;
  /// 0, the fastest, to 9, the smallest file. Without it, a PNG or a WebP has 2 and the rest 0.
  std::optional<int> effort = {};
  /// Written in place of an image's own, so `Metadata{}` strips it.
  std::optional<Metadata> metadata = {};
  int threads = 0;  ///< The most threads to use; 0 is one a core. The file doesn't depend on it.
  /// Whether `save` waits for the disk before it replaces a file, so that a power cut can't lose
  /// both the old picture and the new.
  bool sync = true;
};

/// Reads a picture, whose format is found from its content.
PIXFUSE_API Image load(const std::filesystem::path& path, const LoadOptions& options = {});
/// The same, from a file's bytes.
PIXFUSE_API Image decode(std::span<const std::byte> bytes, const LoadOptions& options = {});

/// Writes a picture, adapted to what the format can hold. A failure leaves an existing file whole.
PIXFUSE_API void save(const View& image, const std::filesystem::path& path,
                      const SaveOptions& options = {});
/// The same, with the image's metadata.
PIXFUSE_API void save(const Image& image, const std::filesystem::path& path,
                      const SaveOptions& options = {});
/// The bytes that `save` would write.
PIXFUSE_API std::vector<std::byte> encode(const View& image, FileFormat format,
                                          const SaveOptions& options = {});
PIXFUSE_API std::vector<std::byte> encode(const Image& image, FileFormat format,
                                          const SaveOptions& options = {});

/// The format that a file name's extension stands for, in either case. Throws if it is unknown.
PIXFUSE_API FileFormat file_format_of(const std::filesystem::path& path);
/// "png", "jpeg" and so on.
PIXFUSE_API std::string to_string(FileFormat format);

}  // namespace pixfuse
