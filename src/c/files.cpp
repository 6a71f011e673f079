#include <algorithm>
#include <array>
#include <utility>

#include <pixfuse/io.hpp>

#include "base/file/paths.hpp"
#include "base/log.hpp"
#include "c/barrier.hpp"
#include "c/convert.hpp"
#include "c/owned_images.hpp"
#include "codec/source_file.hpp"
#include "image/format.hpp"
#include "job/save/save.hpp"

namespace c = pixfuse::detail::c;
namespace pf = pixfuse;

namespace {

using pf::detail::fail;
constexpr pf::ErrorCode invalid = pf::ErrorCode::invalid_argument;

// Makes a handler that sends warnings to the log, after the file's name unless `name` is empty.
pf::WarningHandler log_warnings(const std::string& name) {
  return [name](const std::string& warning) {
    log(pf::detail::LogLevel::warning, name.empty() ? warning : name + ": " + warning);
  };
}

std::filesystem::path to_path(const char* path) {
  if (*c::required(path, "path", "a file's name") == 0)
    fail(invalid, "path is empty; it must be a file's name");
  return pf::detail::path_from_text(path);
}

pf::FileFormat to_file_format(pxf_file_format format) {
  if (format < PXF_FILE_PNG || format > PXF_FILE_NPY)
    fail(invalid, "the file format is {}; it must be PXF_FILE_PNG or one of its like", format);
  return static_cast<pf::FileFormat>(format - PXF_FILE_PNG);
}

// The common part of pxf_load and pxf_decode. `read(LoadOptions)` must return the file's picture,
// which is then converted to any format that the caller asked for.
template <class Read>
pxf_image* read_image(const pxf_load_options* options, const std::string& name, const Read& read) {
  const pxf_load_options given =
      c::read_options(options, offsetof(pxf_load_options, max_metadata_bytes) + sizeof(uint64_t),
                      "PXF_LOAD_OPTIONS_INIT");
  std::optional<pf::Format> format;
  if (given.format != 0) format = c::to_format(given.format, "options");
  pf::LoadOptions loading{.on_warning = log_warnings(name),
                          .alpha = static_cast<pf::FileAlpha>(given.alpha),
                          .threads = given.threads,
                          .srgb = given.srgb != 0,
                          .lenient = given.lenient != 0,
                          .require_whole = given.require_whole != 0};
  if (given.page != 0) {
    if (given.page < PXF_PAGE(0))
      fail(invalid, "options: page is {}; it must be PXF_PAGE(n)", given.page);
    loading.page = given.page - PXF_PAGE(0);
  }
  if (given.max_pixels != 0) loading.max_pixels = given.max_pixels;
  if (given.max_metadata_bytes != 0) loading.max_metadata_bytes = given.max_metadata_bytes;

  if (format && is_data(*format)) loading.alpha = pf::FileAlpha::data;

  pf::Image image = read(loading);
  if (!format || format == image.format()) return new pxf_image(std::move(image));
  if ((has_color(image.format()) && !has_color(*format)) ||
      (has_alpha(image.format()) && !has_alpha(*format))) {
    fail(pf::ErrorCode::format_mismatch,
         "{}: it is {}, which {} can't hold; load it as it is, and run gray or drop_alpha",
         name.empty() ? "the picture" : name, to_string(image.format()), to_string(*format));
  }
  pf::Image stored(image.width(), image.height(), *format);
  pf::Pipeline().run(image, stored, {.device = pf::cpu(), .threads = given.threads});
  return new pxf_image(std::move(stored));
}

// The arguments of pxf_save or pxf_encode, as C++ types.
struct Saving {
  pf::View view;
  pf::Metadata metadata;
  pf::SaveOptions options;
};

Saving to_saving(const pxf_view* image, const pxf_save_options* options, const std::string& name) {
  const pf::View view = c::to_view(image, "image");
  const pxf_save_options given = c::read_options(
      options, offsetof(pxf_save_options, metadata_from) + sizeof(void*), "PXF_SAVE_OPTIONS_INIT");
  constexpr std::array subsamplings{pf::Subsampling::automatic, pf::Subsampling::yuv422,
                                    pf::Subsampling::yuv444};
  if (given.subsampling < 0 || given.subsampling >= std::ssize(subsamplings)) {
    fail(invalid, "options: subsampling is {}; it must be PXF_SUBSAMPLING_420, _422 or _444",
         given.subsampling);
  }
  if (given.effort != 0 && (given.effort < PXF_EFFORT(0) || given.effort > PXF_EFFORT(9)))
    fail(invalid, "options: effort is {}; it must be PXF_EFFORT(0) to PXF_EFFORT(9)", given.effort);

  pf::SaveOptions saving{.subsampling = subsamplings[given.subsampling], .threads = given.threads};
  saving.on_warning = log_warnings(name);
  if (given.format != PXF_FILE_AUTO) saving.format = to_file_format(given.format);
  if (given.quality != 0) saving.quality = given.quality;
  if (given.effort != 0) saving.effort = given.effort - PXF_EFFORT(0);
  saving.keep_metadata = given.keep_metadata != 0;

  const std::shared_ptr<const pf::Metadata> own = c::metadata_of(view);
  if (given.strip != 0) {
    saving.metadata = pf::Metadata{};
  } else if (given.metadata_from != nullptr) {
    const std::shared_ptr<const pf::Metadata> other = c::metadata_of(given.metadata_from->image);
    // If the pixels were computed from `metadata_from`, they already have its metadata, updated to
    // match them, so that is used instead.
    const bool is_derived =
        own && own->origin && other && other->origin && own->origin->file == other->origin->file;
    if (!is_derived) saving.metadata = other ? *other : pf::Metadata{};
  }
  return {view, own ? *own : pf::Metadata{}, saving};
}

}  // namespace

