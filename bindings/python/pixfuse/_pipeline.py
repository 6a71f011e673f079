"""Pipeline, a chain of steps that can be called on pictures."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _core
from ._calls import add_input, as_numbers, name_inputs, run_into, start
from ._errors import ArgumentError, ArrayTypeError
from ._image import Image, ImageKind
from ._kinds import NUMPY, kind_of, register
from ._pillow import PillowKind

register("PIL", PillowKind)
register("pixfuse", ImageKind)


class Pipeline:
    """A chain of steps. It is immutable, may be shared between threads, and pickles as its text."""

    __slots__ = ("_steps",)

    def __init__(self, text: str = "copy") -> None:
        """Parses pipeline text, such as "gray | box_blur(5)"."""
        if not isinstance(text, str):
            raise ArrayTypeError(
                f"a pipeline is text, such as 'gray', or a step's call, not a {type(text).__name__}"
            )
        self._steps = _core.Steps(text)

    def __or__(self, second: Pipeline) -> Pipeline:
        if not isinstance(second, Pipeline):
            return NotImplemented
        both = Pipeline.__new__(Pipeline)
        both._steps = self._steps.then(second._steps)
        return both

    def __str__(self) -> str:
        return self._steps.text

    def __repr__(self) -> str:
        return f"Pipeline({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other) if isinstance(other, Pipeline) else NotImplemented

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[type[Pipeline], tuple[str]]:
        return Pipeline, (str(self),)

    def __call__(
        self,
        picture: Any = None,
        *,
        out: Any = None,
        layout: str | None = None,
        channels: str | None = None,
        numbers: Mapping[str, float] | None = None,
        inputs: Mapping[str, Any] | None = None,
        device: str | None = None,
        threads: int = 0,
    ) -> Any:
        """Runs the pipeline, and returns the same kind of array, on the same device.

        picture: An array of NumPy, PyTorch, CuPy or JAX, a Pillow image or an Image. A pipeline
            that starts with a source needs none, and makes an Image.
        out: Where to store the result, in its own dtype and channels. It may be `picture`.
        layout: HW or HWC by default; else CHW, or for a batch NHW, NHWC or NCHW.
        channels: The order of colours, such as "bgr" or "rgba", in the picture and the result; or
            "data". Without it, two or four channels have alpha only if they are uint8 and last.
        numbers: The value of each `$name` that is a number.
        inputs: The picture of each other `$name`.
        device: "cpu", "cuda" or "cuda:N". By default, where the picture lies.
        threads: The most CPU threads to use; 0 is one for each core.
        """
        like = out if picture is None else picture
        if picture is None and self._steps.needs_input:
            raise ArgumentError("the pipeline needs a picture, unless it starts with a source")
        kind = NUMPY if like is None else kind_of(like)
        stream = kind.stream(like)
        call = start(self._steps, channels, device, stream, threads)
        if picture is None:
            call.add_no_input(layout)
        else:
            add_input(call, picture, layout, stream)
        if numbers:
            call.set_numbers(as_numbers(numbers))
        if inputs is not None:
            name_inputs(call, inputs, layout, stream)
        if out is not None:
            self._refuse_numbers("out= is for a picture")
            run_into(call, out, stream)
            return out
        if like is None and not self._steps.measures:
            return Image._of(
                call.run_to_image("cpu" if device in (None, "auto") else str(device), True)
            )
        return kind.fill_new(like, call)

    def batch(
        self,
        pictures: Iterable[Any],
        *,
        crops: Sequence[Sequence[int]] | None = None,
        flips: Sequence[bool] | None = None,
        out: Any = None,
        layout: str | None = None,
        channels: str | None = None,
        numbers: Mapping[str, float | Sequence[float]] | None = None,
        device: str | None = None,
        threads: int = 0,
    ) -> Any:
        """Runs the pipeline on pictures of any sizes, and stacks the results, which must be alike.

        crops: Each picture's (x, y, width, height), which is taken first.
        flips: Whether each is then mirrored left to right.
        numbers: For each `$name`, one value or one for each picture.

        The other options are as in a call, and `layout` describes one picture. If the pictures are
        Images or Pillow images, the result is a NumPy array.
        """
        self._refuse_numbers("a batch of an array's pictures, with layout=, can measure")
        pictures = list(pictures)
        if not pictures or layout in ("NHW", "NHWC", "NCHW"):
            raise ArgumentError("a batch needs a picture or more, and layout= is that of one")
        kind = kind_of(pictures[0])
        stream = kind.stream(pictures[0])
        call = start(self._steps, channels, device, stream, threads)
        for picture in pictures:
            add_input(call, picture, layout, stream)
        call.stack()

        def listed(name: str, values: Any) -> list[Any]:
            values = values.tolist() if hasattr(values, "tolist") else values
            if not isinstance(values, Iterable):
                raise ArgumentError(f"{name} must have an item for each picture")
            items = [item.tolist() if hasattr(item, "tolist") else item for item in values]
            if len(items) != len(pictures):
                raise ArgumentError(f"{name} has {len(items)} items, for {len(pictures)} pictures")
            return items

        numbers = numbers or {}
        own = {
            name: listed(f"${name}", value)
            for name, value in numbers.items()
            if getattr(value, "ndim", isinstance(value, Sequence))
        }
        call.set_numbers(as_numbers({name: numbers[name] for name in numbers.keys() - own.keys()}))
        boxes = None if crops is None else listed("crops", crops)
        mirrored = None if flips is None else listed("flips", flips)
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
        if out is not None:
            run_into(call, out, stream)
            return out
        stacker = NUMPY if kind.is_self_described else kind
        return stacker.fill_new(pictures[0], call)

    def _refuse_numbers(self, advice: str) -> None:
        if self._steps.measures:
            raise ArgumentError(f"the pipeline yields numbers; {advice}")


def as_pipeline(pipeline: Pipeline | str) -> Pipeline:
    return pipeline if isinstance(pipeline, Pipeline) else Pipeline(pipeline)
