#pragma once

// Each makes a strip of a filter's result.

#include "backend/cpu/strip.hpp"

namespace pixfuse::detail::cpu {

void box_on_integers(const StripTask& task);
void box_on_floats(const StripTask& task);
void filter_strip(const StripTask& task, const Resampling& resampling);
void filter_strip(const StripTask& task, const Convolution& convolution);
void filter_strip(const StripTask& task, const Morphology& morphology);
void median_by_networks(const StripTask& task);
void median_by_tiles(const StripTask& task);
void filter_strip(const StripTask& task, const Bilateral& bilateral);
void filter_strip(const StripTask& task, const NonMaxSuppression& suppression);
void filter_strip(const StripTask& task, const Padding& padding);
void filter_strip(const StripTask& task, const NearestResize& nearest);

// These read the whole source as it lies, and run no load program.
/// The source is a sample array.
void filter_strip(const StripTask& task, const Warp& warp);
/// The source is interleaved.
void filter_strip(const StripTask& task, const Transposition& transposition);
/// After `join_edges`.
void filter_strip(const StripTask& task, const Hysteresis& hysteresis);

/// Makes strong each weak edge that is joined to a strong one.
void join_edges(const View& marks, int threads);

/// Any filter's.
void filter_strip(const StripTask& task);
/// For `explain`.
std::string_view method_of(const BoundStage& bound);

}  // namespace pixfuse::detail::cpu
