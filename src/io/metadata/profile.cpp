#include "io/metadata/profile.hpp"

#include <limits>
#include <utility>

#define CMS_NO_REGISTER_KEYWORD
#include <lcms2.h>

#include "io/lazy_library.hpp"
#include "io/samples.hpp"

#define LCMS(function) PIXFUSE_LAZY(lcms2, function)

namespace pixfuse::detail::io {
namespace {

std::string_view color_space_of(Bytes profile) {
  constexpr std::size_t header_bytes = 128;
  return profile.size() < header_bytes ? "" : text_of(profile.subspan(16, 4));
}

// Null if the profile that `open` gives can't be used.
template <class Open>
std::shared_ptr<void> transform_to_srgb(const Open& open, cmsUInt32Number layout, Sample result) {
  const auto own = [](const auto& make, auto release) {
    return with_enough_memory(
        [&] { return std::unique_ptr<void, decltype(release)>(make(), release); });
  };
  const auto source = own(open, LCMS(cmsCloseProfile));
  const auto screen = own([] { return LCMS(cmsCreate_sRGBProfile)(); }, LCMS(cmsCloseProfile));
  if (!source || !screen) return nullptr;
  const cmsUInt32Number rgb = result == Sample::u8    ? TYPE_RGB_8
                              : result == Sample::u16 ? TYPE_RGB_16
                                                      : TYPE_RGB_FLT;
  const auto create = [&] {
    return LCMS(cmsCreateTransform)(source.get(), layout, screen.get(), rgb, INTENT_PERCEPTUAL, 0);
  };
  return own(create, LCMS(cmsDeleteTransform));
}

template <class T>
std::vector<float> lab_as_floats(const T* lab, std::size_t pixels) {
  constexpr float full = std::numeric_limits<T>::max();
  std::vector<float> values(3 * pixels);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = i % 3 == 0 ? lab[i] * 100 / full
                           : static_cast<std::make_signed_t<T>>(lab[i]) * 256 / (full + 1);
  return values;
}

template <class T>
void multiply(const T* inks, T* rgb, std::size_t pixels) {
  constexpr unsigned full = std::numeric_limits<T>::max();
  for (std::size_t i = 0; i < pixels; ++i, inks += 4) {
    for (int c = 0; c < 3; ++c) *rgb++ = rescale(full - inks[c], full, full - inks[3]);
  }
}

}  // namespace

bool profile_fits(Bytes profile, Format format) {
  return color_space_of(profile) == (has_color(format) ? "RGB " : "GRAY");
}

InkConverter::InkConverter(Blob& profile, Sample sample) : sample_(sample) {
  const Blob taken = std::exchange(profile, {});
  const bool is_for_inks = color_space_of(bytes_of(taken)) == "CMYK";
  if (is_for_inks) {
    transform_ =
        transform_to_srgb([&] { return LCMS(cmsOpenProfileFromMem)(taken.data(), taken.size()); },
                          sample == Sample::u8 ? TYPE_CMYK_8 : TYPE_CMYK_16, sample);
  }
  has_ignored_profile_ = is_for_inks && !transform_;
}

void InkConverter::convert(const void* inks, void* rgb, std::size_t pixels) const {
  if (transform_) {
    LCMS(cmsDoTransform)(transform_.get(), inks, rgb, pixels);
  } else if (sample_ == Sample::u8) {
    multiply(static_cast<const std::uint8_t*>(inks), static_cast<std::uint8_t*>(rgb), pixels);
  } else {
    multiply(static_cast<const std::uint16_t*>(inks), static_cast<std::uint16_t*>(rgb), pixels);
  }
}

LabConverter::LabConverter(Sample sample)
    : sample_(sample),
      transform_(transform_to_srgb([] { return LCMS(cmsCreateLab4Profile)(nullptr); }, TYPE_Lab_FLT,
                                   sample)) {
  if (!transform_) throw std::bad_alloc();
}

void LabConverter::convert(const void* lab, void* rgb, std::size_t pixels) const {
  std::vector<float> values;
  if (sample_ == Sample::u8) values = lab_as_floats(static_cast<const std::uint8_t*>(lab), pixels);
  if (sample_ == Sample::u16)
    values = lab_as_floats(static_cast<const std::uint16_t*>(lab), pixels);
  LCMS(cmsDoTransform)(transform_.get(), values.empty() ? lab : values.data(), rgb, pixels);
}

}  // namespace pixfuse::detail::io
