#pragma once

#include <string>

namespace pixfuse::detail {

/// The values match those of `pxf_log_level` in the C interface.
enum class LogLevel { warning = 1, info = 2 };

using LogHandler = void (*)(int level, const char* message, void* context);

/// Sets the handler for the whole process. Null turns the log off, which is the default.
void set_log_handler(LogHandler handler, void* context);

/// Passes a line to the handler, on this thread.
void log(LogLevel level, const std::string& message);

}  // namespace pixfuse::detail
