"""Finds the manual's fenced blocks. `blocks.py FOLDER` writes each to a file, for tests to include.

A block's name is its page, its heading and its language's extension, as in cpp/measuring.inc. A
second block in the same language under that heading is cpp/measuring-2.inc.
"""

import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
EXTENSIONS = {"c": "inc", "cpp": "inc", "cuda": "inc", "csharp": "cs", "python": "py"}


@dataclass(frozen=True)
class Block:
    language: str
    page: Path
    line: int
    text: str

    def located(self) -> str:
        """Returns the text, marked so that an error in it gives the page's line number."""
        if self.language == "python":
            return "\n" * (self.line - 1) + self.text
        if EXTENSIONS.get(self.language) in ("inc", "cs"):
            return f'#line {self.line} "{self.page}"\n{self.text}'
        return self.text


def read_page(page: Path) -> dict[str, Block]:
    blocks = {}
    seen: Counter[str] = Counter()
    heading = ""
    lines = enumerate(page.read_text(encoding="utf-8").splitlines(keepends=True), 1)
    for number, line in lines:
        if line.startswith("#"):
            heading = "-".join(re.findall(r"\w+", line.lower()))
        elif opening := re.fullmatch(r"```(\w*)\n", line):
            text = ""
            for _, inner in lines:
                if inner.rstrip() == "```":
                    break
                text += inner
            else:
                raise ValueError(f"{page}:{number}: the block never ends")
            stem = f"{page.stem.lower()}/{heading}"
            extension = EXTENSIONS.get(opening[1], opening[1] or "text")
            seen[stem + extension] += 1
            if (count := seen[stem + extension]) > 1:
                stem += f"-{count}"
            blocks[f"{stem}.{extension}"] = Block(opening[1], page, number + 1, text)
        elif "```" in line or "~~~" in line:
            raise ValueError(f"{page}:{number}: a fence must be ``` and a language, at the margin")
    return blocks


BLOCKS = {name: block for page in PAGES for name, block in read_page(page).items()}


def expand_csharp(template: str) -> str:
    """Replaces each `#include "NAME"` with that block, since C# has no #include.

    A block's `using NAMESPACE;` lines are dropped, because C# takes them only at the top of a file.
    """

    def statements(match: re.Match[str]) -> str:
        return re.sub(r"(?m)^using [\w.]+;$", "", BLOCKS[match[1]].located()) + "#line default"

    return re.sub(r'(?m)^#include "(.*)"$', statements, template)


def write_all(folder: Path) -> None:
    files = {folder / name: block.located() for name, block in BLOCKS.items()}
    files[folder / "ManualTests.cs"] = expand_csharp((HERE / "ManualTests.cs.in").read_text())
    for gone in set(folder.glob("*/*")) - set(files):
        gone.unlink()
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        # A file that is left alone isn't compiled again.
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    write_all(Path(sys.argv[1]))
