"""scripts/check_includes.py, on small trees."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECKER = Path(__file__).resolve().parents[2] / "scripts/check_includes.py"
HEADERS = [
    "include/pixfuse/view.hpp",
    "apps/cli/files.hpp",
    *(f"src/{name}/a.hpp" for name in ("core", "cpu", "ops", "text")),
]


def check(files):
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        return subprocess.run(
            [sys.executable, CHECKER, root], capture_output=True, text=True, check=False
        )


def including(file, header):
    return check(dict.fromkeys(HEADERS, "") | {file: f"#include <vector>\n#include {header}\n"})


class Includes(unittest.TestCase):
    def test_a_folder_may_include_itself_and_what_is_below(self):
        for file, header in [
            ("src/ops/tone/b.cpp", '"ops/a.hpp"'),
            ("src/ops/b.cpp", '"text/a.hpp"'),
            ("src/core/b.cpp", "<pixfuse/view.hpp>"),
            ("include/pixfuse/b.hpp", "<pixfuse/view.hpp>"),
            ("apps/cli/b.cpp", '"files.hpp"'),
            ("examples/b.c", "<pixfuse/view.hpp>"),
        ]:
            with self.subTest(file=file):
                done = including(file, header)
                self.assertEqual((done.returncode, done.stdout), (0, ""))

    def test_any_other_include_fails_by_file_and_line(self):
        for file, header in [
            ("src/text/b.cpp", '"ops/a.hpp"'),
            ("src/plan/b.hpp", '"cpu/a.hpp"'),
            ("src/cpu/b.cpp", "<ops/a.hpp>"),
            ("src/cuda/kernels/b.cuh", '"../../ops/a.hpp"'),
            ("src/reference/b.cpp", '"ops/a.hpp"'),
            ("src/reference/b.cpp", '"cpu/a.hpp"'),
            ("include/pixfuse/b.h", '"core/a.hpp"'),
            ("apps/cli/b.cpp", '"core/a.hpp"'),
            ("apps/viewer/b.cpp", '"../cli/files.hpp"'),
            ("bindings/python/native/b.cpp", '"core/a.hpp"'),
            ("examples/b.cu", '"../src/core/a.hpp"'),
        ]:
            with self.subTest(file=file, header=header):
                done = including(file, header)
                self.assertEqual(done.returncode, 1)
                self.assertIn(f"{file}:2: includes ", done.stdout)

    def test_a_new_folder_needs_a_layer(self):
        done = check({"src/novel/a.cpp": ""})
        self.assertEqual(done.returncode, 1)
        self.assertIn("src/novel has no layer", done.stdout)

    def test_a_tree_without_sources_does_not_pass(self):
        done = check({})
        self.assertEqual(done.returncode, 2)
        self.assertIn("has no source files", done.stderr)


if __name__ == "__main__":
    unittest.main()
