"""Times the training loader beside torchvision's DataLoader, on files like ImageNet's.

The files lie in memory where the system has /dev/shm. A loader's first batches aren't timed.
"""

import argparse
import itertools
import os
import statistics
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pixfuse as pf
import torch
import torchvision
from gpu_folder import make_folder, read, write_small
from torchvision.transforms import v2

CORES = sorted(os.sched_getaffinity(0))
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
BATCH = 256
RECIPES = {"crop and flip": False, "with `trivial_augment` and `random_erase`": True}


def our_steps(is_heavy: bool) -> str:
    last = f"normalize({MEAN}, {DEVIATION})"
    return "random_resized_crop(224) | random_flip | " + (
        f"trivial_augment | {last} | random_erase" if is_heavy else last
    )


def ours(root: Path, is_heavy: bool, device: str, batch: int = BATCH, threads: int = 0) -> Any:
    dataset = pf.image_folder(root)
    return pf.Loader(dataset, our_steps(is_heavy), batch, True, device=device, threads=threads)


def theirs(root: Path, is_heavy: bool, device: str, workers: int, batch: int = BATCH) -> Any:
    """torchvision by its faster route, which decodes with its own codec and works on tensors."""
    steps = [
        v2.RandomResizedCrop(224),
        v2.RandomHorizontalFlip(),
        *([v2.TrivialAugmentWide()] if is_heavy else []),
        v2.ToDtype(torch.float32, scale=True),
        v2.Normalize(MEAN, DEVIATION, inplace=True),
        *([v2.RandomErasing(inplace=True)] if is_heavy else []),
    ]
    decode = partial(torchvision.io.decode_image, mode="RGB")
    dataset = torchvision.datasets.ImageFolder(root, v2.Compose(steps), loader=decode)
    return torch.utils.data.DataLoader(
        dataset, batch, True, num_workers=workers, pin_memory=device == "cuda"
    )


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Keeps all of this process's threads, and those that they start, to some of its cores."""

    def confine(cores: list[int]) -> None:
        for thread in os.listdir("/proc/self/task"):
            os.sched_setaffinity(int(thread), cores)

    confine(CORES[:count])
    try:
        yield
    finally:
        confine(CORES)


def endless(loader: Iterable[Any]) -> Iterator[Any]:
    while True:
        yield from loader


def rate(
    loader: Iterable[Any],
    device: str,
    seconds: float,
    untimed: int,
    consume: Callable[[Any, Any], object] = lambda pictures, labels: None,
) -> float:
    """Returns the pictures a second that reach the device, after so many untimed batches."""
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    count, start = 0, 0.0
    for number, (pictures, labels) in enumerate(endless(loader)):
        consume(pictures.to(device, non_blocking=True), labels.to(device, non_blocking=True))
        count += len(pictures)
        if number < untimed:
            wait()
            count, start = 0, time.perf_counter()
        elif time.perf_counter() - start > seconds:
            break
    wait()
    return count / (time.perf_counter() - start)


def time_gpu(root: Path, seconds: float) -> None:
    print("\n| Files a second | pixfuse, 8 cores | torchvision, all cores | Lead |")
    print("|---|---|---|---|")
    for name, is_heavy in RECIPES.items():
        on_gpu, on_cpu = (next(iter(ours(root, is_heavy, device)))[0] for device in ("cuda", "cpu"))
        if not torch.equal(on_gpu.cpu(), on_cpu):
            sys.exit(f"{name}: the GPU's batch isn't the CPU's")
        with on_cores(8):
            our = rate(ours(root, is_heavy, "cuda", threads=8), "cuda", seconds, 40)
        their = rate(theirs(root, is_heavy, "cuda", len(CORES)), "cuda", 2 * seconds, len(CORES))
        print(f"| {name} | {our:.0f} | {their:.0f} | {our / their:.1f}× |", flush=True)


def time_cpu(root: Path, seconds: float) -> None:
    print("\n| Files a second on one core | pixfuse | torchvision | Lead |\n|---|---|---|---|")
    torch.set_num_threads(1)
    with on_cores(1):
        for name, is_heavy in RECIPES.items():
            our = rate(ours(root, is_heavy, "cpu", 32, threads=1), "cpu", seconds, 4)
            their = rate(theirs(root, is_heavy, "cpu", 0, 32), "cpu", seconds, 4)
            print(f"| {name} | {our:.0f} | {their:.0f} | {our / their:.1f}× |", flush=True)


