"""Times folders of JPEGs through the command on a GPU, beside the CPU and OpenCV on all cores.

Every time includes start-up. The folders lie in memory where the system has /dev/shm.
"""

import argparse
import filecmp
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

CORES = len(os.sched_getaffinity(0))
Route = Callable[[Path, Path], object]


def read(path: Path, flags: int = cv2.IMREAD_COLOR) -> Any:
    picture = cv2.imread(str(path), flags)
    if picture is None:
        sys.exit(f"{path}: OpenCV can't read it")
    return picture


def in_full(path: Path) -> Any:
    half = cv2.resize(read(path), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(half, cv2.COLOR_BGR2GRAY)


def reduced(path: Path) -> Any:
    return read(path, cv2.IMREAD_REDUCED_GRAYSCALE_2)


def with_opencv(gray_half: Callable[[Path], Any]) -> Route:
    def route(source: Path, out: Path) -> None:
        def one(name: str) -> None:
            blurred = cv2.GaussianBlur(gray_half(source / name), (13, 13), 2)
            cv2.imwrite(str(out / name), blurred, [cv2.IMWRITE_JPEG_QUALITY, 90])

        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(one, os.listdir(source)))

    return route


def write_large(photograph: Any, number: int, path: Path) -> None:
    """The photograph at 4K, under noise of its own."""
    clean = cv2.resize(photograph, (3840, 2160), interpolation=cv2.INTER_LANCZOS4)
    noise = 3 * np.random.default_rng(number).standard_normal((2160, 3840, 1), np.float32)
    noisy = (clean + noise).clip(0, 255).astype(np.uint8)
    cv2.imwrite(str(path), noisy, [cv2.IMWRITE_JPEG_QUALITY, 90])


def write_small(photograph: Any, number: int, path: Path) -> None:
    """A part of the photograph, of a size and quality like those of ImageNet's files."""
    random = np.random.default_rng(number)
    any_width, any_height = random.integers(300, 600, 2).tolist()
    width, height = [(500, 375), (500, 333), (375, 500), (any_width, any_height)][number % 4]
    left, top = random.integers(0, min(photograph.shape[:2]) // 5, 2)
    part = cv2.resize(photograph[top:, left:], (width, height), interpolation=cv2.INTER_AREA)
    grainy = (part + random.normal(0, 2, (height, width, 1))).clip(0, 255).astype(np.uint8)
    quality, sampling = (96, 0x111111) if random.random() < 0.75 else (85, 0x221111)
    settings = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling]
    cv2.imwrite(str(path), grainy, [*settings, cv2.IMWRITE_JPEG_OPTIMIZE, number % 2])


def make_folder(
    folder: Path, count: int, distinct: int, write: Callable[[int, Path], None]
) -> None:
    """Fills a new folder with `count` names for so many distinct files."""
    folder.mkdir()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda number: write(number, folder / f"{number}.jpg"), range(distinct)))
    for number in range(distinct, count):
        (folder / f"{number}.jpg").hardlink_to(folder / f"{number % distinct}.jpg")


def compare(title: str, routes: dict[str, Route], source: Path, checked: int) -> None:
    """Prints each route's time against the first's, and checks its first files against those."""
    print(f"\n| {title} | Time, s | Against the first |\n|---|---|---|")
    names = [f"{number}.jpg" for number in range(checked)]
    expected, out = source.with_name("expected"), source.with_name("out")
    first = None
    for name, route in routes.items():
        out.mkdir()
        start = time.perf_counter()
        route(source, out)
        elapsed = time.perf_counter() - start
        if first is None:
            first = elapsed
            out.rename(expected)
        elif name.startswith("pixfuse"):
            if filecmp.cmpfiles(out, expected, names, shallow=False)[0] != names:
                sys.exit(f"{name}: the files aren't the same")
        elif cv2.PSNR(read(out / names[0]), read(expected / names[0])) < 35:
            sys.exit(f"{name}: the picture isn't near pixfuse's")
        shutil.rmtree(out, ignore_errors=True)
        print(f"| {name} | {elapsed:.2f} | {elapsed / first:.1f}× |", flush=True)
    shutil.rmtree(expected)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pixfuse")
    parser.add_argument("photograph", type=Path)
    parser.add_argument("--large", type=int, default=4000, help="the number of 4K files")
    parser.add_argument("--small", type=int, default=100000, help="the number of small files")
    arguments = parser.parse_args()
    photograph = read(arguments.photograph)
    cv2.setNumThreads(1)

    def on_each_device(pipeline: str) -> dict[str, Route]:
        def on(device: str) -> Route:
            words = [arguments.pixfuse, "run", pipeline, "--device", device, "-o"]
            return lambda source, out: subprocess.run([*words, f"{out}/", source], check=True)

        return {f"pixfuse `--device {device}`": on(device) for device in ("cuda", "auto", "cpu")}

    peers = {
        "OpenCV": with_opencv(in_full),
        "OpenCV, decoding at half size to gray": with_opencv(reduced),
    }
    jobs = [
        ("4K", "resize(scale=0.5) | gray | gaussian_blur(2)", arguments.large, 16, write_large),
        ("small", "thumbnail(224)", arguments.small, 256, write_small),
    ]
    print(f"OpenCV {cv2.__version__} on {CORES} cores")
    for kind, pipeline, count, distinct, write in jobs:
        if count < distinct:
            continue
        with tempfile.TemporaryDirectory(
            dir="/dev/shm" if Path("/dev/shm").is_dir() else None
        ) as top:
            routes = on_each_device(pipeline)
            for name, files in (("few", distinct), ("many", count)):
                make_folder(Path(top, name), files, distinct, partial(write, photograph))
            # A first run fills the kernel cache.
            next(iter(routes.values()))(Path(top, "few"), Path(top, "first"))
            routes |= peers if kind == "4K" else {}
            compare(f"{count} {kind} files", routes, Path(top, "many"), distinct)


if __name__ == "__main__":
    main()
