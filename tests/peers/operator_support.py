"""What the tests of operators share: the peers, the command, pictures and the comparison."""

import io
import os
import subprocess
import sys
import tempfile
import unittest

SKIPPED = 77

try:
    import cv2
    import numpy as np
    from PIL import Image, ImageEnhance, ImageFilter, ImageOps
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(SKIPPED)

__all__ = ["Image", "ImageEnhance", "ImageFilter", "ImageOps", "cv2", "np"]

SAMPLES = {np.uint8: "u8", np.uint16: "u16", np.int16: "s16", np.float32: "f32"}
# Every pair of 8-bit values, once.
ACROSS, DOWN = (np.ascontiguousarray(a, np.uint8) for a in np.meshgrid(range(256), range(256)))


def output_of(pipeline, picture, options, others):
    words = [os.environ["PIXFUSE"], "run", pipeline]
    data = io.BytesIO()
    if picture is not None:
        words.append("-")
        np.save(data, picture)
    with tempfile.TemporaryDirectory() as folder:
        for name, other in others.items():
            np.save(f"{folder}/{name}.npy", other)
            words += ["--with", f"{name}={folder}/{name}.npy"]
        words += ["--device", "cpu", "--channels", "rgba", *options]
        result = subprocess.run(words, input=data.getvalue(), capture_output=True, check=False)
    assert result.returncode == 0, (words, result.stderr)
    return result.stdout


def run(pipeline, picture=None, **others):
    data = output_of(pipeline, picture, ["-o", "-", "--format", "npy"], others)
    return np.load(io.BytesIO(data))


def measure(pipeline, picture, **others):
    return np.array([float(word) for word in output_of(pipeline, picture, [], others).split()])


def full_scale(dtype):
    return 1 if dtype == np.float32 else np.iinfo(dtype).max


def noise(dtype=np.uint8, shape=(67, 101, 3), seed=0):
    """Returns noise over the whole range of an integer type, or from 0 to 1 for floats."""
    random = np.random.default_rng(seed)
    if dtype == np.float32:
        return random.random(shape, np.float32)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def smooth(dtype=np.uint8, shape=(67, 101, 3), swing=0.45):
    y, x, c = np.indices(shape)
    return ((0.47 + swing * np.sin(x / 17 + c) * np.cos(y / 11 - c)) * full_scale(dtype)).astype(
        dtype
    )


def pictures(dtype=np.uint8, shape=(67, 101, 3)):
    """Noise, a smooth picture and one of low contrast."""
    return [noise(dtype, shape), smooth(dtype, shape), smooth(dtype, shape, 0.03)]


def mixed(dtype=np.uint8):
    """The three `pictures` stacked into one, for steps that look at one pixel at a time."""
    return np.vstack(pictures(dtype))


def colors(dtype=np.uint8):
    """`mixed`, and a lattice that holds the grays, the primaries and ties between channels."""
    lattice = np.indices((18, 18, 18)).reshape(3, -1).T / 17 * full_scale(dtype)
    lattice = np.resize(lattice if dtype == np.float32 else lattice.round(), (58, 101, 3))
    return np.vstack([mixed(dtype), lattice.astype(dtype)])


def by_channel(function, picture):
    return np.dstack([function(channel) for channel in cv2.split(picture)])


class OperatorTest(unittest.TestCase):
    def within(self, tolerance, ours, theirs, label=""):
        """The tolerance is one number, or one for each sample. NaN agrees only with NaN."""
        with self.subTest(label):
            ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
            self.assertEqual(ours.shape, theirs.shape)
            self.assertGreater(ours.size, 0)
            same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
            with np.errstate(invalid="ignore"):
                error = np.where(same, 0, abs(ours - theirs))
                wrong = ~(same | (np.isfinite(error) & (error <= tolerance)))
            if wrong.any():
                at = np.unravel_index(np.where(wrong, error, -1).argmax(), error.shape)
                self.fail(
                    f"{wrong.sum()} of {wrong.size} samples are too far off; "
                    f"at {tuple(map(int, at))}, {ours[at]} should be {theirs[at]}"
                )

    def check(self, pipeline, picture, theirs, tolerance=0, **others):
        label = pipeline[:80] + ("" if picture is None else f" of {picture.dtype} {picture.shape}")
        self.within(tolerance, run(pipeline, picture, **others), theirs, label)

    def check_rounded(self, pipeline, picture, exact, **others):
        """Checks within half a level for integers, plus the error of arithmetic in floats."""
        full = full_scale(picture.dtype)
        if picture.dtype == np.float32:
            self.check(pipeline, picture, exact, 1e-6, **others)
        else:
            saturated = np.clip(exact, np.iinfo(picture.dtype).min, full)
            self.check(pipeline, picture, saturated, 0.5 + 1e-6 * full, **others)
