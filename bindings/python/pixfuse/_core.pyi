from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

version: str

class Unviewable(Exception): ...

class Parameter:
    name: str
    help: str
    accepts: str
    default: str
    positional: bool

class Operator:
    name: str
    summary: str
    details: str
    alpha: str
    example: str
    parameters: list[Parameter]

class Steps:
    text: str
    measures: bool
    needs_input: bool
    def __init__(self, text: str, /) -> None: ...
    def then(self, second: Steps, /) -> Steps: ...
    def halo(
        self, channels: int, dtype: str, numbers: Mapping[str, float], /
    ) -> tuple[int, int]: ...

class Call:
    def __init__(
        self,
        steps: Steps,
        channels: str | None,
        device: str | None,
        stream: int | None,
        threads: int,
        /,
    ) -> None: ...
    def set_numbers(self, numbers: Mapping[str, float], /) -> None: ...
    def add_input(self, name: str | None, source: object, layout: str | None, /) -> None: ...
    def add_no_input(self, layout: str | None, /) -> None: ...
    def stack(self) -> None: ...
    def set_item(
        self, index: int, crop: Sequence[int] | None, flips: bool, numbers: Mapping[str, float], /
    ) -> None: ...
    def result(self) -> tuple[tuple[int, ...], str]: ...
    def run_to_image(self, device: str, keeps_planes: bool, /) -> Pixels: ...
    def run(self, target: object, /) -> None: ...

class Pixels:
    width: int
    height: int
    format: str
    device: str
    is_planar: bool
    def to(self, device: str, /) -> Pixels: ...
    def take_metadata(self, source: Pixels, /) -> None: ...
    def export(self) -> Any: ...

class Saving:
    def __init__(
        self, format: str | None, quality: int | None, effort: int | None, strips: bool, /
    ) -> None: ...

def gpus() -> list[str]: ...
def operators() -> list[Operator]: ...
def expression(text: str, /) -> Steps: ...
def allocate(shape: Sequence[int], dtype: str, device: str, /) -> Any: ...
def load(path: str | PathLike[str], /) -> Pixels: ...
def decode(file: bytes, /) -> Pixels: ...
def save(pixels: Pixels, path: str | PathLike[str], how: Saving, /) -> None: ...
def encode(pixels: Pixels, how: Saving, /) -> bytes: ...
def run_file(
    steps: Steps,
    source: str,
    target: str,
    how: Saving,
    keeps_format: bool,
    device: str,
    threads: int,
    numbers: Mapping[str, float],
    /,
) -> None: ...
