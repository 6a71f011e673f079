"""Loader, which turns a data set of picture files into batches of tensors."""

from __future__ import annotations

import atexit
import os
import sys
import warnings
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from . import _core
from ._batches import Batch, batch_of, loader_options
from ._calls import as_numbers, usual_threads
from ._datasets import Dataset
from ._errors import ArgumentError, reworded
from ._frameworks import receiver_for
from ._pipeline import Pipeline, as_pipeline
from ._records import Reader
from ._types import Framework

_loaders: weakref.WeakSet[Loader] = weakref.WeakSet()


@atexit.register
def _stop_all() -> None:
    """Ends the loaders' threads, which mustn't call Python while it shuts down."""
    for loader in list(_loaders):
        loader.close()


class Skipped(NamedTuple):
    """An item that couldn't be read. `name` is its path, if it has one."""

    name: str
    reason: str


def _process_group() -> tuple[int, int]:
    """Returns the rank and the size of torch.distributed's group, if there is one."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


def _share_of_cores() -> int:
    """Returns this process's share of the cores, if torchrun has started several, or else 0."""
    processes = os.environ.get("LOCAL_WORLD_SIZE", "1")
    if not processes.isdigit() or int(processes) <= 1:
        return usual_threads()
    share = (os.cpu_count() or 1) // int(processes)
    return max(min(share, len(os.sched_getaffinity(0))) if sys.platform == "linux" else share, 1)


