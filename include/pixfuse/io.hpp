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
#include <pixfuse/view.hpp>

namespace pixfuse {

/// `pnm` is written as PGM or PPM, whichever fits the picture. A PBM file is read as `pnm`.
enum class FileFormat { png, jpeg, tga, pnm, pgm, ppm, pam };

/// Receives a line for each thing that was left unread, or that a file could not hold.
using WarningHandler = std::function<void(const std::string& message)>;

struct LoadOptions {
  /// Files that claim more pixels are refused before any are decoded.
  std::uint64_t max_pixels = std::uint64_t{1} << 32;
  /// Receives the format that the content turned out to have, if not null.
  FileFormat* detected_format = nullptr;
  WarningHandler on_warning = {};
};

struct SaveOptions {
  std::optional<FileFormat> format = {};  ///< For `save`; by default the extension decides.
  WarningHandler on_warning = {};
};

/// Reads a picture, whose format is found from its content.
PIXFUSE_API Image load(const std::filesystem::path& path, const LoadOptions& options = {});
/// The same, from a file's bytes.
PIXFUSE_API Image decode(std::span<const std::byte> bytes, const LoadOptions& options = {});

/// Writes a picture, adapted to what the format can hold. A failure leaves an existing file whole.
PIXFUSE_API void save(const View& image, const std::filesystem::path& path,
                      const SaveOptions& options = {});
/// The bytes that `save` would write.
PIXFUSE_API std::vector<std::byte> encode(const View& image, FileFormat format,
                                          const SaveOptions& options = {});

/// The format that a file name's extension stands for, in either case. Throws if it is unknown.
PIXFUSE_API FileFormat file_format_of(const std::filesystem::path& path);
/// "png", "jpeg" and so on.
PIXFUSE_API std::string to_string(FileFormat format);

}  // namespace pixfuse
