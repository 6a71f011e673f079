#pragma once

/// Marks the names that the shared library exports.
#if defined(__GNUC__)
#define PIXFUSE_API __attribute__((visibility("default")))
#else
#define PIXFUSE_API
#endif
