"""What the tests of folders and frames share: the command, in a folder of its own."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PIXFUSE = os.environ["PIXFUSE"]


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def pixfuse(self, *words, status=0, given=b""):
        done = subprocess.run(
            [PIXFUSE, *words], cwd=self.folder, input=given, capture_output=True, check=False
        )
        self.assertEqual(done.returncode, status, (words, done.stderr))
        return done

    def start(self, *words, **options):
        process = self.enterContext(subprocess.Popen([PIXFUSE, *words], cwd=self.folder, **options))
        self.addCleanup(process.kill)
        return process

    def fails(self, status, words, *parts, given=b""):
        message = self.pixfuse(*words, status=status, given=given).stderr.decode()
        for part in parts:
            self.assertIn(part, message)
        return message

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def files_in(self, name):
        top = self.folder / name
        return sorted(str(path.relative_to(top)) for path in top.rglob("*") if path.is_file())