def gpu_mib_outside_torch() -> float:
    free, total = torch.cuda.mem_get_info()
    return float(total - free - torch.cuda.memory_reserved()) / 2**20


def time_training(root: Path, seconds: float) -> None:
    model = torchvision.models.resnet50().to("cuda", memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)

    def train(pictures: Any, labels: Any) -> None:
        with torch.autocast("cuda", torch.bfloat16):
            scores = model(pictures.contiguous(memory_format=torch.channels_last))
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(scores, labels).backward()
        optimizer.step()

    constant = (torch.randn(BATCH, 3, 224, 224).cuda(), torch.zeros(BATCH).long().cuda())
    feeds = {
        "constant data": ([constant], 3),
        "pixfuse": (ours(root, False, "cuda"), 3),
        "torchvision": (theirs(root, False, "cuda", len(CORES)), 2 * len(CORES)),
    }
    print("\n| ResNet-50, fed by | Pictures a second | GPU memory outside PyTorch, MiB |")
    print("|---|---|---|")
    for name, (loader, untimed) in feeds.items():
        speed = rate(loader, "cuda", seconds, untimed, train)
        print(f"| {name} | {speed:.0f} | {gpu_mib_outside_torch():.0f} |", flush=True)


def watch_memory(root: Path, device: str, items: int) -> None:
    print("\n| After so many items | Resident, MiB | GPU memory outside PyTorch, MiB |")
    print("|---|---|---|")
    batches = endless(ours(root, True, device))
    seen = 0
    for _ in range(5):
        seen += sum(len(batch[0]) for batch in itertools.islice(batches, -(-items // 5 // BATCH)))
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        resident = pages * os.sysconf("SC_PAGE_SIZE") / 2**20
        on_gpu = gpu_mib_outside_torch() if device == "cuda" else 0
        print(f"| {seen} | {resident:.0f} | {on_gpu:.0f} |", flush=True)


def seconds_of(call: Callable[[], object], device: str) -> float:
    """Times a call. A GPU's calls are queued behind a wait, so that the host's time is left out."""
    if device == "cpu":
        return statistics.median(timeit.repeat(call, number=1, repeat=15))
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    call()
    torch.cuda._sleep(10**7)
    start.record()
    for _ in range(30):
        call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3 / 30


def time_matching_resizes(device: str) -> None:
    def microseconds(steps: pf.Pipeline, pictures: Any) -> float:
        given: Any = {"layout": "NHWC"} if len(pictures) > 1 else {}
        pictures = pictures.squeeze(0)
        out = steps(pictures, **given)
        return 1e6 * seconds_of(lambda: steps(pictures, out=out, threads=1, **given), device)

    print(f"\n| Resize on {device} | Default, µs | `match=torchvision`, µs | Ratio |")
    print("|---|---|---|---|")
    shapes = [
        (64, 375, 500, 256),
        (1, 1080, 1920, 256),
        (1, 2160, 3840, 1080),
        (1, 2160, 3840, 224),
    ]
    for (count, height, width, short), name in itertools.product(shapes, ("linear", "cubic")):
        pictures = torch.randint(256, (count, height, width, 3), dtype=torch.uint8, device=device)
        usual, matching = (
            microseconds(pf.Pipeline(f"resize(short={short}, filter={name}{more})"), pictures)
            for more in ("", ", match=torchvision")
        )
        row = f"{count} of {width}×{height} to {short}, {name}"
        print(f"| {row} | {usual:.0f} | {matching:.0f} | {matching / usual:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", type=Path)
    parser.add_argument("parts", nargs="+", choices=["train", "load", "memory", "resize"])
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--seconds", type=float, default=5, help="how long each row is timed")
    parser.add_argument("--items", type=int, default=10**6, help="how many items memory takes")
    arguments = parser.parse_args()
    device, seconds = arguments.device, arguments.seconds
    print(f"torchvision {torchvision.__version__} on {len(CORES)} cores")
    with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as top:
        root = Path(top)
        make_folder(root / "class", 51200, 512, partial(write_small, read(arguments.photograph)))
        parts: dict[str, Callable[[], None]] = {
            "train": partial(time_training, root, seconds),
            "load": partial(time_gpu if device == "cuda" else time_cpu, root, seconds),
            "memory": partial(watch_memory, root, device, arguments.items),
            "resize": partial(time_matching_resizes, device),
        }
        for part in arguments.parts:
            parts[part]()


if __name__ == "__main__":
    main()
