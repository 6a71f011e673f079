#pragma once

// What reading and writing a JPEG share.

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>  // jpeglib.h needs FILE.
#include <exception>
#include <memory>
#include <string_view>

#include <jpeglib.h>
// After jpeglib.h.
#include <jerror.h>

#include "base/fail.hpp"
#include "codec/jpeg/huffman_tables.hpp"
#include "codec/writer.hpp"

namespace pixfuse::detail::io::jpeg {

inline constexpr std::size_t most_segment_bytes = 65533;

inline constexpr int exif_marker = JPEG_APP0 + 1;
inline constexpr int profile_marker = JPEG_APP0 + 2;
inline constexpr int photoshop_marker = JPEG_APP0 + 13;
inline constexpr std::string_view xmp_prefix{"http://ns.adobe.com/xap/1.0/\0", 29};

inline constexpr std::string_view photoshop_prefix{"Photoshop 3.0\0", 14};

/// Owns libjpeg's state, and turns its failures into exceptions.
template <class State>
class Library {
 public:
  /// `owner` is the object whose members `in_callback` calls.
  explicit Library(void* owner) : owner_(owner) {
    state.err = jpeg_std_error(&errors_);
    state.client_data = this;
    errors_.error_exit = [](j_common_ptr common) { of(common).escape(); };
    errors_.emit_message = on_message;
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }

  /// Calls `work`, which uses libjpeg, and throws if libjpeg fails. `work` may be left by longjmp,
  /// so it must hold nothing that has a destructor.
  template <class Work>
  void call(const Work& work) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): how libjpeg reports errors.
    if (setjmp(escape_) != 0) report();
    work();
  }

  /// Calls a member of the owner from one of libjpeg's callbacks. An exception is carried past
  /// libjpeg's C code by longjmp, and `call` throws it again.
  template <class Owner, class Function>
  static void in_callback(State* calling, Function Owner::*work) {
    Library& self = of(calling);
    try {
      return (static_cast<Owner*>(self.owner_)->*work)();
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    self.escape();
  }

  State state{};
  /// Whether libjpeg may go on where it has to make up pixels, and whether it has had to.
  bool is_lenient = false;
  bool has_made_up_pixels = false;

 private:
  template <class Any>
  static Library& of(Any* any) {
    return *static_cast<Library*>(any->client_data);
  }

  // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
  [[noreturn]] void escape() { std::longjmp(escape_, 1); }

  // After the four warnings below, libjpeg makes up pixels. The others, such as stray bytes between
  // markers, are common in intact files.
  static void on_message(j_common_ptr common, int level) {
    const int code = common->err->msg_code;
    if (level >= 0) return;
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_ARITH_BAD_CODE ||
        code == JWRN_MUST_RESYNC) {
      if (!of(common).is_lenient) of(common).escape();
      of(common).has_made_up_pixels = true;
    }
    if (code == JWRN_EXTRANEOUS_DATA) ++common->err->num_warnings;
  }

  [[noreturn]] void report() {
    if (failure_) std::rethrow_exception(failure_);
    const int code = errors_.msg_code;
    if (code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (code == JERR_NO_BACKING_STORE) {
      fail(
          ErrorCode::limit_exceeded,
          "the JPEG needs more memory than the variable JPEGMEM allows libjpeg; raise or unset it");
    }
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&state), message.data());
    if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED || code == JERR_IMAGE_TOO_BIG ||
        code == JERR_FRACT_SAMPLE_NOTIMPL) {
      fail(ErrorCode::unsupported_format, "this kind of JPEG can't be read: {}", message.data());
    }
    fail(ErrorCode::corrupt_file, "the JPEG file is damaged: {}", message.data());
  }

  void* owner_;
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
  std::exception_ptr failure_;
};

inline HuffmanTable table_of(const JHUFF_TBL& given) {
  HuffmanTable table{};
  std::copy_n(given.bits + 1, std::size(table.counts), table.counts);
  std::ranges::copy(given.huffval, table.symbols);
  return table;
}

std::unique_ptr<Writer> open_writer(const Destination& destination);
MemoryNeed writer_need(std::uint64_t pixels, Format format, const SaveOptions& options);

}  // namespace pixfuse::detail::io::jpeg
