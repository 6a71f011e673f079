#pragma once

#include "backend/cuda/kernels/machine.cuh"
#include "backend/cuda/runtime/device/block_team.cuh"

namespace pixfuse::kernels {

/// A stage's block, as the team that `math::RowMaker` takes. It uses the start of `shared_memory`.
using Block = BlockTeam<table_members, lookups_shared_bytes>;

}  // namespace pixfuse::kernels
