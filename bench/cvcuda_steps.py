"""What CV-CUDA does for each row of the steps' benchmark."""

from collections.abc import Callable
from typing import Any

import cvcuda
import numpy as np
import torch
from step_rows import Row

# Takes a target and a source.
Call = Callable[[Any, Any], object]

EDGE = cvcuda.Border.REPLICATE
CONVERSIONS = {
    "gray": "RGB2GRAY",
    "swizzle": "RGB2BGR",
    "to_hsv": "RGB2HSV_FULL",
    "from_hsv": "HSV2RGB_FULL",
    "to_lab": "RGB2Lab",
    "from_lab": "Lab2RGB",
    "to_ycbcr": "RGB2YUV",
    "from_ycbcr": "YUV2RGB",
}


def wrapped(picture: Any) -> Any:
    return cvcuda.as_tensor(picture.reshape(1, *picture.shape[:2], -1), "NHWC")


def operator_for(row: Row, size: tuple[int, int]) -> tuple[str, list[Any], dict[str, Any]] | None:
    """Returns the name of CV-CUDA's operator, and its arguments after the two pictures."""
    given = row.arguments
    side = (2 * given.get("radius", 0) + 1,) * 2
    sigma = given.get("sigma", 2)
    how = getattr(cvcuda.Interp, given.get("filter", "linear").upper())
    if row.step in CONVERSIONS and row.channels == "rgb":
        return "cvtcolor", [getattr(cvcuda.ColorConversion, CONVERSIONS[row.step])], {}
    if row.step in ("dilate", "erode") and "shape" not in given:
        kind = getattr(cvcuda.MorphologyType, row.step.upper())
        return "morphology", [kind, side, (-1, -1)], {"border": EDGE}
    if row.step == "resize" and given.get("antialias", True) and given.get("filter") != "area":
        return "hq_resize", [], {"antialias": True, "interpolation": how}
    cosine, sine = np.cos(np.pi / 6), np.sin(np.pi / 6)
    turn = np.array([[cosine, sine], [-sine, cosine]])
    middle = np.array(size) / 2
    turn = np.column_stack([turn, middle - turn @ middle])
    matrix = np.array(given.get("matrix", turn), np.float32).reshape(-1, 3)
    operators: dict[str, tuple[str, list[Any], dict[str, Any]]] = {
        "box_blur": ("averageblur", [side], {"border": EDGE}),
        "gaussian_blur": (
            "gaussian",
            [(2 * int(np.ceil(3 * sigma)) + 1,) * 2, (sigma, sigma), EDGE],
            {},
        ),
        "median": ("median_blur", [side], {}),
        "bilateral": ("bilateral_filter", [7, 0.12 * row.white, 2, EDGE], {}),
        "resize": ("resize", [how], {}),
        "flip": ("flip", [int(given.get("direction") == "horizontal")], {}),
        "warp_affine": ("warp_affine", [matrix, how], {}),
        "warp_perspective": (
            "warp_perspective",
            [matrix, how],
            {"border_mode": EDGE, "border_value": np.zeros(4, np.float32)},
        ),
        "clahe": ("clahe", [2.0], {}),
        "equalize": ("histogrameq", [], {}),
        "convert": ("convertto", [1.2, 0], {}),
        "brightness": ("convertto", [1.2, 0], {}),
        "pad": ("copymakeborder", [EDGE], {"top": 16, "left": 16}),
        "laplacian": ("laplacian", [1, 1.0, EDGE], {}),
    }
    if "expand" in given:
        operators["rotate"] = ("warp_affine", [matrix, how], {"border_mode": EDGE})
    return operators.get(row.step)


def cvcuda_call(row: Row, sources: list[Any], outs: list[Any]) -> Callable[[int], object] | None:
    """Returns a function that runs the row on one pair of pictures, if CV-CUDA takes its format."""
    found = operator_for(row, (sources[0].shape[1], sources[0].shape[0]))
    if found is None:
        return None
    name, arguments, options = found
    operator = getattr(cvcuda, f"{name}_into")
    stream = cvcuda.as_stream(torch.cuda.current_stream().cuda_stream)
    try:
        pairs = [(wrapped(out), wrapped(source)) for out, source in zip(outs, sources, strict=True)]
        operator(*pairs[0], *arguments, **options, stream=stream)
    except RuntimeError:
        return None
    return lambda i: operator(*pairs[i], *arguments, **options, stream=stream)
