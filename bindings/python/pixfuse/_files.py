"""Pictures to and from files. What was left unread, or can't be held, is a UserWarning."""

from os import PathLike
from typing import Any

from . import _core
from ._errors import ArgumentError
from ._image import Image


def _checked_path(path: Any, other_way: str) -> str | PathLike[str]:
    if isinstance(path, str | PathLike):
        return path
    raise ArgumentError(f"the path is a {type(path).__name__}; for bytes, use pixfuse.{other_way}")


def saving(
    format: str | None, quality: int | None, effort: int | None, strip: bool
) -> _core.Saving:
    try:
        return _core.Saving(format, quality, effort, bool(strip))
    except TypeError:
        raise ArgumentError(
            "format must be a name, such as 'png', and quality and effort whole numbers"
        ) from None


def load(path: str | PathLike[str]) -> Image:
    """Reads a picture, upright, whose format is found from its content."""
    return Image._of(_core.load(_checked_path(path, "decode")))


def decode(file: bytes | bytearray | memoryview) -> Image:
    """The same, from a file's bytes."""
    if not isinstance(file, bytes | bytearray | memoryview):
        raise ArgumentError(f"the file is a {type(file).__name__}; it must be bytes")
    return Image._of(_core.decode(bytes(file)))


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
    _core.save(
        _pixels_of(picture), _checked_path(path, "encode"), saving(format, quality, effort, strip)
    )


def encode(
    picture: Any,
    format: str,
    *,
    quality: int | None = None,
    effort: int | None = None,
    strip: bool = False,
) -> bytes:
    """The bytes that `save` would write, in a format such as "png"."""
    return _core.encode(_pixels_of(picture), saving(format, quality, effort, strip))
