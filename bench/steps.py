"""Times every step in every format, beside OpenCV on the CPU or CV-CUDA on a GPU.

It prints a line for each row, and then how the rows that have a peer compare with it. Each result
is first checked: the GPU's against the CPU's, and the CPU's against a run in other strips.
"""

import argparse
import functools
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pixfuse as pf
from step_rows import (
    COMMON_FORMATS,
    FORMATS,
    MASK_STEPS,
    Row,
    mask_like,
    noise_for,
    options_for,
    rows_in,
    second_inputs,
)


class Times(NamedTuple):
    own_us: float
    peer_us: float | None
    copy_us: float | None = None


@dataclass
class Case:
    """A row, with its pictures on the host and the CPU's result."""

    row: Row
    pipeline: pf.Pipeline
    source: Any
    inputs: dict[str, Any]
    options: dict[str, Any]
    result: Any

    def call(
        self, source: Any, inputs: dict[str, Any], out: Any, /, **more: Any
    ) -> Callable[[], Any]:
        more |= {"inputs": inputs} if inputs else {}
        more |= {"out": out} if self.result.ndim > 1 else {}
        return functools.partial(self.pipeline, source, **self.options, **more)

    def check(self, result: Any) -> None:
        if result.tobytes() != self.result.tobytes():
            sys.exit(f"{self.row.format} {self.row.label}: the results differ")


def case_for(row: Row, source: Any, is_opaque: bool) -> Case | None:
    """Returns None if the step doesn't take the row's format."""
    pipeline = pf.Pipeline(row.text)
    if row.step in ("min", "max"):
        # A search ends early if it meets black or white, as it soon would in noise.
        source = source.clip(row.white / 255, row.white * 254 / 255).astype(source.dtype)
    if row.step in MASK_STEPS:
        source = mask_like(source, row.white)
    inputs = second_inputs(row, source.shape[1], source.shape[0], is_opaque)
    options = options_for(row)
    try:
        result = pipeline(source, inputs=inputs, threads=3, **options)
    except pf.Error:
        return None
    return Case(row, pipeline, source, inputs, options, result)


def time_on_cpu(case: Case, threads: int, seconds: float) -> Times:
    from opencv_steps import opencv_call

    out = np.empty_like(case.result)
    own = case.call(case.source, case.inputs, out, threads=threads)
    case.check(own())
    peer = opencv_call(case.row, case.source, case.inputs, out)
    times: dict[Callable[[], object], list[float]] = {call: [] for call in (own, peer) if call}
    end = time.perf_counter() + seconds
    while len(times[own]) < 3 or time.perf_counter() < end:
        for call, taken in times.items():
            start = time.perf_counter()
            call()
            taken.append(1e6 * (time.perf_counter() - start))
    return Times(statistics.median(times[own]), statistics.median(times[peer]) if peer else None)


