"""Turns the doubles of a table into a structured array."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._errors import ArgumentError

if TYPE_CHECKING:
    from numpy import ndarray

_Columns = list[tuple[str, bool]]  # Each column's name, and whether its numbers are whole.


def structured(columns: _Columns, doubles: bytearray) -> ndarray[Any, Any]:
    """Returns an array over `doubles`, in which it converts the whole columns to int64."""
    import numpy

    types = [(name, numpy.int64 if is_whole else numpy.float64) for name, is_whole in columns]
    table = numpy.frombuffer(doubles, types)
    given = numpy.frombuffer(doubles, numpy.float64).reshape(-1, len(columns))
    for i, (name, is_whole) in enumerate(columns):
        if is_whole:
            table[name] = given[:, i].astype(numpy.int64)
    return table


def rows_in(columns: _Columns, buffer: Any) -> ndarray[Any, Any]:
    import numpy

    if not columns:
        raise ArgumentError("the pipeline yields no table; end it with a step such as blobs")
    # `tolist` is how the arrays of every library come to the host.
    count = buffer[:1].tolist()[0] if getattr(buffer, "ndim", 0) == 1 and len(buffer) else None
    if not isinstance(count, float) or count < 0 or not count.is_integer():
        raise ArgumentError("the buffer must be one row of float64 that a call has filled")
    end = 1 + int(count) * len(columns)
    if end > len(buffer):
        raise ArgumentError(
            f"the table has {int(count)} rows, which need a buffer of {end} numbers; "
            f"this one has {len(buffer)}"
        )
    return structured(columns, bytearray(numpy.array(buffer[1:end].tolist(), numpy.float64).data))