pxf_status PXF_CALL pxf_load(const char* path, pxf_image** out, const pxf_load_options* options) {
  return c::barrier([&] {
    pxf_image*& result = c::cleared(out, "out");
    const std::filesystem::path file = to_path(path);
    result =
        read_image(options, path, [&](const pf::LoadOptions& how) { return pf::load(file, how); });
  });
}

pxf_status PXF_CALL pxf_decode(const void* bytes, size_t size, pxf_image** out,
                               const pxf_load_options* options) {
  return c::barrier([&] {
    pxf_image*& result = c::cleared(out, "out");
    const auto* const first =
        static_cast<const std::byte*>(c::required(bytes, "bytes", "a file's content"));
    result = read_image(options, "", [&](const pf::LoadOptions& how) {
      return pf::decode({first, size}, how);
    });
  });
}

pxf_status PXF_CALL pxf_save(const pxf_view* image, const char* path,
                             const pxf_save_options* options) {
  return c::barrier([&] {
    const std::filesystem::path file = to_path(path);
    const Saving saving = to_saving(image, options, path);
    pf::detail::io::save_with(saving.view, pf::Layout::interleaved, saving.metadata, file,
                              saving.options);
  });
}

pxf_status PXF_CALL pxf_encode(const pxf_view* image, pxf_file_format format, void** bytes,
                               size_t* size, const pxf_save_options* options) {
  return c::barrier([&] {
    void*& result = c::cleared(bytes, "bytes");
    size_t& result_size = c::cleared(size, "size");
    const Saving saving = to_saving(image, options, "");
    const std::vector<std::byte> file =
        pf::detail::io::encode_with(saving.view, pf::Layout::interleaved, saving.metadata,
                                    to_file_format(format), saving.options);
    result = ::operator new(file.size());
    result_size = file.size();
    std::ranges::copy(file, static_cast<std::byte*>(result));
  });
}

void PXF_CALL pxf_bytes_free(void* bytes) {
  ::operator delete(bytes);
}