class GpuTimer:
    """Times single calls by events, on so many pictures in turn that the L2 cache is cold."""

    COPY = """extern "C" __global__ void copy(const uint4* from, uint4* to, int count) {
      const int i = blockIdx.x * 256 + threadIdx.x;
      if (i < count) to[i] = from[i];
    }"""
    TURNS = 15

    def __init__(self) -> None:
        import cupy
        import torch

        self.torch = torch
        stream = torch.cuda.Stream()
        torch.cuda.set_stream(stream)
        cupy.cuda.ExternalStream(stream.cuda_stream).use()
        self.kernel = cupy.RawKernel(self.COPY, "copy")
        self.memory = cupy.empty((2 * self.TURNS, 1 << 29), np.uint8)

    def median_us(self, call: Callable[[int], object]) -> float:
        cuda = self.torch.cuda
        marks = [[cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(self.TURNS)]
        # CV-CUDA waits for another stream the first time that it meets a tensor.
        for i in range(self.TURNS):
            call(i)
        cuda.synchronize()
        # The calls are queued behind a wait, so that the host's time is left out.
        cuda._sleep(12_000_000)
        for i, (start, end) in enumerate(marks):
            start.record()
            call(i)
            end.record()

        cuda.synchronize()
        return 1e3 * float(statistics.median(start.elapsed_time(end) for start, end in marks))

    def copy_us(self, size_bytes: int) -> float:
        count = size_bytes // 32
        rows = list(self.memory)
        return self.median_us(
            lambda i: self.kernel(
                (-(-count // 256),), (256,), (rows[2 * i], rows[2 * i + 1], np.int32(count))
            )
        )

    def time(self, case: Case) -> Times:
        from cvcuda_steps import cvcuda_call

        def copies(array: Any) -> list[Any]:
            first = self.torch.from_numpy(array).cuda()
            return [first.clone() for _ in range(self.TURNS)]

        sources = copies(case.source)
        inputs = {name: copies(array) for name, array in case.inputs.items()}
        # A table goes to a buffer on the GPU, so that the call doesn't wait.
        columns = len(case.pipeline.columns)
        like = np.empty(1 + len(case.result) * columns) if columns else case.result
        outs = [self.torch.empty_like(out) for out in copies(like)]
        calls = [
            case.call(
                source,
                {name: pictures[i] for name, pictures in inputs.items()},
                out,
                **({"out": out} if columns else {}),
            )
            for i, (source, out) in enumerate(zip(sources, outs, strict=True))
        ]
        first = calls[0]()
        case.check(case.pipeline.rows_in(first) if columns else first.cpu().numpy())
        own = self.median_us(lambda i: calls[i]())
        peer = cvcuda_call(case.row, sources, outs)
        moved = sum(array.nbytes for array in (case.source, case.result, *case.inputs.values()))
        return Times(own, self.median_us(peer) if peer else None, self.copy_us(moved))


def cases_in(format_name: str, arguments: argparse.Namespace) -> Iterator[Case]:
    rows = list(rows_in([format_name], arguments.rows))
    if not rows:
        return
    width, height = map(int, arguments.size.split("x"))
    source = noise_for(rows[0], width, height, not arguments.translucent, 1)

    def prepared(row: Row) -> Case | None:
        case = case_for(row, source, not arguments.translucent)
        if case and arguments.device == "cuda":
            # This compiles the row's kernels.
            case.pipeline(source, inputs=case.inputs, device="cuda", **case.options)
        return case

    if arguments.device == "cuda":
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            yield from filter(None, list(pool.map(prepared, rows)))
    else:
        yield from filter(None, map(prepared, rows))


def summary(name: str, leads: list[float]) -> str:
    behind = sum(lead < 0.8 for lead in leads)
    return (
        f"# {name}: {len(leads)} rows with a peer, {statistics.geometric_mean(leads):.2f}× as the "
        f"geometric mean, {behind} under 0.8×, least {min(leads):.2f}×"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="?", default="", help="a pattern, as in 'rgb8 resize'")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--size", help="by default 1024x768, and on a GPU 3840x2160")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=0.1, help="how long a CPU's row is timed")
    parser.add_argument("--all-formats", action="store_true", help="sixteen, in place of seven")
    parser.add_argument("--translucent", action="store_true", help="random alpha, not opaque")
    arguments = parser.parse_args()
    timer: Callable[[Case], Times]
    if arguments.device == "cuda":
        arguments.size = arguments.size or "3840x2160"
        timer = GpuTimer().time
    else:
        import cv2

        cv2.setNumThreads(arguments.threads)
        arguments.size = arguments.size or "1024x768"
        timer = functools.partial(time_on_cpu, threads=arguments.threads, seconds=arguments.seconds)

    print("format\tstep\tpixfuse_us\tpeer_us\tlead\tcopy_us")
    leads: dict[str, list[float]] = {}
    for format_name in FORMATS if arguments.all_formats else COMMON_FORMATS:
        for case in cases_in(format_name, arguments):
            own, peer, copy = timer(case)
            lead = peer and peer / own
            figures = ["" if x is None else f"{x:.2f}" for x in (own, peer, lead, copy)]
            print(format_name, case.row.label, *figures, sep="\t", flush=True)
            if lead:
                for name in (format_name, "all"):
                    leads.setdefault(name, []).append(lead)
    for name in sorted(leads, key=lambda name: name == "all"):
        print(summary(name, leads[name]))


if __name__ == "__main__":
    main()
