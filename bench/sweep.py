"""Looks for cliffs on a GPU, over radii, formats, widths and sizes.

Usage: sweep.py SWEEP_BENCH [OUTPUT.tsv]

Every case is first checked against the CPU, on all cores, which also compiles its kernel. It
prints Markdown: a table of radii, one of sizes, widths and formats, and the times of compiling.
"""

import itertools
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    format: str
    width: int
    height: int
    pipeline: str

    def line(self) -> str:
        return " ".join(map(str, self))


class Time(NamedTuple):
    copy_us: float
    own_us: float

    def share(self) -> float:
        return self.copy_us / self.own_us


Times = dict[Case, Time]

WIDTH, HEIGHT = 3840, 2160
RADII = [
    *range(1, 17),
    18,
    20,
    24,
    28,
    32,
    36,
    40,
    48,
    56,
    63,
    64,
    80,
    100,
    128,
    160,
    200,
    250,
    300,
]
SHOWN_RADII = [1, 4, 8, 16, 32, 64, 128, 300]
SIZES = [(64, 64), (256, 256), (640, 480), (1280, 720), (1920, 1080), (WIDTH, HEIGHT), (7680, 4320)]
ODD_WIDTHS = [3825, 3836, 3839, 3841]
FORMATS = [
    channels + sample
    for sample in ("8", "16", "16s", "32f")
    for channels in ("gray", "graya", "rgb", "bgr", "rgba", "bgra", "argb", "rgbx", "bgrx")
]
# A Gaussian's radius is three times its sigma.
FAMILIES = [
    ("rgb8", "box_blur({r})"),
    ("rgba8", "box_blur({r})"),
    ("gray32f", "box_blur({r})"),
    ("gray8", "gaussian_blur({sigma})"),
    ("rgb8", "gaussian_blur({sigma})"),
    ("rgba8", "gaussian_blur({sigma})"),
    ("gray32f", "gaussian_blur({sigma})"),
    ("gray8", "dilate({r})"),
    ("rgb8", "dilate({r})"),
    ("gray8", "dilate({r}, shape=disk)"),
    ("gray8", "median({r})"),
]
STEPS = [
    "invert",
    "box_blur(5)",
    "box_blur(25)",
    "gaussian_blur(2)",
    "median(1)",
    "dilate(5)",
    "resize(scale=0.5, filter=lanczos)",
]
USUAL = [
    ("rgb8", "gray"),
    ("bgra8", "gray"),
    ("rgb8", "box_blur(5)"),
    ("rgba8", "box_blur(5)"),
    ("rgb8", "box_blur(25)"),
    ("rgb8", "gray | box_blur(5) | threshold(128)"),
    ("rgb8", "gaussian_blur(2)"),
    ("rgba8", "gaussian_blur(2)"),
    ("rgb8", "resize(scale=0.7)"),
    ("rgba8", "resize(scale=0.7)"),
    ("rgb8", "resize(scale=0.5, filter=lanczos)"),
    ("rgb8", "resize(224, 224) | normalize(0.5, 0.25)"),
    ("rgb8", "rotate(30)"),
    ("gray8", "sobel"),
    ("gray8", "dilate(5)"),
    ("rgb8", "median(1)"),
    ("rgb8", "median(2)"),
]


def at_radius(format_name: str, template: str, radius: int) -> Case:
    sigma = f"{radius / 3 - 0.001:.3f}"
    return Case(format_name, WIDTH, HEIGHT, template.format(r=radius, sigma=sigma))


def all_cases() -> Iterator[Case]:
    for (format_name, template), radius in itertools.product(FAMILIES, RADII):
        yield at_radius(format_name, template, radius)
    for step in STEPS:
        yield from (Case(name, WIDTH, HEIGHT, step) for name in FORMATS)
        yield from (Case("rgb8", width, HEIGHT, step) for width in ODD_WIDTHS)
        yield from (Case("rgb8", width, height, step) for width, height in SIZES)


def ask(command: list[str], cases: list[Case]) -> list[list[str]]:
    """Sends the cases to the command, and returns the fields of each case's answer."""
    text = "".join(case.line() + "\n" for case in cases)
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
    return [line.split("\t")[1:] for line in done.stdout.splitlines()]


def measure(program: str) -> Times:
    cases = list(dict.fromkeys(all_cases()))
    cores = os.cpu_count() or 1
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(lambda i: ask([program, "--check"], cases[i::cores]), range(cores)))
    answers = zip(cases, ask([program], cases), strict=True)
    return {case: Time(float(copy), float(own)) for case, (copy, own) in answers}


def print_table(columns: list[str], rows: list[list[str]]) -> None:
    for cells in (columns, ["---"] * len(columns), *rows):
        print("| " + " | ".join(cells) + " |")
    print()


def radius_row(times: Times, format_name: str, template: str) -> list[str]:
    own = {r: times[at_radius(format_name, template, r)].own_us for r in RADII}
    low, high = max(itertools.pairwise(RADII), key=lambda pair: own[pair[1]] / own[pair[0]])
    return [
        f"{format_name} `{template.format(r='r', sigma='r / 3')}`",
        *(f"{own[r]:.0f}" for r in SHOWN_RADII),
        f"{own[high] / own[low]:.1f}×, {low} to {high}",
    ]


def shape_row(times: Times, step: str) -> list[str]:
    def time(name: str = "rgb8", width: int = WIDTH, height: int = HEIGHT) -> Time:
        return times[Case(name, width, height, step)]

    worst = min(FORMATS, key=lambda name: time(name).share())
    odd = min(time(width=width).share() for width in ODD_WIDTHS) / time().share()
    return [
        f"`{step}`",
        *(f"{time(width=width, height=height).own_us:.1f}" for width, height in SIZES),
        f"{odd:.0%}",
        f"{time(worst).share():.0%}, {worst}",
    ]


def compile_rows(program: str) -> list[list[str]]:
    """Times compiling, with NVRTC already open, and with pixfuse's and the driver's caches off."""
    cases = [Case(name, WIDTH, HEIGHT, pipeline) for name, pipeline in USUAL]
    answers = ask(
        ["env", "PIXFUSE_CACHE_DIR=", "CUDA_CACHE_DISABLE=1", program, "--compile"], cases
    )
    return [
        [f"{case.format} `{case.pipeline}`".replace("|", r"\|"), *answer]
        for case, answer in zip(cases, answers, strict=True)
    ]


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    times = measure(sys.argv[1])
    if len(sys.argv) == 3:
        lines = (f"{case.line()}\t{copy}\t{own}\n" for case, (copy, own) in times.items())
        Path(sys.argv[2]).write_text("".join(lines))
    print(f"{len(times)} cases, each with the CPU's bytes. Times are in µs.\n")
    print_table(
        ["Radius", *map(str, SHOWN_RADII), "Steepest step"],
        [radius_row(times, *family) for family in FAMILIES],
    )
    print_table(
        ["rgb8", *(f"{w}×{h}" for w, h in SIZES), "Worst odd width", "Worst format's share"],
        [shape_row(times, step) for step in STEPS],
    )
    print_table(["Pipeline", "Compiling, ms"], compile_rows(sys.argv[1]))


if __name__ == "__main__":
    main()
