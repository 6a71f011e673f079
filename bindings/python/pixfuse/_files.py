"""Reads and writes picture files. Anything left unread or unwritten gives a UserWarning."""

from os import PathLike
from typing import Any

from . import _core
from ._errors import ArgumentError
from ._image import Image
from ._kinds import kind_of
from ._pillow import PillowKind, upright


def _checked_path(path: Any, other_way: str) -> str | PathLike[str]:
    if isinstance(path, str | PathLike):
        return path
    raise ArgumentError(f"the path is a {type(path).__name__}; for bytes, use pixfuse.{other_way}")


def loading(srgb: bool, lenient: bool, page: int | None, channels: str | None) -> _core.Loading:
    try:
        return _core.Loading(bool(srgb), bool(lenient), page, channels)
    except TypeError:
        raise ArgumentError(
            "page must be a whole number, and channels a name, such as 'data'"
        ) from None


def saving(
    format: str | None, quality: int | None, effort: int | None, strip: bool, keep_metadata: bool
) -> _core.Saving:
    if strip and keep_metadata:
        raise ArgumentError("strip and keep_metadata exclude each other")
    try:
        return _core.Saving(format, quality, effort, bool(strip), bool(keep_metadata))
    except TypeError:
        raise ArgumentError(
            "format must be a name, such as 'png', and quality and effort whole numbers"
        ) from None


def load(
    path: str | PathLike[str],
    *,
    srgb: bool = False,
    lenient: bool = False,
    page: int | None = None,
    channels: str | None = None,
) -> Image:
    """Reads a picture, and turns it upright. The file's format is found from its content.

    srgb: Converts the colours to sRGB.
    lenient: Reads what there is of a cut or damaged file, with a warning.
    page: The page, frame or band to read, counted from 0.
    channels: "graya" or "rgba" if the last of two or four is alpha; "data" if it isn't.
    """
    how = loading(srgb, lenient, page, channels)
    return Image._of(_core.load(_checked_path(path, "decode"), how))


def decode(
    file: bytes | bytearray | memoryview,
    *,
    srgb: bool = False,
    lenient: bool = False,
    page: int | None = None,
    channels: str | None = None,
) -> Image:
    """Reads a picture from a file's bytes. The options are those of `load`."""
    if not isinstance(file, bytes | bytearray | memoryview):
        raise ArgumentError(f"the file is a {type(file).__name__}; it must be bytes")
    return Image._of(_core.decode(bytes(file), loading(srgb, lenient, page, channels)))


def _pixels_of(picture: Any, channels: str | None) -> _core.Pixels:
    if isinstance(kind_of(picture), PillowKind):
        picture = upright(picture)
    is_ready = isinstance(picture, Image) and channels is None
    return (picture if is_ready else Image(picture, channels=channels))._pixels


def save(
    picture: Any,
    path: str | PathLike[str],
    *,
    format: str | None = None,
    quality: int | None = None,
    effort: int | None = None,
    strip: bool = False,
    keep_metadata: bool = False,
    channels: str | None = None,
) -> None:
    """Writes an Image, a Pillow image, or an HW or HWC array to a file.

    A failure leaves an existing file unchanged. Saving an Image over the file that it was read from
    keeps everything that the file holds, or else raises an error.

    format: The file format, such as "png". By default the extension decides.
    strip: Leaves out the metadata, and converts the colours to sRGB.
    keep_metadata: A new file also gets the location, serial numbers, owner and maker notes.
    channels: The array's channels, such as "bgr", as in a pipeline call.
    """
    how = saving(format, quality, effort, strip, keep_metadata)
    _core.save(_pixels_of(picture, channels), _checked_path(path, "encode"), how)


def encode(
    picture: Any,
    format: str,
    *,
    quality: int | None = None,
    effort: int | None = None,
    strip: bool = False,
    keep_metadata: bool = False,
    channels: str | None = None,
) -> bytes:
    """Returns the bytes that `save` would write, in a format such as "png"."""
    how = saving(format, quality, effort, strip, keep_metadata)
    return _core.encode(_pixels_of(picture, channels), how)
