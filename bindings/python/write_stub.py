"""Writes the type stub of pixfuse.ops, from the registry. Usage: write_stub.py FILE"""

import inspect
import sys
from pathlib import Path

from pixfuse import ops

HEADER = """from os import PathLike
from typing import Literal

from numpy.typing import ArrayLike

from ._pipeline import Pipeline
"""


def stub_of(name: str) -> str:
    function = getattr(ops, name)
    words = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        star = "*" if parameter.kind is parameter.VAR_POSITIONAL else ""
        words.append(f"{star}{parameter.name}: {parameter.annotation}{default}")
    return f"def {name}({', '.join(words)}) -> Pipeline:\n    {function.__doc__!r}\n"


if __name__ == "__main__":
    parts = [HEADER, f"__all__ = {ops.__all__!r}\n", *map(stub_of, ops.__all__)]
    Path(sys.argv[1]).write_text("\n".join(parts), encoding="utf-8")
