#pragma once

// Each makes a band of a filter's result.

#include "backend/cpu/strip.hpp"

namespace pixfuse::detail::cpu {

void box_on_integers(const Band& band);
void box_on_floats(const Band& band);
void filter_band(const Band& band, const Resampling& resampling);
void filter_band(const Band& band, const Convolution& convolution);
void filter_band(const Band& band, const Extreme& extreme);
void median_by_networks(const Band& band);
void median_by_tiles(const Band& band);
void filter_band(const Band& band, const Bilateral& bilateral);
void filter_band(const Band& band, const Ridges& ridges);
void filter_band(const Band& band, const Padding& padding);
void filter_band(const Band& band, const Picking& picking);

// These read the whole source as it lies, and run no load program.
/// The source is a sample array.
void filter_band(const Band& band, const Warp& warp);
/// The source is interleaved.
void filter_band(const Band& band, const Transposition& transposition);
/// After `join_edges`.
void filter_band(const Band& band, const Hysteresis& hysteresis);

/// Makes strong each weak edge that is joined to a strong one.
void join_edges(const View& marks, int threads);

/// Any filter's.
void filter_band(const Band& band);
/// For `explain`.
std::string_view method_of(const Stage& stage);

}  // namespace pixfuse::detail::cpu
