#pragma once

#include <optional>
#include <span>

#include <fmt/format.h>

#include "arrays.hpp"

namespace python {

/// Tells a file's bytes from a path. NumPy's strings are paths, though they are buffers too.
inline bool is_files_bytes(nb::handle file) {
  return PyObject_CheckBuffer(file.ptr()) != 0 && !nb::isinstance<nb::str>(file);
}

/// A file's bytes, borrowed from any object with the buffer protocol. They are copied only if they
/// aren't contiguous.
class FileBytes {
 public:
  /// `number` is set if the file is in a list.
  FileBytes(nb::handle file, std::optional<std::size_t> number) {
    if (!is_files_bytes(file)) {
      refuse(fmt::format("{} is a {}; it must be bytes, or another object with the buffer protocol",
                         number ? fmt::format("file {}", *number) : "the file",
                         nb::str(file.type().attr("__name__")).c_str()));
    }
    if (PyObject_GetBuffer(file.ptr(), &buffer_, PyBUF_SIMPLE) == 0) return;
    PyErr_Clear();
    const nb::object copy = nb::steal(PyBytes_FromObject(file.ptr()));
    if (!copy.is_valid() || PyObject_GetBuffer(copy.ptr(), &buffer_, PyBUF_SIMPLE) != 0)
      throw nb::python_error();
  }
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;
  ~FileBytes() { PyBuffer_Release(&buffer_); }

  [[nodiscard]] std::span<const std::byte> bytes() const {
    return {static_cast<const std::byte*>(buffer_.buf), static_cast<std::size_t>(buffer_.len)};
  }

 private:
  Py_buffer buffer_{};
};

}  // namespace python
