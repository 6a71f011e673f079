"""Runs a pipeline over the chunks of a Dask or Zarr array."""

from collections.abc import Mapping
from typing import Any

import dask.array
import numpy

from . import _core
from ._calls import as_numbers
from ._dask_devices import device_here
from ._errors import ArgumentError
from ._kinds import check_dtype
from ._pipeline import Pipeline, as_pipeline


def _run_block(block: Any, pipeline: Pipeline, device: str, options: dict[str, Any]) -> Any:
    on_host = isinstance(block, numpy.ndarray)
    return pipeline(block, device=device_here(device) if on_host else None, threads=1, **options)


def map_array(
    pipeline: Pipeline | str,
    array: Any,
    *,
    layout: str | None = None,
    channels: str | None = None,
    numbers: Mapping[str, float] | None = None,
    device: str = "auto",
) -> dask.array.Array:
    """Returns a lazy array with the bytes of `pipeline(array)`, for a Dask or a Zarr array.

    Chunks overlap by the pipeline's halo. A step that looks further than nearby pixels is an error
    that names it. The options are as in a pipeline call, except that the device "auto" takes a
    worker's GPU if it has one.
    """
    pipeline = as_pipeline(pipeline)
    _core.check_device(device := str(device))
    options: dict[str, Any] = {
        "layout": layout,
        "channels": channels,
        "numbers": as_numbers(numbers),
    }
    if not hasattr(array, "dtype"):
        array = numpy.asarray(array)
    if not isinstance(array, dask.array.Array):
        array = dask.array.from_array(array, chunks=getattr(array, "chunks", None) or "auto")
    check_dtype(array, "input")
    axes = layout or ("HW" if array.ndim == 2 else "HWC")
    sizes = dict(zip(axes, array.shape, strict=False))
    if len(sizes) != array.ndim or len(axes) != array.ndim or not 1 <= sizes.get("C", 1) <= 4:
        raise ArgumentError(
            f"input: its shape is {array.shape}, which isn't {axes} with 1 to 4 channels"
        )
    halo = pipeline._steps.halo(
        sizes.get("C", 1), array.dtype.name, axes, channels, options["numbers"]
    )

    # A trial run on a picture of 5 by 6 pixels shows which axis of the result is which.
    small = {"N": 1, "H": 5, "W": 6, "C": sizes.get("C")}
    example = pipeline(
        numpy.zeros([small.get(axis) or 1 for axis in axes], array.dtype), device="cpu", **options
    )
    made = "".join(
        "N" if i == 0 and "N" in axes else {5: "H", 6: "W"}.get(size, "C")
        for i, size in enumerate(example.shape)
    )

    # Where the halo passes the picture's edge, the pipeline's own border applies.
    depths = {"H": min(halo[0], sizes["H"]), "W": min(halo[1], sizes["W"])}
    array = array.rechunk(tuple(tuple(filter(None, sizes)) or (0,) for sizes in array.chunks))
    if "C" in axes:
        array = array.rechunk({axes.index("C"): -1})
    blocks = dask.array.overlap.overlap(
        array, {i: depths.get(axis, 0) for i, axis in enumerate(axes)}, "none"
    )
    results = dask.array.blockwise(
        _run_block,
        made.replace("C", "c"),
        blocks,
        axes,
        new_axes={"c": example.shape[made.index("C")]} if "C" in made else None,
        concatenate=True,
        meta=numpy.empty_like(blocks._meta, example.dtype, shape=(0,) * example.ndim),
        pipeline=pipeline,
        device=device,
        options=options,
    )
    trimmed: dask.array.Array = dask.array.overlap.trim_internal(
        results, {i: depths.get(axis, 0) for i, axis in enumerate(made)}, "none"
    )
    return trimmed
