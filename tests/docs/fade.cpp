// The operator of docs/adding-an-operator.md, with its C++ function.

#include "adding-an-operator/the-file.inc"

namespace pixfuse {
#include "adding-an-operator/a-c-function.inc"
// The definition follows the declaration.
#include "adding-an-operator/a-c-function-2.inc"
}  // namespace pixfuse
