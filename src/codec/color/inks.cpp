#include "codec/color/inks.hpp"

#include <limits>
#include <utility>

#include "codec/color/lcms.hpp"
#include "codec/color/profile.hpp"
#include "codec/samples.hpp"

namespace pixfuse::detail::io {
namespace {

// Null if the profile can't be used.
std::shared_ptr<void> transform_to_srgb(cmsHPROFILE source, cmsUInt32Number layout, Sample result) {
  const cmsUInt32Number rgb = result == Sample::u8    ? TYPE_RGB_8
                              : result == Sample::u16 ? TYPE_RGB_16
                                                      : TYPE_RGB_FLT;
  return make_transform(source, layout, srgb_profile().get(), rgb);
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

InkConverter::InkConverter(Blob& profile, Sample sample, bool uses_profile) : sample_(sample) {
  const Blob taken = std::exchange(profile, {});
  const bool is_for_inks = uses_profile && color_space_of(bytes_of(taken)) == "CMYK";
  if (is_for_inks) {
    transform_ = transform_to_srgb(open_profile(bytes_of(taken)).get(),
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
      transform_(
          transform_to_srgb(own_profile([] { return LCMS(cmsCreateLab4Profile)(nullptr); }).get(),
                            TYPE_Lab_FLT, sample)) {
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
