#pragma once

#include <pixfuse/view.hpp>

#include "ir/binding.hpp"

namespace pixfuse::detail::reference {

/// The plain statement of what a plan computes, which the other back ends must equal byte for byte.
/// It shares no arithmetic with them but the series that define functions such as `power`. The
/// views must be in host memory and already checked, and may overlap. Every picture is computed
/// whole, whatever the binding's narrowing says.
void run(const Binding& binding);

}  // namespace pixfuse::detail::reference
