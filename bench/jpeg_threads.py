"""Times the decoding of one 12 MP JPEG on all cores, beside libjpeg-turbo. Prints Markdown.

OpenCV and Pillow both decode with libjpeg-turbo, on one thread. The lead is over the faster.
"""

import argparse
import io
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pixfuse as pf
from PIL import Image, ImageOps

KINDS = {
    "Quality 90, 4:2:0": {"quality": 90},
    "Quality 97, 4:4:4": {"quality": 97, "subsampling": 0},
    "Quality 90, restart markers": {"quality": 90, "restart_marker_rows": 1},
}


def median_ms(call: Callable[[], object]) -> float:
    times = []
    for _ in range(15):
        start = time.perf_counter()
        call()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def with_pillow(data: bytes) -> Image.Image:
    picture = Image.open(io.BytesIO(data))
    picture.load()
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", type=Path)
    photograph = Image.open(parser.parse_args().photograph).convert("RGB")
    # The grain stands for a sensor's, which enlarging leaves out.
    grain = np.random.default_rng(1).normal(0, 3, (3024, 4032, 1))
    levels = np.asarray(ImageOps.fit(photograph, (4032, 3024))) + grain
    picture = Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
    print(f"| 12 MP, ms | MB | {len(os.sched_getaffinity(0))} threads | Pillow | OpenCV | Lead |")
    print("|---" * 6 + "|")
    for name, options in KINDS.items():
        file = io.BytesIO()
        picture.save(file, "JPEG", **options)
        data = file.getvalue()
        if not np.array_equal(pf.decode(data), np.asarray(with_pillow(data))):
            sys.exit(f"{name}: the pixels differ")
        own = median_ms(partial(pf.decode, data))
        pillow = median_ms(partial(with_pillow, data))
        peer = median_ms(partial(cv2.imdecode, np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR))
        figures = " | ".join(f"{value:.1f}" for value in (len(data) / 1e6, own, pillow, peer))
        print(f"| {name} | {figures} | {min(pillow, peer) / own:.1f}× |")


if __name__ == "__main__":
    main()
