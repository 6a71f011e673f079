"""The exceptions that pixfuse raises. Each also derives from the matching built-in exception."""

import errno
import re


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


class MissingFileError(FileError, FileNotFoundError):
    """A file or a folder that doesn't exist."""


class ForbiddenFileError(FileError, PermissionError):
    """A file or a folder that this process may not read or write."""


_BY_ERRNO = {
    errno.ENOENT: MissingFileError,
    errno.EACCES: ForbiddenFileError,
    errno.EPERM: ForbiddenFileError,
}

# The library's advice names the command's flags and C++'s options. This is Python's form of each.
_ADVICE = {
    r"with --set (\w+)=NUMBER, or in the options' numbers": r"with numbers={'\1': ...}",
    r"with --with (\w+)=FILE, or in the options' inputs": r"with inputs={'\1': ...}",
    r"with --page N, or the option page,": "with page=,",
    r" \(max_\w+, or --max-\w+\)": "",
    r" \(in the command, use -o\)": "",
    r" in Python, --channels rgba in the command, or the view's format in C and C\+\+": "",
}

# The class for each value of pixfuse::ErrorCode.
_CLASSES: dict[int, type[Error]] = {
    **dict.fromkeys((1, 2, 3, 10), ArgumentError),
    **dict.fromkeys((4, 5), DeviceError),
    6: OutOfMemoryError,
    **dict.fromkeys((7, 8, 9), FileError),
}


def reworded(message: str) -> str:
    for advice, in_python in _ADVICE.items():
        message = re.sub(advice, in_python, message)
    return message


def from_code(code: int, message: bytes, system_error: int) -> Error:
    text = reworded(message.decode(errors="replace"))
    if not system_error:
        return _CLASSES.get(code, Error)(text)
    error = _BY_ERRNO.get(system_error, FileError)(text)
    error.errno = system_error
    return error
