"""Batch, which a Loader yields, and its making from the native one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import _core
from ._errors import ArgumentError
from ._frameworks import Receiver
from ._records import Record, listed


class Batch(tuple[Any, Any]):
    """A pair of pictures and labels, with the rest of the batch as attributes.

    An attribute is None if the items have nothing for it. A list has an entry for each picture.
    """

    indices: list[int]
    """Each picture's index in the data set."""
    items: list[Mapping[str, Any] | None] | None = None
    """The data set's own items, if they are mappings."""
    masks: Any = None
    valid: Any = None
    """With `with_valid`, where each picture shows its input, and not padding."""
    boxes: list[Any] | None = None
    """The boxes that each picture shows, clipped to it."""
    kept: list[Any] | None = None
    """Which of an item's boxes are among `boxes`. Index their labels with it."""
    keypoints: list[Any] | None = None
    visible: list[Any] | None = None
    """Which of an item's keypoints its picture shows."""
    matrices: Any = None
    """With `with_matrix`, the 3 by 3 matrix from each input to its result, in a NumPy array."""

    @property
    def pictures(self) -> Any:
        return self[0]

    @property
    def labels(self) -> Any:
        return self[1]


def _collated(labels: list[Any], receiver: Receiver) -> Any:
    """Stacks labels that are numbers, or arrays of one shape. Any others stay a list."""
    import numpy

    if all(label is None for label in labels):
        return None
    try:
        array = numpy.asarray([listed(label) for label in labels])
    except ValueError:
        return labels
    if array.dtype.kind not in "biuf":
        return labels
    return receiver.array(array, "float32" if array.dtype.kind == "f" else None)


def _as_shares(labels: list[Any], classes: int | None) -> Any:
    """Returns each label as a row of shares: one-hot for a class's number, or else as it is."""
    import numpy

    array = numpy.asarray([listed(label) for label in labels])
    if array.ndim == 2 or array.dtype.kind == "f":
        return array.reshape(len(array), -1).astype(numpy.float32)
    if classes is None or array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= classes:
        raise ArgumentError(
            f"mixup and cutmix need labels from 0 to num_classes - 1, and num_classes is {classes}"
        )
    shares = numpy.zeros((len(array), classes), numpy.float32)
    shares[numpy.arange(len(array)), array] = 1
    return shares


def _mixed_labels(native: _core.Batch, own: list[Any], classes: int | None) -> Any:
    import numpy

    records = native.records()
    others = [records[i].label for i in native.other_places()] if records else native.other_labels()
    share = numpy.asarray(native.other_shares(), numpy.float32)[:, None]
    return _as_shares(own, classes) * (1 - share) + _as_shares(others, classes) * share


def _add_targets(batch: Batch, native: _core.Batch, own: list[Record], receiver: Receiver) -> None:
    import numpy

    def arrays(are_boxes: bool) -> list[Any]:
        rows = [
            numpy.reshape(flat, (-1, 4 if are_boxes else 2))
            for flat in native.coordinates(are_boxes)
        ]
        return [receiver.array(row, "float32") for row in rows]

    batch.items = [record.item for record in own]
    if any(item and "boxes" in item for item in batch.items):
        batch.boxes = arrays(True)
        batch.kept = [receiver.array(flags, "bool") for flags in native.kept()]
    if any(item and "keypoints" in item for item in batch.items):
        batch.keypoints = arrays(False)
        batch.visible = [receiver.array(flags, "bool") for flags in native.visible()]


def batch_of(
    native: _core.Batch, receiver: Receiver, options: _core.LoaderOptions, classes: int | None
) -> Batch:
    import numpy

    records = native.records()
    own = [records[place] for place in native.places()] if records else []
    given = [record.label for record in own] if records else native.labels()
    if options.mixup or options.cutmix:
        labels = receiver.array(_mixed_labels(native, given, classes))
    else:
        labels = _collated(given, receiver) if records else receiver.array(given, "int64")
    batch = Batch((receiver.tensor(native.pictures()), labels))
    batch.indices = native.indices()
    if masks := native.masks():
        batch.masks = receiver.tensor(masks, "int64")
    if valid := native.valid():
        batch.valid = receiver.tensor(valid, "bool")
    if options.with_matrix:
        batch.matrices = numpy.reshape(native.matrices(), (-1, 3, 3))
    if any(record.item for record in own):
        _add_targets(batch, native, own, receiver)
    return batch


def loader_options(device: str, **settings: object) -> _core.LoaderOptions:
    """Makes the native options. A setting that is None keeps its default."""
    options = _core.LoaderOptions(device)
    for name, value in settings.items():
        try:
            if value is not None:
                setattr(options, name, value)
        except TypeError:
            wanted = "a number" if isinstance(getattr(options, name), float) else "a whole number"
            raise ArgumentError(
                f"{name} is {value!r:.30}; it must be {wanted}, at least 0"
            ) from None
    return options
