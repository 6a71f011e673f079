#pragma once

// Writing over the file that a picture was read from.

#include <filesystem>

#include "codec/source_file.hpp"

namespace pixfuse::detail::io {

/// Whether writing `target` takes the place of the file at `path`. Writing another hard link of it
/// doesn't.
bool takes_place_of(const std::filesystem::path& target, const std::filesystem::path& path);

/// The origin of a picture with this metadata, if writing `target` replaces that file. Otherwise
/// null.
std::shared_ptr<const Origin> origin_replaced_by(const std::filesystem::path& target,
                                                 const Metadata& metadata);

/// Throws, and names what would go, unless a picture with this change can replace the file.
void refuse_losses(const SourceFile& file, Change change, bool is_stripped);

// Pixels that were taken out of an image, as into an array, have no origin. So the process also
// remembers the files that it has read most recently, if they hold more than their pixels.

/// Remembers the file that this metadata was loaded from, unless it holds nothing but pixels.
void remember_unless_bare(const Metadata& loaded);

/// Throws if `target` is a remembered file, and still holds something that bare pixels would lose.
/// Metadata counts only if `minds_metadata`.
void refuse_if_remembered(const std::filesystem::path& target, bool minds_metadata);

}  // namespace pixfuse::detail::io
