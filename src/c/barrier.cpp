#include "c/barrier.hpp"

#include <array>
#include <stdexcept>

namespace pixfuse::detail::c {
namespace {

// A fixed array rather than a std::string, so that storing a message can't fail.
thread_local std::array<char, 4096> last_error;

pxf_status record(ErrorCode code, std::string_view message) {
  std::size_t size = message.size();
  if (size >= last_error.size()) {
    size = last_error.size() - 1;
    // Don't cut a UTF-8 character in two.
    while (size > 0 && (message[size] & 0xc0) == 0x80) --size;
  }
  last_error[message.copy(last_error.data(), size)] = 0;
  return static_cast<pxf_status>(code);
}

}  // namespace

pxf_status record_failure() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return record(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return record(ErrorCode::out_of_memory, "the host is out of memory");
  } catch (const std::length_error&) {
    return record(ErrorCode::out_of_memory, "the host is out of memory");
  } catch (const std::exception& error) {
    return record(ErrorCode::internal, error.what());
  } catch (...) {
    return record(ErrorCode::internal, "an exception of an unknown type was thrown");
  }
}

}  // namespace pixfuse::detail::c

const char* PXF_CALL pxf_last_error() {
  return pixfuse::detail::c::last_error.data();
}
