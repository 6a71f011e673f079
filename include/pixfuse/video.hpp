#pragma once

// Views of 4:2:0 video frames. Steps see them as RGB, of 8 bits or for P010 of 16, and a result
// can be stored in one. `coding` is one of the `Channels` whose names start with yuv420.

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include <pixfuse/export.hpp>
#include <pixfuse/view.hpp>

namespace pixfuse {

/// One buffer: the rows of Y, then half as many of Cb and Cr in turn. The stride is that of both,
/// or 0 for packed rows.
PIXFUSE_API View nv12_view(Address data, std::size_t size_bytes, std::int32_t width,
                           std::int32_t height, std::ptrdiff_t stride_bytes, Channels coding,
                           Memory memory = Memory::host);

/// The same, with 10 bits at the top of each 16.
PIXFUSE_API View p010_view(Address data, std::size_t size_bytes, std::int32_t width,
                           std::int32_t height, std::ptrdiff_t stride_bytes, Channels coding,
                           Memory memory = Memory::host);

/// One buffer: Y, then Cb, then Cr. The last two have half the stride.
PIXFUSE_API View i420_view(Address data, std::size_t size_bytes, std::int32_t width,
                           std::int32_t height, std::ptrdiff_t stride_bytes, Channels coding,
                           Memory memory = Memory::host);

/// Planes that lie anywhere, as decoders give them: Y and CbCr, or Y, Cb and Cr.
PIXFUSE_API View yuv420_view(std::initializer_list<Plane> planes, std::int32_t width,
                             std::int32_t height, Format format, Memory memory = Memory::host);

}  // namespace pixfuse
