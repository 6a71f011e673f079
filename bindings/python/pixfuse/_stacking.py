"""The parts of `Pipeline.batch`: each item's own arguments, and batches of files."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _core
from ._batches import loader_options
from ._calls import as_numbers, usual_threads
from ._errors import ArgumentError
from ._frameworks import receiver_for
from ._records import Record, checked_file, listed


def _one_each(name: str, values: Any, pictures: list[Any]) -> list[Any]:
    values = listed(values)
    if not isinstance(values, Iterable):
        raise ArgumentError(f"{name} must have an item for each picture")
    items = [listed(item) for item in values]
    if len(items) != len(pictures):
        raise ArgumentError(f"{name} has {len(items)} items, for {len(pictures)} pictures")
    return items


def own_numbers(numbers: Mapping[str, Any] | None, pictures: list[Any]) -> dict[str, list[Any]]:
    """Returns the named numbers that have a value for each picture."""
    return {
        name: _one_each(f"${name}", value, pictures)
        for name, value in (numbers or {}).items()
        if getattr(value, "ndim", isinstance(value, Sequence))
    }


def describe_items(
    call: _core.Call, pictures: list[Any], crops: Any, flips: Any, numbers: Mapping[str, Any] | None
) -> None:
    """Gives the call each picture's crop, flip and numbers, and the numbers that they share."""
    numbers = numbers or {}
    own = own_numbers(numbers, pictures)
    call.set_numbers(as_numbers({name: numbers[name] for name in numbers.keys() - own.keys()}))
    boxes = None if crops is None else _one_each("crops", crops, pictures)
    mirrored = None if flips is None else _one_each("flips", flips, pictures)
    for i, flip in enumerate(mirrored or ()):
        if not isinstance(flip, bool):
            raise ArgumentError(f"flips[{i}] is {flip!r:.30}; it must be True or False")
    for i in range(len(pictures)):
        values = as_numbers({name: own[name][i] for name in own}) if own else {}
        try:
            call.set_item(i, boxes and boxes[i], bool(mirrored and mirrored[i]), values)
        except TypeError:
            raise ArgumentError(
                f"crops[{i}] must be 4 whole numbers: x, y, width, height"
            ) from None


def batch_of_files(
    steps: _core.Steps,
    files: list[Any],
    numbers: Mapping[str, Any] | None,
    device: object,
    threads: int,
    draws: tuple[int, int, int],
    framework: str | None,
) -> Any:
    """Makes one batch as a Loader does. `draws` are the seed, the epoch and the first index."""
    is_on_gpu = str(device).startswith("cuda")
    receiver = receiver_for(framework or ("torch" if is_on_gpu else "numpy"), device)
    seed, epoch, index = draws
    options = loader_options(
        receiver.device, seed=seed, numbers=as_numbers(numbers), threads=threads or usual_threads()
    )
    records = [Record(checked_file(file, f"picture {i}")) for i, file in enumerate(files)]
    try:
        batch = _core.make_batch(records, steps, options, epoch, index, receiver.stream())
    except TypeError:
        raise ArgumentError("epoch and index must be whole numbers, at least 0") from None
    return receiver.tensor(batch.pictures())
