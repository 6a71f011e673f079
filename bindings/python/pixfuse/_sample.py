"""Sample, a picture's result together with the targets that have followed it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import _core
from ._errors import ArgumentError
from ._files import decode, load
from ._image import Image
from ._kinds import as_int32, dtype_of, kind_of
from ._records import checked_file, is_file, listed, rows_of

if TYPE_CHECKING:
    import os

    from numpy.typing import NDArray

_Picture = TypeVar("_Picture")
Run = Callable[..., Any]
"""Calls native steps as a Pipeline is called."""


def read_if_file(picture: Any, labels: bool = False) -> Any:
    """Returns an Image for a path or a file's bytes, and any other picture as it is."""
    if not is_file(picture):
        return picture
    file: str | os.PathLike[str] | bytes = checked_file(picture, "the picture")
    if isinstance(file, str) or hasattr(file, "__fspath__"):
        return load(file, labels=labels)
    return decode(file, labels=labels)


def _like(given: Any, values: Any, is_coordinates: bool) -> Any:
    """Returns a NumPy array as a tensor if `given` is one. Coordinates keep a float's precision."""
    if is_coordinates and dtype_of(given) not in ("float64", ""):
        values = values.astype("float32")
    if not hasattr(given, "new_tensor"):
        return values
    import torch

    return torch.from_numpy(values).to(given.device)


class Sample(Generic[_Picture]):
    """What `Pipeline.sample` returns. A target that wasn't given is None."""

    image: _Picture
    mask: Any = None
    boxes: Any = None
    """The boxes that the image shows, clipped to it."""
    kept: Any = None
    """For each box that was given, whether it is among `boxes`. Index their labels with it."""
    keypoints: Any = None
    """All the keypoints, even those that have left the image."""
    visible: Any = None
    """For each keypoint, whether the image shows it."""

    def __init__(self, image: _Picture, geometry: _core.Geometry, run: Run) -> None:
        self.image = image
        self._geometry = geometry
        self._run = run

    @functools.cached_property
    def matrix(self) -> NDArray[Any]:
        """The 3 by 3 matrix from the input to the image. Its inverse maps a detection back."""
        import numpy

        return numpy.reshape(self._geometry.matrix(), (3, 3))

    @functools.cached_property
    def valid(self) -> NDArray[Any]:
        """True where the image shows the input, and False in padding and in empty corners."""
        import numpy

        return numpy.asarray(self._run(self._geometry.valid_pixels()), bool)

    def __getstate__(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return {**own, "matrix": self.matrix, "valid": self.valid}

    def _follow_boxes(self, boxes: Any) -> None:
        import numpy

        shown = [self._geometry.box(box) for box in rows_of(boxes, 4, "boxes")]
        self.boxes = _like(boxes, numpy.reshape([box for box in shown if box], (-1, 4)), True)
        self.kept = _like(boxes, numpy.array([box is not None for box in shown], bool), False)

    def _follow_keypoints(self, keypoints: Any) -> None:
        import numpy

        given = numpy.asarray(listed(keypoints))
        shape = given.shape[:-1] if given.size else (0,)
        rows = rows_of(
            given.reshape(-1, given.shape[-1]) if given.ndim > 2 else given, 2, "keypoints"
        )
        moved = numpy.reshape([self._geometry.point(x, y) for x, y in rows], (*shape, 3))
        self.keypoints = _like(keypoints, moved[..., :2].copy(), True)
        self.visible = _like(keypoints, moved[..., 2] != 0, False)

    def _follow_mask(self, mask: Any, size: list[int], fill: float) -> None:
        mask = read_if_file(mask, labels=True)
        if hasattr(mask, "getbands"):
            import numpy

            # A Pillow image would be taken for its colours, and not its indices.
            mask = numpy.asarray(mask)
        kind = kind_of(mask)
        shape = list(mask.shape)
        is_stack = len(shape) == 3 and shape[1:] == size and not isinstance(mask, Image)
        if not is_stack and (shape[:2] != size or len(shape) > 3):
            raise ArgumentError(
                f"mask: its shape is {tuple(shape)}; it must be {tuple(size)}, as the picture's "
                "is, or a stack of such masks"
            )
        dtype = dtype_of(mask)
        stand_in = {"bool": "uint8", "int8": "int16"}.get(dtype)
        if stand_in:
            mask = kind.cast(mask, stand_in)
        elif dtype in ("int64", "uint32", "uint64"):
            stand_in, mask = "int32", as_int32(mask, "mask")
        channels = "data" if not is_stack and shape[2:] in ([2], [4]) else None
        steps = self._geometry.for_masks(fill)
        moved = self._run(steps, mask, layout="NHW" if is_stack else None, channels=channels)
        self.mask = kind.cast(moved, dtype) if stand_in else moved
