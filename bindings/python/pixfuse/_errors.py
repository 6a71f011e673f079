"""The exceptions that pixfuse raises. Each also derives from the matching built-in exception."""


class Error(Exception):
    """The base of pixfuse's exceptions. A message names the argument and what would be right."""


class ArgumentError(Error, ValueError):
    """A pipeline, shape or option that can't be right, or input past a limit."""


class ArrayTypeError(Error, TypeError):
    """An object or a dtype that pixfuse doesn't take."""


class DeviceError(Error, RuntimeError):
    """No driver, GPU or NVRTC, or a CUDA call that failed."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the GPU has no room."""


class FileError(Error, OSError):
    """A file that can't be opened or written, is damaged, or is of a kind that isn't read."""


# The class for each value of pixfuse::ErrorCode.
_CLASSES: dict[int, type[Error]] = {
    **dict.fromkeys((1, 2, 3, 10), ArgumentError),
    **dict.fromkeys((4, 5), DeviceError),
    6: OutOfMemoryError,
    **dict.fromkeys((7, 8, 9), FileError),
}


def from_code(code: int, message: bytes) -> Error:
    return _CLASSES.get(code, Error)(message.decode(errors="replace"))
