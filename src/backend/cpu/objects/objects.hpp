#pragma once

// The CPU's work on whole pictures: global filters and listings.

#include <functional>

#include "backend/cpu/strip.hpp"

namespace pixfuse::detail::cpu {

/// Makes a strip of a global filter's result. Several threads may call it at once.
using StripMaker = std::function<void(const StripTask&)>;

// Each of these does the part of a global filter that needs the whole source.
StripMaker solve(const BoundStage& bound, const Hysteresis& hysteresis, int threads);
StripMaker solve(const BoundStage& bound, const Labelling& labelling, int threads);
StripMaker solve(const BoundStage& bound, const LabelSelection& selection, int threads);
StripMaker solve(const BoundStage& bound, const DistanceTransform& transform, int threads);

/// Fills a listing's table.
void list(const BoundStage& bound, const Listing::Blobs& blobs, int threads);

}  // namespace pixfuse::detail::cpu
