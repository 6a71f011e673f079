"""Turns the items of a Python data set into the records that the native loader takes."""

from __future__ import annotations

import mmap
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ._errors import ArgumentError, ArrayTypeError

_FILE_TYPES = (bytes, str, os.PathLike, bytearray, memoryview, mmap.mmap)


class Record(NamedTuple):
    """One item. The native module reads its fields by their places."""

    file: Any = None
    label: Any = None
    mask: Any = None
    boxes: Sequence[Sequence[float]] = ()
    keypoints: Sequence[Sequence[float]] = ()
    failure: bytes | None = None
    item: Mapping[str, Any] | None = None
    """The item itself, if it is a mapping."""


def is_file(value: object) -> bool:
    """Whether a value is a path or a file's bytes, and so no picture."""
    return isinstance(value, _FILE_TYPES) or getattr(value, "ndim", None) == 1


def checked_file(file: Any, role: str) -> Any:
    """Returns a path, or an object with the buffer protocol."""
    if isinstance(file, _FILE_TYPES):
        return file
    if isinstance(file, Mapping) and (file.get("bytes") or file.get("path")):
        # Hugging Face's data sets give such a mapping if they are told not to decode.
        return file.get("bytes") or file["path"]
    if is_file(file) and hasattr(file, "numpy"):
        return file.numpy()
    try:
        if (view := memoryview(file)).ndim == 1:
            return view
    except TypeError:
        pass
    raise ArrayTypeError(
        f"{role} is a {type(file).__name__}; it must be a path, or the bytes of a file that hasn't "
        "been decoded" + (", as an ImageFolder's .samples has" if hasattr(file, "getbands") else "")
    )


def rows_of(values: Any, length: int, role: str) -> list[list[float]]:
    """Returns boxes or keypoints as lists of floats."""
    try:
        rows = [[float(number) for number in row] for row in listed(values)]
        if all(len(row) == length for row in rows):
            return rows
    except (TypeError, ValueError):
        pass
    raise ArgumentError(
        f"{role} must be rows of {length} numbers, in an array of shape (N, {length})"
    )


def listed(values: Any) -> Any:
    return values.tolist() if hasattr(values, "tolist") else values


def record_of(item: Any, index: int) -> Record:
    """Takes a file, a pair of a file and a label, or a mapping with the key "image"."""
    if isinstance(item, _FILE_TYPES):
        return Record(item)
    if isinstance(item, tuple | list) and len(item) == 2:
        file, label = item
        return Record(
            file if isinstance(file, _FILE_TYPES) else checked_file(file, f"item {index}"), label
        )
    if not isinstance(item, Mapping) or "image" not in item:
        return Record(checked_file(item, f"item {index}"))
    mask, boxes, keypoints = map(item.get, ("mask", "boxes", "keypoints"))
    return Record(
        checked_file(item["image"], f"item {index}'s image"),
        item.get("label"),
        None if mask is None else checked_file(mask, f"item {index}'s mask"),
        () if boxes is None else rows_of(boxes, 4, f"item {index}'s boxes"),
        () if keypoints is None else rows_of(keypoints, 2, f"item {index}'s keypoints"),
        item=item,
    )


class Reader:
    """Reads records from any indexable data set, for the native loader's threads."""

    def __init__(self, items: Any, labels: Any, skips_bad: bool) -> None:
        if (
            not hasattr(items, "__getitem__")
            or not hasattr(items, "__len__")
            or is_file(items)
            and not hasattr(items, "dtype")
        ):
            raise ArrayTypeError(
                f"the data set is a {type(items).__name__}; it must be a list or other indexable "
                "object, or what image_folder or tar_shards gives"
            )
        if labels is not None and len(labels) != len(items):
            raise ArgumentError(f"labels has {len(labels)} items, for {len(items)} pictures")
        # Pandas looks a number up among its rows' own labels, unless it is given to iloc.
        self._items = getattr(items, "iloc", items)
        self._labels = getattr(labels, "iloc", labels)
        self._skips_bad = skips_bad

    def __call__(self, indices: list[int]) -> list[Record]:
        return [self._read(index) for index in indices]

    def _read(self, index: int) -> Record:
        try:
            item = self._items[index]
        except Exception as error:
            if not self._skips_bad:
                raise
            return Record(failure=f"{type(error).__name__}: {error}".encode(errors="replace"))
        record = record_of(item, index)
        return record if self._labels is None else record._replace(label=self._labels[index])
