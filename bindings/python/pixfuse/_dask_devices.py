"""Which device a Dask worker uses."""

import sys
from functools import cache

from . import _core


@cache
def _own_gpu() -> str | None:
    gpus = _core.gpus()
    # Dask-CUDA puts each worker's own GPU first.
    if len(gpus) < 2 or "dask_cuda" in sys.modules or "distributed" not in sys.modules:
        return gpus[0] if gpus else None
    import distributed

    try:
        address = distributed.get_worker().address
    except ValueError:
        return gpus[0]
    workers = distributed.get_client().scheduler_info(n_workers=-1)["workers"]
    host = distributed.comm.addressing.get_address_host
    neighbours = sorted({address, *(other for other in workers if host(other) == host(address))})
    return gpus[neighbours.index(address) % len(gpus)]


def device_here(asked: str) -> str:
    """Picks this worker's device. For "auto" and "cuda", a machine's workers take GPUs in turn."""
    if asked not in ("auto", "cuda"):
        return asked
    return _own_gpu() or ("cpu" if asked == "auto" else "cuda")
