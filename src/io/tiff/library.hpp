#pragma once

#include <cstdarg>
#include <exception>
#include <memory>
#include <string>

#include <tiffio.h>

#include "core/input.hpp"
#include "core/output.hpp"
#include "io/lazy_library.hpp"

#define LIBTIFF(function) PIXFUSE_LAZY(tiff, function)

namespace pixfuse::detail::io::tiff {

/// libtiff, working on an input or an output, and keeping its complaints instead of printing them.
class Library {
 public:
  /// Each needs a `check` afterwards.
  explicit Library(Input& input);
  Library(Output& output, bool is_big);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  [[nodiscard]] TIFF* get() const { return tiff_.get(); }

  /// A field's value, or its default, or else `otherwise`.
  template <class T>
  [[nodiscard]] T field(std::uint32_t tag, T otherwise = {}) const {
    LIBTIFF(TIFFGetFieldDefaulted)(get(), tag, &otherwise);
    return otherwise;
  }

  /// Throws unless a call has worked.
  void check(bool has_worked) const;
  /// The same for a call that decodes, which may make up pixels and only complain.
  void check_decoding(bool has_worked) const { check(has_worked && complaint_.empty()); }
  /// Forgets the complaints so far, such as those about fields that aren't needed.
  void forgive() { complaint_.clear(); }

  /// Whether libtiff has asked for bytes past the input's end.
  [[nodiscard]] bool has_passed_end() const { return has_passed_end_; }

 private:
  void open(const char* mode);
  [[nodiscard]] std::uint64_t size() const;
  void note(const char* format, std::va_list arguments, bool is_error);
  template <class Result, class Work>
  static Result in_callback(thandle_t handle, const Work& work) noexcept;

  Input* input_ = nullptr;
  Output* output_ = nullptr;
  std::uint64_t position_ = 0;
  bool has_passed_end_ = false;
  std::string complaint_;
  std::exception_ptr failure_;
  int (*set_mode_)(TIFF*, int) = LIBTIFF(TIFFSetMode);
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, LIBTIFF(TIFFClose)};
};

}  // namespace pixfuse::detail::io::tiff
