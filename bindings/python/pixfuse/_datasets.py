"""Data sets that the library lists itself: folders of classes, and tar shards."""

from __future__ import annotations

import functools
import glob
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from . import _core
from ._errors import ArgumentError, FileError

_BRACES = re.compile(r"\{(\d+)\.\.(\d+)\}")


class Dataset:
    """Picture files with a label each. An item is a pair of a path, or bytes, and a label."""

    def __init__(self, make: Callable[..., _core.Dataset], source: Any) -> None:
        self._native = make(source)
        self._source = source
        self.classes = self._native.classes()
        """The name of each label, if the labels have names."""

    @functools.cached_property
    def class_to_idx(self) -> dict[str, int]:
        return {name: label for label, name in enumerate(self.classes)}

    def __len__(self) -> int:
        return self._native.size

    def __getitem__(self, index: int) -> tuple[Path | bytes, int]:
        path, offset, size, label, failure = self._native.record(range(len(self))[index])
        if failure:
            raise FileError(failure)
        if size is None:
            return path, label
        with path.open("rb") as shard:
            shard.seek(offset)
            return shard.read(size), label

    def __reduce__(self) -> tuple[Any, ...]:
        return tar_shards if isinstance(self._source, list) else image_folder, (self._source,)

    def __repr__(self) -> str:
        return f"<pixfuse.Dataset of {len(self)} items>"


def _checked(path: Any) -> str:
    if not isinstance(path, str | os.PathLike):
        raise ArgumentError(f"the path is a {type(path).__name__}; it must be text, or a Path")
    return os.fsdecode(path)


def image_folder(root: str | os.PathLike[str]) -> Dataset:
    """Lists a folder that has a folder of pictures for each class, as torchvision's ImageFolder.

    The classes are numbered in the order of their names. Hidden files and folders are left out.
    """
    return Dataset(_core.image_folder, _checked(root))


def _shards_named(pattern: str) -> list[str]:
    if os.path.exists(pattern):
        return [pattern]
    if not (braces := _BRACES.search(pattern)):
        return sorted(glob.glob(pattern)) or [pattern]
    first, last = braces.groups()
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    numbers = range(int(first), int(last) + 1)
    return [path for n in numbers for path in _shards_named(f"{before}{n:0{len(first)}}{after}")]


def tar_shards(shards: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> Dataset:
    """Indexes uncompressed tar files in WebDataset's layout. Each label is the number in `.cls`.

    shards: Paths, or patterns such as "train-{0000..0146}.tar" or "train-*.tar".
    """
    patterns = [shards] if isinstance(shards, str | os.PathLike) else list(shards)
    return Dataset(
        _core.tar_shards, [path for p in patterns for path in _shards_named(_checked(p))]
    )
