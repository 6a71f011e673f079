#pragma once

#include <pixfuse/view.hpp>

#include "ir/plan.hpp"

namespace pixfuse::detail::reference {

/// The plain statement of what a plan computes, which the other back ends must equal byte for
/// byte. It shares no arithmetic with them but the series that define functions such as `power`.
/// The views are checked host memory, and may overlap.
void run(const Plan& plan, const Views& views);

}  // namespace pixfuse::detail::reference
