"""Checks that includes point one way: each folder may include itself and the layers below it.

Library headers are named from src, as in "core/view.hpp", and public ones as <pixfuse/view.hpp>.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

PUBLIC = "include/pixfuse"
# From the top down. Folders of one layer don't include each other.
LAYERS = (
    ("src/c",),
    ("src/gl", "src/io"),
    ("src/api",),
    ("src/ops",),
    ("src/expression",),
    ("src/text",),
    ("src/cuda",),
    ("src/cpu", "src/reference"),
    ("src/plan",),
    ("src/core",),
    (PUBLIC,),
)
# Each folder in these stands where a user's program does, and has only the public headers below it.
USERS = ("apps", "bindings", "examples")

BELOW = {
    folder: [lower for layer in LAYERS[depth + 1 :] for lower in layer]
    for depth, peers in enumerate(LAYERS)
    for folder in peers
}
SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def folder_of(root: Path, file: Path) -> str:
    return "/".join(file.parent.relative_to(root).parts[:2])


def find_header(root: Path, file: Path, name: str, is_quoted: bool) -> Path | None:
    """As a compiler does. None for one that isn't the project's."""
    places = [file.parent] if is_quoted else []
    for place in [*places, root / "include", root / "src"]:
        header = (place / name).resolve()
        if header.is_file() and header.is_relative_to(root):
            return header
    return None


def faults_in(root: Path, file: Path) -> Iterator[str]:
    shown, own = file.relative_to(root), folder_of(root, file)
    below = [PUBLIC] if shown.parts[0] in USERS else BELOW.get(own)
    if below is None:
        yield f"{shown}: {own} has no layer; give it one in scripts/check_includes.py"
        return
    for number, line in enumerate(file.read_text(encoding="utf-8").split("\n"), 1):
        found = INCLUDE.match(line)
        header = find_header(root, file, found[2], found[1] == '"') if found else None
        if header and folder_of(root, header) not in (own, *below):
            yield (
                f"{shown}:{number}: includes {header.relative_to(root)}, "
                f"but {own} may include only {', '.join(['itself', *below])}"
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the project's folder")
    root = parser.parse_args().root.resolve()
    files = [
        file
        for top in ("include", "src", *USERS)
        for file in sorted((root / top).rglob("*"))
        if file.suffix in SUFFIXES
    ]
    if not files:
        parser.error(f"{root} has no source files")
    faults = [fault for file in files for fault in faults_in(root, file)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
