#pragma once

// Little CMS, and owners for its handles.

#include <memory>

#define CMS_NO_REGISTER_KEYWORD
#include <lcms2.h>

#include "base/bytes.hpp"
#include "codec/lazy_library.hpp"

#define LCMS(function) PIXFUSE_LAZY(lcms2, function)

namespace pixfuse::detail::io {

/// Owns what make() gives, which may be null.
template <class Make, class Release>
auto own_lcms(const Make& make, Release release) {
  using Handle = std::remove_pointer_t<decltype(make())>;
  return with_enough_memory([&] { return std::unique_ptr<Handle, Release>(make(), release); });
}

template <class Make>
auto own_profile(const Make& make) {
  return own_lcms(make, LCMS(cmsCloseProfile));
}

/// Null if the profile is damaged.
inline auto open_profile(Bytes profile) {
  return own_profile([&] { return LCMS(cmsOpenProfileFromMem)(profile.data(), profile.size()); });
}

inline auto srgb_profile() {
  return own_profile([] { return LCMS(cmsCreate_sRGBProfile)(); });
}

/// Null if either profile is null, or can't be used in that direction.
inline std::shared_ptr<void> make_transform(cmsHPROFILE from, cmsUInt32Number from_layout,
                                            cmsHPROFILE to, cmsUInt32Number to_layout,
                                            cmsUInt32Number flags = 0) {
  if (from == nullptr || to == nullptr) return nullptr;
  return own_lcms(
      [&] {
        return LCMS(cmsCreateTransform)(from, from_layout, to, to_layout, INTENT_PERCEPTUAL, flags);
      },
      LCMS(cmsDeleteTransform));
}

}  // namespace pixfuse::detail::io