class Loader:
    """Reads, decodes and transforms pictures ahead of a training loop, and yields Batches.

    What it yields depends only on the seed and the epoch. Each `for` loop over it runs the next
    epoch, unless `set_epoch` or `load_state_dict` has chosen one.
    """

    def __init__(
        self,
        dataset: Dataset | Sequence[Any] | Any,
        pipeline: Pipeline | str,
        batch_size: int = 1,
        shuffle: bool = False,
        *,
        labels: Sequence[Any] | Any = None,
        seed: int = 0,
        device: str | object = "cpu",
        framework: Framework = "torch",
        drop_last: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        errors: Literal["skip", "raise"] = "skip",
        mixup: float = 0,
        cutmix: float = 0,
        num_classes: int | None = None,
        mask_fill: int = 0,
        with_valid: bool = False,
        with_matrix: bool = False,
        to_rgb: bool = True,
        orient: bool = True,
        numbers: Mapping[str, float] | None = None,
        threads: int = 0,
        prefetch: int | None = None,
        memory: int | None = None,
        max_pixels: int | None = None,
    ) -> None:
        """Prepares a loader. No picture is read until a loop starts.

        dataset: What `image_folder` or `tar_shards` gives, or anything with a length and indices.
            An item is a path or a file's bytes; a pair of that and a label; or a mapping with
            "image" and any of "label", "mask", "boxes" and "keypoints".
        pipeline: The steps for each picture. They must give all of a batch one size.
        labels: A label for each item, in place of its own.
        device: "cpu", "cuda" or "cuda:N": where the work is done, and the batches lie.
        drop_last: Leaves out an epoch's last batch if it isn't full.
        rank, world_size: Which share of each epoch to take. By default, torch.distributed's.
        errors: Whether a bad item is skipped, and listed in `skipped`, or raises its error.
        mixup, cutmix: The alpha of each. The labels are then rows of `num_classes` shares.
        mask_fill: A mask's value where the picture is padded, or has an empty corner.
        with_valid, with_matrix: Whether batches have `valid`, and `matrices`.
        to_rgb: Whether each picture is first made 8-bit RGB, as by Pillow's convert("RGB").
        orient: Whether pictures are turned upright by their EXIF orientation.
        numbers: The value of each `$name` in the pipeline.
        threads: The most CPU threads to use. 0 is this process's share of the cores.
        prefetch: How many batches may be ready or being made; by default 3.
        memory: The bytes for the files and pictures that are being worked on; by default 768 MiB.
        max_pixels: A picture with more pixels is bad; by default 2**28.
        """
        if errors not in ("skip", "raise"):
            raise ArgumentError(f"errors is {errors!r:.30}; it must be 'skip' or 'raise'")
        if (rank is None) != (world_size is None):
            raise ArgumentError("give both rank and world_size, or neither")
        if rank is None:
            rank, world_size = _process_group()
        self.dataset = dataset
        self.batch_size = batch_size
        self._receiver = receiver_for(framework, device)
        self._classes = num_classes or len(getattr(dataset, "classes", ())) or None
        self._options = loader_options(
            self._receiver.device,
            batch_size=batch_size,
            shuffle=bool(shuffle),
            seed=seed,
            drop_last=bool(drop_last),
            rank=rank,
            world_size=world_size,
            skip_bad=errors == "skip",
            mixup=mixup,
            cutmix=cutmix,
            mask_fill=mask_fill,
            with_valid=bool(with_valid),
            with_matrix=bool(with_matrix),
            to_rgb=bool(to_rgb),
            orient=bool(orient),
            numbers=as_numbers(numbers),
            threads=threads or _share_of_cores(),
            prefetch=prefetch,
            memory=memory,
            max_pixels=max_pixels,
        )
        if isinstance(dataset, Dataset) and labels is None:
            native = dataset._native
        else:
            # The native data set only borrows the reader.
            self._reader = Reader(dataset, labels, errors == "skip")
            native = _core.Dataset(len(dataset), self._reader)
        self._native = _core.Loader(native, as_pipeline(pipeline)._steps, self._options)
        self._epoch = 0
        self._position = 0
        self._has_begun = False
        self._loop: object = None
        self._has_warned = False
        _loaders.add(self)

    def __len__(self) -> int:
        """The number of batches in an epoch, for this rank."""
        return self._native.size()

    @property
    def epoch(self) -> int:
        """The epoch that is running or ran last, or that has been chosen for the next loop."""
        return self._epoch

    @property
    def skipped(self) -> list[Skipped]:
        """The bad items that have been met so far, each once, in the data set's order."""
        return [Skipped(name, reworded(reason)) for _, name, reason in self._native.skipped()]

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next loop's epoch. One that `load_state_dict` has restored still resumes."""
        if not hasattr(epoch, "__index__") or not 0 <= epoch < 2**63:
            raise ArgumentError(f"epoch is {epoch!r:.30}; it must be a whole number, at least 0")
        if self._has_begun or epoch != self._epoch:
            self._position = 0
        self._epoch, self._has_begun = int(epoch), False

    def _identity(self) -> dict[str, int]:
        """The settings that an epoch's order depends on."""
        options = self._options
        return {
            "seed": options.seed,
            "items": len(self.dataset),
            "shuffle": options.shuffle,
            "world_size": options.world_size,
            "mixes": bool(options.mixup or options.cutmix),
        }

    def state_dict(self) -> dict[str, int]:
        """Returns the place after the last batch that was yielded, as plain numbers."""
        has_ended = self._has_begun and self._position == self._native.length()
        epoch, position = (self._epoch + 1, 0) if has_ended else (self._epoch, self._position)
        return {"epoch": epoch, "position": position, **self._identity()}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Has the next loop resume at the place that `state_dict` gave."""
        if not {"epoch", "position"} <= state.keys():
            raise ArgumentError("the state must be what state_dict returned")
        for name, own in self._identity().items():
            if state["position"] and state.get(name, own) != own:
                raise ArgumentError(
                    f"the state has {name}={state[name]}, but this loader has {own}, so its order "
                    "differs; start the next epoch with set_epoch"
                )
        self.set_epoch(state["epoch"])
        self._position = min(state["position"], self._native.length())

    def close(self) -> None:
        """Ends any loop's work, and frees the batches that were made ahead."""
        self._loop = None
        self._native.stop()

    def __iter__(self) -> Iterator[Batch]:
        if self._has_begun:
            self.set_epoch(self._epoch + 1)
        self._has_begun = True
        self._loop = object()
        return self._batches(self._loop, self._epoch, self._position)

    def _batches(self, loop: object, epoch: int, position: int) -> Iterator[Batch]:
        def is_current() -> bool:
            if self._loop is not loop:
                raise ArgumentError("the loader was closed, or another loop over it has started")
            return True

        try:
            is_current()
            self._native.start(epoch, position)
            while is_current() and (batch := self._next()) is not None:
                yield batch
        finally:
            if self._loop is loop:
                self.close()

    def _next(self) -> Batch | None:
        native = self._native.next(self._receiver.stream())
        if self._has_begun:
            self._position = self._native.position()
        if not self._has_warned and (skipped := self.skipped):
            self._has_warned = True
            name, reason = skipped[0]
            warnings.warn(f"skipped {name}: {reason}; loader.skipped lists all", stacklevel=3)
        return batch_of(native, self._receiver, self._options, self._classes) if native else None
