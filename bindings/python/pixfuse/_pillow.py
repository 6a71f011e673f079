"""Pillow's images, which go through NumPy since Pillow doesn't lend its memory."""

from typing import Any

from . import _core
from ._errors import ArgumentError, ArrayTypeError
from ._kinds import NUMPY, Kind

_AS_THEY_ARE = ("L", "LA", "RGB", "RGBA", "F", "I;16", "I;16L", "I;16B", "I;16N")


class PillowKind(Kind):
    is_self_described = True

    def lend(self, array: Any, stream: int | None) -> object:
        import numpy

        if array.mode == "I":
            # As Pillow may hold a 16-bit PNG.
            wide = numpy.asarray(array)
            narrow = wide.astype(numpy.uint16)
            if (narrow != wide).any():
                raise ArrayTypeError("the image's mode is I, and it isn't 0 to 65535; use F")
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

        call.store_red_first()
        result = NUMPY.fill_new(None, call)
        # Pillow has no mode for numbers, tensors, signed samples or deep colour.
        if result.dtype.name != "uint8" and (
            result.ndim != 2 or result.dtype.name not in ("uint16", "float32")
        ):
            return result
        image = Image.fromarray(result)
        # A colour key has become alpha, and a profile fits one colour space.
        image.info.update(like.info)
        image.info.pop("transparency", None)
        spaces = [Image.getmodebase(mode.replace("P", "RGB")) for mode in (image.mode, like.mode)]
        if spaces[0] != spaces[1] or like.mode in ("CMYK", "LAB"):
            image.info.pop("icc_profile", None)
        return image
