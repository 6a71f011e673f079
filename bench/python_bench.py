"""The Python package on a GPU, beside torchvision and CuPy, and kornia if installed.

Each figure is the wall-clock time of one of many calls in a row, each of which makes a new array.
"""

import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any, Literal

import cupy
import pixfuse as pf
import torch
from cupyx.scipy import ndimage
from torchvision.transforms.v2 import functional as vision

Route = Callable[[Any], Any]
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def installed(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        print(f"{name}: skipped: {error}")
        return None


def microseconds(route: Route, pictures: list[Any], waits: bool = True) -> float:
    times = []
    for _ in range(8):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for picture in pictures:
            route(picture)
        if waits:
            torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / len(pictures) * 1e6)
    return statistics.median(times[1:])


def noise(count: int, *shape: int) -> list[Any]:
    return [torch.randint(0, 256, shape, dtype=torch.uint8, device="cuda") for _ in range(count)]


def row(
    name: str,
    text: str,
    pictures: list[Any],
    peers: dict[str, Route],
    layout: Literal["HWC", "NHWC"] = "HWC",
) -> None:
    """Each peer gets the faster of interleaved and planar memory, if it takes channels first."""
    pipeline = pf.Pipeline(text)
    if not torch.equal(
        pipeline(pictures[0], layout=layout).cpu(),
        pipeline(pictures[0].cpu(), layout=layout, device="cpu"),
    ):
        raise SystemExit(f"{name}: the result isn't the CPU's")
    own = microseconds(lambda picture: pipeline(picture, layout=layout), pictures)
    cells = []
    for peer, route in peers.items():
        if peer in ("torchvision", "kornia"):
            turned = [picture.movedim(-1, -3) for picture in pictures]
            taken = min(
                microseconds(route, turned), microseconds(route, [p.contiguous() for p in turned])
            )
        else:
            taken = microseconds(route, pictures)
        cells.append(f"{peer} {taken:.0f} ({taken / own:.1f}×)")
    print(f"| {name} | {own:.1f} | {', '.join(cells)} |", flush=True)


def batched(picture: Any) -> Any:
    return picture if picture.ndim == 4 else picture[None]


def tensor_peers(kornia: Any) -> dict[str, Route]:
    peers: dict[str, Route] = {
        "torchvision": lambda p: vision.normalize(
            vision.to_dtype(vision.resize(p, [224, 224]), torch.float32, scale=True),
            MEAN,
            DEVIATION,
        )
    }
    mean, deviation = (torch.tensor(values, device="cuda") * 255 for values in (MEAN, DEVIATION))
    if kornia:
        peers["kornia"] = lambda p: kornia.enhance.normalize(
            kornia.geometry.resize(batched(p).float(), (224, 224), antialias=True), mean, deviation
        )
    return peers


def blur_peers(kornia: Any) -> tuple[dict[str, Route], dict[str, Route]]:
    gaussian: dict[str, Route] = {
        "torchvision": lambda p: vision.gaussian_blur(p, [13, 13], [2, 2]),
        "CuPy": lambda p: ndimage.gaussian_filter(
            cupy.asarray(p), (2, 2, 0), mode="nearest", truncate=3
        ),
    }
    box: dict[str, Route] = {
        "CuPy": lambda p: ndimage.uniform_filter(cupy.asarray(p), (11, 11, 1), mode="nearest")
    }
    if kornia:
        filters = kornia.filters
        gaussian["kornia"] = lambda p: filters.gaussian_blur2d(p[None].float(), 13, (2.0, 2.0))
        box["kornia"] = lambda p: filters.box_blur(p[None].float(), 11, separable=True)
    return gaussian, box


def host_times() -> None:
    """Times the host's share of a whole call, the library's own work and its launch included."""
    chain = pf.Pipeline("gray | box_blur(5) | threshold(128)")
    tensors = noise(1, 64, 64, 3) * 200
    arrays = [cupy.asarray(tensors[0])] * 200
    print("\n| The host's time for a call | With out=, µs | Into a new array, µs |\n|---|---|---|")
    for name, pictures in (("PyTorch", tensors), ("CuPy", arrays)):
        out = chain(pictures[0])
        into = microseconds(lambda picture, out=out: chain(picture, out=out), pictures, False)  # type: ignore[misc]
        print(f"| {name} | {into:.1f} | {microseconds(chain, pictures, False):.1f} |")


def main() -> None:
    kornia = installed("kornia")
    for module in (torch, importlib.import_module("torchvision"), cupy, kornia):
        if module:
            print(module.__name__, module.__version__)
    print(f"{torch.cuda.get_device_name()}\n\n| rgb8 | pixfuse, µs | Peers, µs |\n|---|---|---|")
    frames = noise(24, 2160, 3840, 3)
    tensor = f"resize(224, 224) | normalize({MEAN}, {DEVIATION})"
    peers = tensor_peers(kornia)
    row("4K to a 224×224 tensor", tensor, frames, peers)
    row("256 of 500×375 to tensors", tensor, noise(8, 256, 375, 500, 3), peers, "NHWC")
    gaussian, box = blur_peers(kornia)
    row("4K `gaussian_blur(2)`", "gaussian_blur(2)", frames, gaussian)
    row("4K `box_blur(5)`", "box_blur(5)", frames, box)
    host_times()


if __name__ == "__main__":
    main()
