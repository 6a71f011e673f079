"""Makes the pipeline that a pretrained model's published preprocessing stands for."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from ._errors import ArgumentError, MissingFileError
from ._pipeline import Pipeline
from .ops import _FUNCTIONS

_HALVES = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
_CLIP = {
    "image_mean": [0.48145466, 0.4578275, 0.40821073],
    "image_std": [0.26862954, 0.26130258, 0.27577711],
    "size": {"shortest_edge": 224},
    "default_to_square": False,
    "crop_size": 224,
    "do_center_crop": True,
    "do_convert_rgb": True,
}
# What each of transformers' processors assumes where its config is silent.
_USUAL = {
    "do_resize": True,
    "resample": 3,
    "default_to_square": True,
    "do_center_crop": False,
    "crop_size": None,
    "do_rescale": True,
    "rescale_factor": 1 / 255,
    "do_normalize": True,
    "do_convert_rgb": False,
    "do_pad": False,
    "pad_size": None,
}
_PROCESSORS: dict[str, dict[str, Any]] = {
    "ViT": {**_HALVES, "size": 224, "resample": 2},
    "DeiT": {**_HALVES, "size": 256, "crop_size": 224, "do_center_crop": True},
    "Siglip": {
        **_HALVES,
        "size": {"height": 224, "width": 224},
        "default_to_square": False,
        "do_convert_rgb": True,
    },
    "CLIP": _CLIP,
    "Bit": _CLIP,
    "ConvNext": {**_HALVES, "size": 384, "default_to_square": False, "crop_pct": 224 / 256},
    "Detr": {
        **_IMAGENET,
        "size": 800,
        "max_size": 1333,
        "resample": 2,
        "default_to_square": False,
        "do_pad": True,
    },
}
_FIRST_VIT_SETTINGS = {"do_resize", "size", "resample", "do_normalize", "image_mean", "image_std"}
# These say how results and annotations are packed, and change no pixel.
_IGNORED = {
    "image_processor_type",
    "feature_extractor_type",
    "processor_class",
    "_processor_class",
    "_valid_processor_keys",
    "format",
    "do_convert_annotations",
    "return_segmentation_masks",
    "data_format",
    "input_data_format",
    "device",
    "disable_grouping",
    "return_tensors",
    "image_seq_length",
    "transformers_version",
}
_PILLOW_FILTERS = {0: "nearest", 1: "lanczos", 2: "linear", 3: "cubic", 4: "area"}
_TIMM_FILTERS = {
    "nearest": "nearest",
    "lanczos": "lanczos",
    "bilinear": "linear",
    "bicubic": "cubic",
    "box": "area",
}
_TIMM_SETTINGS = {"input_size", "interpolation", "mean", "std", "crop_pct", "crop_mode"}


def _step(name: str, *by_place: Any, **by_name: Any) -> Pipeline:
    return _FUNCTIONS[name](*by_place, **by_name)


def _has_older(package: str, release: tuple[int, int]) -> bool:
    """Whether a package is installed, and is older than a release."""
    try:
        return tuple(map(int, re.findall(r"\d+", metadata.version(package))[:2])) < release
    except metadata.PackageNotFoundError:
        return False


def _match_for(library: str) -> str:
    return f"{library}_pillow12" if _has_older("pillow", (13, 0)) else library


def _refuse(name: str, value: object, known: str) -> ArgumentError:
    return ArgumentError(f"from_pretrained: {name} is {value!r:.60}; pixfuse knows only {known}")


def _refuse_unknown(config: Mapping[str, Any], known: set[str]) -> None:
    if unknown := sorted(name for name in config.keys() - known if config[name] is not None):
        raise ArgumentError(
            f"from_pretrained: pixfuse doesn't know the setting {', '.join(unknown)}"
        )


def _sides(name: str, size: Any, is_square: bool = True) -> dict[str, int]:
    """Returns a size in any of the forms that configs have, as a mapping."""
    if isinstance(size, int):
        return {"height": size, "width": size} if is_square else {"shortest_edge": size}
    if isinstance(size, list | tuple) and len(size) == 2:
        return {"height": size[0], "width": size[1]}
    if isinstance(size, Mapping):
        return {side: length for side, length in size.items() if length is not None}
    raise _refuse(name, size, "a number, or sides by their names")


def _box(name: str, size: Any) -> tuple[int, int]:
    sides = _sides(name, size)
    if sides.keys() != {"height", "width"}:
        raise _refuse(name, size, "a height and a width")
    return sides["width"], sides["height"]


def _resizing(config: Mapping[str, Any]) -> Pipeline:
    if config["resample"] not in _PILLOW_FILTERS:
        raise _refuse("resample", config["resample"], "0 to 4")
    how = {"filter": _PILLOW_FILTERS[config["resample"]], "match": _match_for("transformers")}
    size = _sides("size", config["size"], config["default_to_square"])
    if isinstance(config["size"], int) and config.get("max_size"):
        size["longest_edge"] = config["max_size"]
    if "crop_pct" in config and "shortest_edge" in size:
        # ConvNeXt crops small pictures from a larger resize, and squashes large ones.
        side = size["shortest_edge"]
        if side >= 384:
            return _step("resize", side, side, **how)
        larger = _step("resize", short=int(side / config["crop_pct"]), **how)
        return larger | _step("center_crop", side, match="transformers")
    if size.keys() == {"height", "width"}:
        return _step("resize", size["width"], size["height"], **how)
    if size.keys() == {"max_height", "max_width"}:
        return _step("resize", size["max_width"], size["max_height"], fit="contain", **how)
    if size.keys() - {"longest_edge"} == {"shortest_edge"}:
        return _step("resize", short=size["shortest_edge"], max=size.get("longest_edge"), **how)
    raise _refuse("size", size, "height and width, shortest_edge, or max_height and max_width")


def _from_transformers(given: Mapping[str, Any]) -> Pipeline:
    # ViT's first configs name no processor. Every other processor saved settings of its own.
    unnamed = "ViT" if "size" in given and given.keys() <= _FIRST_VIT_SETTINGS else None
    name = str(given.get("image_processor_type") or given.get("feature_extractor_type") or unnamed)
    family = name.partition("ImageProcessor")[0].partition("FeatureExtractor")[0]
    if family not in _PROCESSORS:
        raise _refuse("the processor", name, f"those of {', '.join(_PROCESSORS)}")
    config = {**_USUAL, **_PROCESSORS[family]}
    _refuse_unknown(given, config.keys() | _IGNORED)
    config |= {key: value for key, value in given.items() if key in config and value is not None}
    if not config["do_rescale"] or config["rescale_factor"] != 1 / 255:
        raise _refuse("the rescaling", config["do_rescale"] and config["rescale_factor"], "1/255")

    flattens = config["do_convert_rgb"] and not _has_older("transformers", (5, 21))
    steps = _step("flatten" if flattens else "drop_alpha")
    if config["do_resize"]:
        steps |= _resizing(config)
    if config["do_center_crop"]:
        steps |= _step("center_crop", *_box("crop_size", config["crop_size"]), match="transformers")
    statistics = (
        (config["image_mean"], config["image_std"]) if config["do_normalize"] else ([0] * 3, 1)
    )
    steps |= _step("normalize", *statistics)
    if config["do_pad"] and config["pad_size"]:
        steps |= _step("pad_to", *_box("pad_size", config["pad_size"]))
    return steps


def _from_timm(config: Mapping[str, Any]) -> Pipeline:
    _refuse_unknown(config, _TIMM_SETTINGS)
    size = config["input_size"]
    height, width = size[-2:] if isinstance(size, list | tuple) else (size, size)
    interpolation = config.get("interpolation") or "bilinear"
    if interpolation not in _TIMM_FILTERS:
        raise _refuse("interpolation", interpolation, ", ".join(_TIMM_FILTERS))
    how = {"filter": _TIMM_FILTERS[interpolation], "match": _match_for("torchvision")}
    across, down = (
        math.floor(side / (config.get("crop_pct") or 0.875)) for side in (width, height)
    )
    mode = config.get("crop_mode") or "center"
    if mode == "squash":
        resize = _step("resize", across, down, **how)
    elif mode == "center" and across == down:
        resize = _step("resize", short=across, **how)
    else:
        raise _refuse("crop_mode", mode, "squash, and center for a square input")
    mean, deviation = (config.get(name) or _IMAGENET[f"image_{name}"] for name in ("mean", "std"))
    return (
        _step("drop_alpha")
        | resize
        | _step("center_crop", width, height)
        | _step("normalize", mean, deviation)
    )


def _read_config(path: Path) -> Any:
    if path.is_dir():
        names = ("preprocessor_config.json", "processor_config.json", "config.json")
        path = next((path / name for name in names if (path / name).exists()), path / names[0])
    if not path.exists():
        raise MissingFileError(
            f"{path}: there is no such file; for a model on a hub, download its config first"
        )
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ArgumentError(f"{path}: it isn't JSON: {error}") from None


def from_pretrained(source: str | os.PathLike[str] | Mapping[str, Any]) -> Pipeline:
    """Returns the pipeline that gives what a model's own Pillow preprocessing does.

    It follows the installed releases of Pillow and transformers, or else the newest.

    source: A Hugging Face preprocessor_config.json, a model's folder, or such a config as a
        mapping; or what timm.data.resolve_data_config returns. A setting that pixfuse doesn't know
        is an error.
    """
    config = _read_config(Path(source)) if isinstance(source, str | os.PathLike) else source
    if not isinstance(config, Mapping):
        raise ArgumentError(
            f"from_pretrained: the config is a {type(config).__name__}, not a mapping"
        )
    if isinstance(model := config.get("pretrained_cfg"), Mapping):
        # The config of a timm model also describes its weights and its classes.
        config = {name: model[name] for name in _TIMM_SETTINGS & model.keys()}
    config = config.get("image_processor", config)
    return _from_timm(config) if "input_size" in config else _from_transformers(config)
