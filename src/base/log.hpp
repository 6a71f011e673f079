#pragma once

#include <string>

namespace pixfuse::detail {

/// Has the values of `pxf_log_level`.
enum class LogLevel { warning = 1, info = 2 };

using LogHandler = void (*)(int level, const char* message, void* context);

/// For the whole process. A null handler turns the log off, as it is at first.
void set_log_handler(LogHandler handler, void* context);

/// Passes a line to the handler, on this thread.
void log(LogLevel level, const std::string& message);

}  // namespace pixfuse::detail
