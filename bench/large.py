"""Times crops, thumbnails and other geometry on a very large picture, beside libvips.

Both sides run as commands, from file to file, with a thread for each core. Prints Markdown.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

# Each kind of input: its file's name, and how libvips is told to write it.
INPUTS = {
    "PPM": "in.ppm",
    "TIFF": "in.tif",
    "Tiled deflate TIFF": "tiled.tif[tile,tile-width=256,tile-height=256,compression=deflate]",
    "PNG": "in.png[compression=1]",
    "JPEG": "in.jpg[Q=85]",
}


@dataclass(frozen=True)
class Job:
    pipeline: str
    # libvips's operation, and its arguments after the two files.
    peer: tuple[str, ...]
    inputs: tuple[str, ...] = tuple(INPUTS)
    # The least PSNR between the two results, whose filters differ a little.
    least_psnr: float = float("inf")


def jobs_for(width: int, height: int) -> list[Job]:
    def crop(*rect: int) -> Job:
        return Job(f"crop{rect}", ("crop", *map(str, rect)))

    plain = ("TIFF",)
    return [
        crop(width // 2, height // 2, 100, 100),
        crop(width // 4, height // 4, width // 2, height // 2),
        Job("thumbnail(512)", ("thumbnail", "512"), least_psnr=30),
        Job("thumbnail(128)", ("thumbnail", "128"), plain, 30),
        Job("thumbnail(2000)", ("thumbnail", "2000"), plain, 30),
        Job("resize(scale=0.25, filter=lanczos)", ("resize", "0.25"), plain, 30),
        Job(
            "pad(100, color=0)", ("embed", "100", "100", f"{width + 200}", f"{height + 200}"), plain
        ),
        Job("flip(horizontal)", ("flip", "horizontal"), plain),
    ]


def run(*words: str | Path) -> tuple[float, float]:
    """Returns the command's seconds, and its peak resident memory in MB."""
    start = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", *words], check=True, capture_output=True, text=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6


def make_inputs(pixfuse: str, vips: str, photograph: Path, size: str, folder: Path) -> None:
    """Enlarges the photograph, and adds a little noise, so that it compresses as a scan would."""
    plain = folder / INPUTS["PPM"]
    steps = f"flatten | resize({size}, filter=cubic) | blend(noise, 0.02)"
    run(pixfuse, "run", steps, photograph, "-o", plain)
    for name in list(INPUTS.values())[1:]:
        run(vips, "copy", plain, folder / name)


def time_job(job: Job, source: Path, pixfuse: str, vips: str, turns: int) -> str:
    ours, theirs = source.with_name("ours.ppm"), source.with_name("theirs.ppm")
    routes: dict[Path, tuple[str | Path, ...]] = {
        ours: (pixfuse, "run", job.pipeline, source, "-o", ours),
        theirs: (vips, job.peer[0], source, theirs, *job.peer[1:]),
    }
    if job.peer[0] != "thumbnail" and source.suffix in (".png", ".jpg"):
        # Otherwise libvips would first decode all of the file to the disk.
        routes[theirs] = (vips, job.peer[0], f"{source}[access=sequential]", theirs, *job.peer[1:])
    taken: dict[Path, list[tuple[float, float]]] = {output: [] for output in routes}
    for _ in range(turns):
        for output, words in routes.items():
            output.unlink(missing_ok=True)
            taken[output].append(run(*words))
    psnr = subprocess.check_output([pixfuse, "run", "psnr($b)", ours, "--with", f"b={theirs}"])
    if not float(psnr.split()[-1]) >= job.least_psnr:
        raise SystemExit(f"{job.pipeline}: pixfuse's picture isn't libvips's")
    (our_s, our_mb), (their_s, their_mb) = (
        [statistics.median(column) for column in zip(*runs, strict=True)] for runs in taken.values()
    )
    return f"{our_s:.3f} | {our_mb:.0f} | {their_s:.3f} | {their_mb:.0f} | {their_s / our_s:.1f}×"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pixfuse", help="the command to time")
    parser.add_argument("photograph", type=Path, help="what the picture is made from")
    parser.add_argument("--vips", default="vips", help="libvips's command")
    parser.add_argument("--size", type=int, nargs=2, default=(20000, 15000))
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="where to keep the inputs, about 4 GB of them")
    arguments = parser.parse_args()
    pixfuse, vips, (width, height) = arguments.pixfuse, arguments.vips, arguments.size
    print(subprocess.check_output([vips, "--version"], text=True))
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.folder or Path(temporary)
        if not (folder / INPUTS["PPM"]).exists():
            make_inputs(pixfuse, vips, arguments.photograph, f"{width}, {height}", folder)
        print("| Job | Input | pixfuse, s | MB | libvips, s | MB | Against libvips |")
        print("|---" * 7 + "|")
        for job in jobs_for(width, height):
            for kind in job.inputs:
                source = folder / INPUTS[kind].split("[")[0]
                cells = time_job(job, source, pixfuse, vips, arguments.turns)
                print(f"| `{job.pipeline}` | {kind} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
