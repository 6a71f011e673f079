"""Pictures to and from files. What was left unread, or can't be held, is a UserWarning."""

from os import PathLike
from typing import Any

from . import _core
from ._image import Image


def load(path: str | PathLike[str]) -> Image:
    """Reads a picture, upright, whose format is found from its content."""
    return Image._of(_core.load(path))


def decode(file: bytes | bytearray | memoryview) -> Image:
    """The same, from a file's bytes."""
    return Image._of(_core.decode(bytes(memoryview(file))))


def _pixels_of(picture: Any) -> _core.Pixels:
    return (picture if isinstance(picture, Image) else Image(picture))._pixels


def save(
    picture: Any,
    path: str | PathLike[str],
    *,
    format: str | None = None,
    quality: int | None = None,
    effort: int | None = None,
    strip: bool = False,
) -> None:
    """Writes an Image, or an array that is HW or HWC with red first. A failure leaves a file whole.

    The format is the extension's by default. `strip` leaves out an Image's metadata.
    """
    _core.save(_pixels_of(picture), path, _core.Saving(format, quality, effort, strip))


def encode(
    picture: Any,
    format: str,
    *,
    quality: int | None = None,
    effort: int | None = None,
    strip: bool = False,
) -> bytes:
    """The bytes that `save` would write, in a format such as "png"."""
    return _core.encode(_pixels_of(picture), _core.Saving(format, quality, effort, strip))
