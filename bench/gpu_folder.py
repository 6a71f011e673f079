"""A folder of 4K JPEGs on a GPU, beside OpenCV on all of the cores.

Usage: gpu_folder.py PIXFUSE PHOTOGRAPH [FILES]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np

PIPELINE = "resize(scale=0.5) | gray | gaussian_blur(2)"
CORES = len(os.sched_getaffinity(0))


def read(path: str, flags: int = cv2.IMREAD_COLOR) -> Any:
    picture = cv2.imread(path, flags)
    if picture is None:
        sys.exit(f"{path}: OpenCV can't read it")
    return picture


def in_full(path: str) -> Any:
    half = cv2.resize(read(path), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(half, cv2.COLOR_BGR2GRAY)


def reduced(path: str) -> Any:
    return read(path, cv2.IMREAD_REDUCED_GRAYSCALE_2)


def with_opencv(gray_half: Callable[[str], Any], source: Path, out: Path) -> None:
    def one(name: str) -> None:
        blurred = cv2.GaussianBlur(gray_half(str(source / name)), (13, 13), 2)
        cv2.imwrite(str(out / name), blurred, [cv2.IMWRITE_JPEG_QUALITY, 90])

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(one, os.listdir(source)))


def make_folder(photograph: str, folder: Path, count: int) -> Path:
    """Fills a new folder with links to 16 files, each the photograph with its own noise."""
    folder.mkdir()
    clean = cv2.resize(read(photograph), (3840, 2160), interpolation=cv2.INTER_LANCZOS4)
    noise = np.round(np.random.default_rng(1).normal(0, 2, (2160, 3840, 3))).astype(np.int16)
    for number in range(count):
        path = folder / f"{number}.jpg"
        if number >= 16:
            path.hardlink_to(folder / f"{number % 16}.jpg")
            continue
        noisy = (clean + np.roll(noise, number, axis=0)).clip(0, 255).astype(np.uint8)
        cv2.imwrite(str(path), noisy, [cv2.IMWRITE_JPEG_QUALITY, 90])
    return folder


def main() -> None:
    command, photograph = sys.argv[1:3]
    count = int(sys.argv[3]) if len(sys.argv) > 3 else 4000
    cv2.setNumThreads(1)

    def with_pixfuse(*flags: str) -> Callable[[Path, Path], object]:
        return lambda source, out: subprocess.run(
            [command, "run", PIPELINE, source, "-o", f"{out}/", *flags], check=True
        )

    routes: dict[str, Callable[[Path, Path], object]] = {
        "pixfuse `--gpu-jpeg`": with_pixfuse("--gpu-jpeg"),
        "OpenCV": lambda source, out: with_opencv(in_full, source, out),
        "OpenCV, decoding at half size to gray": lambda s, out: with_opencv(reduced, s, out),
    }
    with tempfile.TemporaryDirectory() as top:

        def seconds(route: Callable[[Path, Path], object], source: Path) -> tuple[float, Any]:
            with tempfile.TemporaryDirectory(dir=top) as out:
                start = time.perf_counter()
                route(source, Path(out))
                return time.perf_counter() - start, read(f"{out}/{count // 10 - 1}.jpg")

        few = make_folder(photograph, Path(top, "few"), count // 10)
        many = make_folder(photograph, Path(top, "many"), count)
        own = with_pixfuse("--gpu-jpeg")
        _, expected = seconds(with_pixfuse("--device", "cpu"), few)
        seconds(own, few)  # Fills the kernel cache.
        print(f"OpenCV {cv2.__version__} on {CORES} cores\n")
        print(f"| {count} files | Time, s | Against pixfuse |\n|---|---|---|")
        first = None
        for name, route in routes.items():
            elapsed, picture = seconds(route, many)
            if cv2.PSNR(picture, expected) < 40:
                sys.exit(f"{name}: the picture isn't near the CPU's")
            first = first or elapsed
            print(f"| {name} | {elapsed:.2f} | {elapsed / first:.1f}× |", flush=True)
        print(f"\nA tenth of the files takes pixfuse {seconds(own, few)[0]:.2f} s.")


if __name__ == "__main__":
    main()
