"""Checks that tests/backends/kernels_test.cpp aims at every kernel in src/backend/cuda.

That suite fails unless the kernels which it aims at are launched, so together the two show that
every kernel is run and compared with the reference.
"""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = {
    file.relative_to(ROOT / "src").as_posix(): file.read_text(encoding="utf-8")
    for file in (ROOT / "src/backend/cuda").rglob("*.cuh")
}
ALL_TEXT = "\n".join(SOURCES.values())


def entries_in(text):
    """An entry takes only the launch's arguments, and no other kernel code calls it."""
    entry = r"^template <class Spec>\nPIXFUSE_INLINE void (\w+)\(const Arguments&[\w ]+\)"
    names = re.findall(entry, text, re.M)
    return {name for name in names if not re.search(rf"\b{name}<Spec>\(", ALL_TEXT)}


class KernelCoverage(unittest.TestCase):
    def test_the_tests_aim_at_exactly_the_kernels_that_exist(self):
        tests = (ROOT / "tests/backends/kernels_test.cpp").read_text(encoding="utf-8")
        lists = re.findall(r"^ *aim_at\(\{(.*?)\}\);", tests, re.M | re.S)
        aimed_at = set(re.findall(r'"(\w+)"', "".join(lists)))
        self.assertEqual(entries_in(ALL_TEXT), aimed_at)

    def test_each_file_has_an_entry_or_is_included(self):
        """A file whose entries `entries_in` failed to recognise would otherwise go untested."""
        generator = (ROOT / "src/backend/cuda/kernel_spec.cpp").read_text(encoding="utf-8")
        codecs = (ROOT / "src/codec").rglob("*.cuh")
        users = ALL_TEXT + "".join(file.read_text(encoding="utf-8") for file in codecs)
        self.assertTrue(SOURCES)
        for name, text in SOURCES.items():
            is_included = f'#include "{name}"' in users or name in generator
            self.assertTrue(entries_in(text) or is_included, name)


if __name__ == "__main__":
    unittest.main()
