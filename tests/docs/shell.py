"""A test case that runs the manual's commands in a temporary folder, and reads what they write.

The environment variable PIXFUSE is the path of the command.
"""

import os
import shutil
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

from blocks import BLOCKS, ROOT

PIXFUSE = Path(os.environ["PIXFUSE"])
SAMPLE = ROOT / "examples/sample.png"


@dataclass(frozen=True)
class Picture:
    """Packed 8-bit pixels. `picture[x, y]` is a tuple of one pixel's samples."""

    width: int
    height: int
    channels: int
    samples: bytes

    def __getitem__(self, place):
        x, y = place
        start = (y * self.width + x) * self.channels
        return tuple(self.samples[start : start + self.channels])

    @property
    def size(self):
        return self.width, self.height


class ShellTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, *words, status=0, given="", **variables):
        """Runs a program with `given` as its input, and checks its exit status."""
        done = subprocess.run(
            words,
            cwd=self.folder,
            env=os.environ | {"PATH": f"{PIXFUSE.parent}:{os.environ['PATH']}"} | variables,
            input=given,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        self.assertEqual(done.returncode, status, (words, done.stdout, done.stderr))
        return done

    def shell(self, text, **variables):
        return self.start("bash", "-euo", "pipefail", "-c", text, **variables)

    def run_block(self, name):
        """Returns the output of a shell block, which must succeed with no warning from pixfuse."""
        done = self.shell(BLOCKS[name].text)
        self.assertNotIn("pixfuse: warning", done.stderr)
        return done.stdout

    def pictures(self, *names):
        """Copies the sample picture to each of these paths."""
        for name in names:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SAMPLE, self.folder / name)

    def draw(self, name, pipeline):
        """Makes an input file from a pipeline that starts with a source."""
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        self.start(PIXFUSE, "run", pipeline, "-o", name)

    def files_in(self, name):
        top = self.folder / name
        return sorted(str(path.relative_to(top)) for path in top.rglob("*.*"))

    def bytes_of(self, name):
        return (self.folder / name).read_bytes()

    def read(self, name):
        """Decodes an 8-bit picture, by way of a PAM file."""
        self.start(PIXFUSE, "convert", name, "decoded.pam")
        header, samples = self.bytes_of("decoded.pam").split(b"ENDHDR\n", 1)
        fields = dict(line.split() for line in header.decode().splitlines()[1:])
        self.assertEqual(fields["MAXVAL"], "255")
        return Picture(int(fields["WIDTH"]), int(fields["HEIGHT"]), int(fields["DEPTH"]), samples)

    def assert_near(self, found, expected, tolerance):
        for a, b in zip(found, expected, strict=True):
            self.assertAlmostEqual(a, b, delta=tolerance, msg=f"{found} isn't near {expected}")
