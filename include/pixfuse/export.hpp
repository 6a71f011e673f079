#pragma once

/// Marks the names that the shared library exports.
#if !defined(_WIN32)
#define PIXFUSE_API __attribute__((visibility("default")))
#elif defined(PIXFUSE_BUILDING)
#define PIXFUSE_API __declspec(dllexport)
#else
#define PIXFUSE_API __declspec(dllimport)
#endif
