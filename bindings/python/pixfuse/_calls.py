"""Gives a call its arrays, and says what is wrong with those that it can't take."""

from typing import Any

from . import _core
from ._errors import ArgumentError, ArrayTypeError
from ._kinds import Kind, check_dtype, kind_of


def add_input(
    call: _core.Call,
    kind: Kind,
    array: Any,
    layout: str | None,
    stream: int | None,
    name: str | None = None,
) -> None:
    """As the next input, or as `$name`."""
    layout = kind.layout(array) or layout
    try:
        call.add_input(name, kind.lend(array, stream), layout)
    except _core.Unviewable:
        role = "input" if name is None else f"${name}"
        check_dtype(array, role)
        # It is a broadcast, or unaligned, or in the other byte order.
        try:
            call.add_input(name, kind.lend(kind.plain_copy(array), stream), layout)
        except _core.Unviewable:
            raise ArrayTypeError(f"{role}: its library can't lend a {array.dtype} array") from None


def run_into(call: _core.Call, out: Any, stream: int | None) -> None:
    try:
        call.run(kind_of(out).lend_to_write(out, stream))
    except _core.Unviewable:
        check_dtype(out, "out")
        raise ArgumentError(
            "out: it must be writable and aligned, in the machine's byte order, and no broadcast"
        ) from None
