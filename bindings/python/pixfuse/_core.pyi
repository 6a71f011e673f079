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
    kind: str
    choices: list[str]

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
    variables: list[str]
    def __init__(self, text: str, /) -> None: ...
    def then(self, second: Steps, /) -> Steps: ...
    def halo(
        self,
        count: int,
        dtype: str,
        layout: str,
        channels: str | None,
        numbers: Mapping[str, float],
        /,
    ) -> tuple[int, int]: ...

class Description:
    is_data: bool
    has_8_bit_levels: bool
    def __init__(
        self,
        blocks: Sequence[bytes],
        density: tuple[float, float, bool] | None,
        is_data: bool = False,
        has_8_bit_levels: bool = False,
        png_chunks: bytes | None = None,
    ) -> None: ...
    def blocks(self) -> tuple[list[bytes], tuple[float, float, bool] | None]: ...
    def png_chunks(self) -> bytes | None: ...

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
    def add_input(
        self,
        name: str | None,
        source: object,
        layout: str | None,
        description: Description | None,
        /,
    ) -> None: ...
    def add_no_input(self, layout: str | None, /) -> None: ...
    def store_red_first(self) -> None: ...
    def wait_to_return(self) -> None: ...
    def stack(self) -> None: ...
    def set_item(
        self, index: int, crop: Sequence[int] | None, flips: bool, numbers: Mapping[str, float], /
    ) -> None: ...
    def result(self) -> tuple[tuple[int, ...], str]: ...
    def run_to_image(self, device: str, keeps_planes: bool, /) -> Pixels: ...
    def run(self, target: object, /) -> None: ...
    def description(self) -> Description | None: ...

class Pixels:
    width: int
    height: int
    format: str
    device: str
    is_planar: bool
    def to(self, device: str, /) -> Pixels: ...
    def description(self) -> Description: ...
    def describe(self, description: Description, /) -> None: ...
    def export(self) -> Any: ...

class Loading:
    def __init__(
        self, srgb: bool, lenient: bool, page: int | None, channels: str | None, device: str, /
    ) -> None: ...

class Saving:
    def __init__(
        self,
        format: str | None,
        quality: int | None,
        effort: int | None,
        strips: bool,
        keeps_metadata: bool,
        /,
    ) -> None: ...

class Writing:
    def __init__(self, layout: str | None, channels: str | None, /) -> None: ...
    def add_image(self, pixels: Pixels, /) -> None: ...
    def add_array(self, source: object, role: str, /) -> None: ...
    def add_cuda_array(
        self,
        owner: object,
        address: int,
        shape: Sequence[int],
        strides: Sequence[int],
        dtype: str,
        stream: int | None,
        role: str,
        /,
    ) -> None: ...
    def save(self, path: str | PathLike[str], how: Saving, /) -> None: ...
    def encode(self, how: Saving, /) -> bytes: ...
    def encode_batch(self, how: Saving, /) -> list[bytes]: ...

def check_device(name: str, /) -> None: ...
def is_format(name: str, /) -> bool: ...
def is_unreadable_picture(name: str, /) -> bool: ...
def gpus() -> list[str]: ...
def operators() -> list[Operator]: ...
def expression(text: str, /) -> Steps: ...
def allocate(shape: Sequence[int], dtype: str, device: str, /) -> Any: ...
def load(path: str | PathLike[str], how: Loading, /) -> Pixels: ...
def load_batch(paths: Sequence[str | PathLike[str]], how: Loading, /) -> list[Pixels]: ...
def decode(file: object, how: Loading, /) -> Pixels: ...
def decode_batch(files: tuple[object, ...], how: Loading, /) -> list[Pixels]: ...
def run_file(
    steps: Steps,
    source: str,
    target: str,
    reading: Loading,
    writing: Saving,
    keeps_format: bool,
    device: str,
    threads: int,
    numbers: Mapping[str, float],
    /,
) -> list[str]: ...
