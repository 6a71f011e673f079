"""Times whole jobs, file to file, beside OpenCV, libvips, ImageMagick and Pillow.

pixfuse and ImageMagick are timed as commands, start-up included. The others are timed inside this
process, where they are already loaded. Prints Markdown.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import PIL
import pyvips
from PIL import Image, ImageFilter, ImageOps

CONTENDERS = ("pixfuse", "OpenCV", "libvips", "ImageMagick", "Pillow")

# Takes the input's path and the output's.
Route = Callable[[str, str], object]


@dataclass
class Job:
    name: str
    source: Path
    target: float
    pipeline: str
    peers: dict[str, Route]
    # The largest mean difference from Pillow's picture, whose arithmetic differs a little.
    tolerance: float = 0.5
    # Whether the output exists already, so that the time includes the freeing of its blocks.
    replaces: bool = False
    # The peer that the target is against, if not the fastest. It is slow, so it takes few turns.
    rival: str | None = None
    flags: tuple[str, ...] = ()


def command(*words: str) -> None:
    subprocess.run(words, check=True, capture_output=True)


def magick(*options: str) -> Route:
    return lambda source, out: command("convert", source, *options, out)


def read(source: str, flags: int) -> cv2.typing.MatLike:
    picture = cv2.imread(source, flags)
    if picture is None:
        raise SystemExit(f"OpenCV can't read {source}")
    return picture


def gray_png(name: str, source: Path) -> Job:
    peers: dict[str, Route] = {
        "OpenCV": lambda s, out: cv2.imwrite(out, read(s, cv2.IMREAD_GRAYSCALE)),
        "libvips": lambda s, out: (
            pyvips.Image.new_from_file(s, access="sequential")
            .colourspace("b-w")
            .write_to_file(out, compression=1)
        ),
        "ImageMagick": magick("-colorspace", "Gray"),
        "Pillow": lambda s, out: Image.open(s).convert("LA").save(out),
    }
    return Job(name, source, 2, "gray", peers)


def blur_tga(source: Path) -> Job:
    box = pyvips.Image.new_from_array([[1] * 11], scale=11)
    peers: dict[str, Route] = {
        "libvips": lambda s, out: (
            pyvips.Image.magickload(s).convsep(box, precision="integer").magicksave(out)
        ),
        "ImageMagick": magick(
            "-define",
            "convolve:scale=!",
            "-morphology",
            "Convolve",
            "11x1:" + ",".join("1" * 11) + ";1x11:" + ",".join("1" * 11),
        ),
        "Pillow": lambda s, out: Image.open(s).filter(ImageFilter.BoxBlur(5)).save(out),
    }
    return Job("1080p TGA, 11×11 box", source, 5, "box_blur(5)", peers)


def own_formula(source: Path) -> Job:
    formula = "0.3*r + 0.6*g + 0.1*b"
    peers: dict[str, Route] = {
        "ImageMagick": magick("-fx", formula),
        "Pillow": lambda s, out: Image.open(s).convert("RGB", (0.3, 0.6, 0.1, 0) * 3).save(out),
    }
    name = f"1080p TGA, `map({formula})` against `-fx`"
    return Job(name, source, 20, f"map({formula})", peers, rival="ImageMagick")


def thumbnail(source: Path) -> Job:
    def with_pillow(s: str, out: str) -> None:
        picture = Image.open(s)
        picture.thumbnail((512, 512))
        picture.save(out, quality=90)

    peers: dict[str, Route] = {
        "OpenCV": lambda s, out: cv2.imwrite(
            out,
            cv2.resize(
                read(s, cv2.IMREAD_REDUCED_COLOR_4), (512, 384), interpolation=cv2.INTER_AREA
            ),
            [cv2.IMWRITE_JPEG_QUALITY, 90],
        ),
        "libvips": lambda s, out: pyvips.Image.thumbnail(s, 512).write_to_file(out, Q=90),
        "ImageMagick": lambda s, out: command(
            "convert",
            "-define",
            "jpeg:size=1024x768",
            s,
            "-thumbnail",
            "512x512",
            "-quality",
            "90",
            out,
        ),
        "Pillow": with_pillow,
    }
    return Job("12 MP JPEG to 512 px", source, 1.2, "thumbnail(512)", peers, tolerance=3)


def for_each_file(route: Route) -> Route:
    def run(folder: str, out: str) -> None:
        os.makedirs(out, exist_ok=True)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(lambda n: route(f"{folder}/{n}", f"{out}/{n}"), os.listdir(folder)))

    return run


def folder_of_jpegs(source: Path) -> Job:
    def with_pillow(s: str, out: str) -> None:
        picture = Image.open(s)
        picture.draft("L", (960, 540))
        picture.filter(ImageFilter.GaussianBlur(2)).save(out, quality=90)

    routes: dict[str, Route] = {
        "OpenCV": lambda s, out: cv2.imwrite(
            out,
            cv2.GaussianBlur(read(s, cv2.IMREAD_REDUCED_GRAYSCALE_2), (13, 13), 2),
            [cv2.IMWRITE_JPEG_QUALITY, 90],
        ),
        "libvips": lambda s, out: (
            pyvips.Image.jpegload(s, shrink=2, access="sequential")
            .colourspace("b-w")
            .gaussblur(2)
            .write_to_file(out, Q=90)
        ),
        "ImageMagick": lambda s, out: command(
            "convert",
            "-define",
            "jpeg:size=960x540",
            s,
            "-colorspace",
            "Gray",
            "-blur",
            "6x2",
            "-quality",
            "90",
            out,
        ),
        "Pillow": with_pillow,
    }
    return Job(
        "100 1080p JPEGs: half size, gray, Gaussian",
        source,
        1.2,
        "resize(scale=0.5) | gray | gaussian_blur(2)",
        {name: for_each_file(route) for name, route in routes.items()},
        tolerance=3,
    )


def make_jobs(photograph: Path, folder: Path) -> list[Job]:
    original = Image.open(photograph).convert("RGB")
    clean = ImageOps.fit(original, (1920, 1080), Image.Resampling.LANCZOS)
    noise = np.random.default_rng(1).normal(0, 2, (1080, 1920, 3))
    noisy = Image.fromarray((np.asarray(clean) + noise).round().clip(0, 255).astype(np.uint8))
    noisy.save(folder / "in.tga")
    ImageOps.fit(original, (4032, 3024)).save(folder / "large.jpg", quality=90)
    (folder / "many").mkdir()
    for number in range(100):
        clean.save(folder / "many" / f"{number}.jpg", quality=90)
    for name, picture in (("clean", clean), ("noisy", noisy)):
        picture.putalpha(Image.radial_gradient("L").resize(picture.size))
        picture.save(folder / f"{name}.png")
    return [
        gray_png("1080p RGBA PNG to gray PNG", folder / "clean.png"),
        gray_png("The same, with noise", folder / "noisy.png"),
        blur_tga(folder / "in.tga"),
        replace(blur_tga(folder / "in.tga"), name="The same, over an old output", replaces=True),
        own_formula(folder / "in.tga"),
        thumbnail(folder / "large.jpg"),
        folder_of_jpegs(folder / "many"),
        replace(
            folder_of_jpegs(folder / "many"),
            name="100 1080p JPEGs, with `--draft`",
            flags=("--draft",),
        ),
    ]


def output_of(job: Job, contender: str) -> Path:
    return job.source.with_name(f"{job.source.stem}-{contender}{job.source.suffix}")


def check(job: Job) -> None:
    ours, theirs = (
        np.asarray(Image.open(path / "0.jpg" if path.is_dir() else path), dtype=float)
        for path in (output_of(job, "pixfuse"), output_of(job, "Pillow"))
    )
    if ours.shape != theirs.shape or np.abs(ours - theirs).mean() > job.tolerance:
        raise SystemExit(f"{job.name}: pixfuse's picture isn't Pillow's")


def median_times_ms(job: Job, routes: dict[str, Route], turns: int) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in routes}
    for _ in range(turns + 1):
        for name, route in routes.items():
            out = output_of(job, name)
            if out.is_dir():
                shutil.rmtree(out)
            elif not job.replaces:
                out.unlink(missing_ok=True)
            # Lets the last contender's threads and writes settle.
            os.sync()
            time.sleep(0.05)
            start = time.perf_counter()
            route(str(job.source), str(out))
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def time_job(job: Job, pixfuse: str, turns: int) -> str:
    def ours(source: str, out: str) -> None:
        command(pixfuse, "run", job.pipeline, source, "-o", out, *job.flags)

    routes = {**job.peers, "pixfuse": ours}
    is_slow = job.source.is_dir() or job.rival
    times = median_times_ms(job, routes, max(1, turns // 5) if is_slow else turns)
    check(job)
    ratio = min(times[name] for name in ([job.rival] if job.rival else job.peers))
    ratio /= times["pixfuse"]
    verdict = f"{ratio:.1f}×" + ("" if ratio >= job.target else ", missed")
    cells = [f"{times[name]:.0f}" if name in times else "" for name in CONTENDERS]
    return f"| {job.name} | {' | '.join(cells)} | {verdict} | {job.target:g}× |"


def print_efforts(jobs: list[Job], pixfuse: str) -> None:
    print(
        "| Effort |" + "".join(f" {job.source.stem}, ms | Size against Pillow's |" for job in jobs)
    )
    print("|---|" + "---|---|" * len(jobs))
    for effort in range(10):

        def route(source: str, out: str, effort: int = effort) -> None:
            command(pixfuse, "run", "gray", source, "-o", out, "--effort", str(effort))

        row = f"| {effort} |"
        for job in jobs:
            elapsed_ms = median_times_ms(job, {"pixfuse": route}, 3)["pixfuse"]
            check(job)
            ours, theirs = (output_of(job, name).stat().st_size for name in ("pixfuse", "Pillow"))
            row += f" {elapsed_ms:.0f} | {ours / theirs - 1:+.1%} |"
        print(row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pixfuse", help="the command to time")
    parser.add_argument("photograph", type=Path, help="what the inputs are made from")
    parser.add_argument("--turns", type=int, default=15)
    arguments = parser.parse_args()
    # Otherwise libvips would remember a job's result.
    pyvips.cache_set_max(0)
    versions = ".".join(str(pyvips.version(part)) for part in range(3))
    print(f"OpenCV {cv2.__version__}, libvips {versions}, Pillow {PIL.__version__}\n")
    with tempfile.TemporaryDirectory() as folder:
        jobs = make_jobs(arguments.photograph, Path(folder))
        print(f"| Job, ms | {' | '.join(CONTENDERS)} | Against the best | Target |")
        print("|---" * (len(CONTENDERS) + 3) + "|")
        for job in jobs:
            print(time_job(job, arguments.pixfuse, arguments.turns), flush=True)
        print()
        print_efforts([job for job in jobs if job.source.suffix == ".png"], arguments.pixfuse)


if __name__ == "__main__":
    main()
