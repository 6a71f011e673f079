"""Pillow's images, which go through NumPy since Pillow doesn't lend its memory."""

from typing import Any

from . import _core
from ._errors import ArgumentError, ArrayTypeError
from ._kinds import NUMPY, Kind

_AS_THEY_ARE = ("L", "LA", "RGB", "RGBA", "F", "I;16", "I;16L", "I;16B", "I;16N")


class PillowKind(Kind):
    def lend(self, array: Any, stream: int | None) -> object:
        import numpy

        if array.mode == "I":
            # As Pillow may hold a 16-bit PNG, and as a signed result is given back.
            wide = numpy.asarray(array)
            narrow = wide.astype(numpy.int16 if wide.min() < 0 else numpy.uint16)
            if (narrow != wide).any():
                raise ArrayTypeError("the image's mode is I, and its values pass 16 bits; use F")
            return narrow
        has_alpha = array.mode in ("PA", "La", "RGBa") or "transparency" in array.info
        if array.mode not in _AS_THEY_ARE or (has_alpha and array.mode in ("L", "RGB")):
            colors = "L" if array.mode in ("1", "L", "La") else "RGB"
            array = array.convert(colors + ("A" if has_alpha else ""))
        pixels = numpy.asarray(array)
        return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)

    def lend_to_write(self, array: Any, stream: int | None) -> object:
        raise ArgumentError("out: a Pillow image can't be written; leave out= out")

    def fill_new(self, like: Any, call: _core.Call) -> Any:
        from PIL import Image

        result = NUMPY.fill_new(None, call)
        # Pillow has no mode for numbers, tensors or deep colour.
        if result.dtype.name != "uint8" and (
            result.ndim != 2 or result.dtype.name not in ("uint16", "int16", "float32")
        ):
            return result
        image = Image.fromarray(result.astype("int32") if result.dtype.name == "int16" else result)
        if image.mode == like.mode:
            image.info.update(like.info)
        return image
