"""Chains of image operations, on an NVIDIA GPU or any CPU, with the same bytes.

soften = pixfuse.Pipeline("gray | box_blur(5)")  # or pixfuse.gray() | pixfuse.box_blur(5)
result = soften(array)
"""

from . import _core
from ._errors import ArgumentError as ArgumentError
from ._errors import ArrayTypeError as ArrayTypeError
from ._errors import DeviceError as DeviceError
from ._errors import Error as Error
from ._errors import FileError as FileError
from ._errors import OutOfMemoryError as OutOfMemoryError
from ._files import decode as decode
from ._files import encode as encode
from ._files import load as load
from ._files import save as save
from ._image import Image as Image
from ._pipeline import Pipeline as Pipeline
from .ops import *  # noqa: F403

__version__: str = _core.version
