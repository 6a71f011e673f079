"""What OpenCV does for each row of the steps' benchmark, by its fastest route."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from step_rows import Row

Call = Callable[[], object]

EDGE = cv2.BORDER_REPLICATE
FILTERS = {
    "nearest": cv2.INTER_NEAREST,
    "linear": cv2.INTER_LINEAR,
    "cubic": cv2.INTER_CUBIC,
    "area": cv2.INTER_AREA,
}
CONVERSIONS = {
    "to_hsv": cv2.COLOR_RGB2HSV_FULL,
    "from_hsv": cv2.COLOR_HSV2RGB_FULL,
    "to_lab": cv2.COLOR_RGB2Lab,
    "from_lab": cv2.COLOR_Lab2RGB,
    "to_ycbcr": cv2.COLOR_RGB2YCrCb,
    "from_ycbcr": cv2.COLOR_YCrCb2RGB,
}
MORPHOLOGY = {
    "dilate": cv2.MORPH_DILATE,
    "erode": cv2.MORPH_ERODE,
    "open": cv2.MORPH_OPEN,
    "close": cv2.MORPH_CLOSE,
    "morph_gradient": cv2.MORPH_GRADIENT,
    "top_hat": cv2.MORPH_TOPHAT,
    "black_hat": cv2.MORPH_BLACKHAT,
}
CURVES = {"gamma", "levels", "lut", "posterize", "solarize", "from_linear", "to_linear"}


def depth_of(array: Any) -> int:
    return int(getattr(cv2, f"CV_{8 * array.itemsize}{array.dtype.kind.upper().replace('I', 'S')}"))


def pixel_call(row: Row, source: Any, other: Any, out: Any) -> Call | None:
    white, count = row.white, source[0, 0].size
    if row.step in CURVES and row.dtype == "uint8":
        return partial(cv2.LUT, source, np.arange(256, dtype=np.uint8)[::-1].copy(), out)
    if row.step in CONVERSIONS and count == 3:
        return partial(cv2.cvtColor, source, CONVERSIONS[row.step], out)
    calls: dict[str, Call] = {
        "copy": partial(np.copyto, out, source),
        "invert": partial(cv2.subtract, (white,) * 4, source, out)
        if row.dtype == "float32"
        else partial(cv2.bitwise_not, source, out),
        "threshold": partial(cv2.threshold, source, white / 2, white, cv2.THRESH_BINARY, out),
        "add": partial(cv2.add, source, other, out),
        "subtract": partial(cv2.subtract, source, other, out),
        "difference": partial(cv2.absdiff, source, other, out),
        "multiply": partial(cv2.multiply, source, other, out, 1 / white),
        "divide": partial(cv2.divide, source, other, out, white),
        "blend": partial(cv2.addWeighted, source, 0.7, other, 0.3, 0, out),
        "in_range": partial(cv2.inRange, source, (0.2 * white,) * 4, (0.6 * white,) * 4),
        "auto_contrast": partial(cv2.normalize, source, out, 0, white, cv2.NORM_MINMAX),
    }
    # Python has no cv::Mat::convertTo. These two are the quickest ways to its arithmetic.
    scaled = ["brightness", "contrast", *(["convert"] if out.dtype != source.dtype else [])]
    for name in scaled:
        calls[name] = (
            partial(cv2.convertScaleAbs, source, out, 1.2)
            if out.dtype == np.uint8
            else partial(cv2.addWeighted, source, 1.2, source, 0, 0, out, depth_of(out))
        )
    if row.dtype == "float32":
        calls["gamma"] = partial(cv2.pow, source, 1 / 2.2, out)
    if count == 1:
        calls["otsu"] = partial(cv2.threshold, source, 0, white, cv2.THRESH_OTSU, out)
        calls["equalize"] = partial(cv2.equalizeHist, source, out)
        calls["clahe"] = partial(cv2.createCLAHE(2, (8, 8)).apply, source, out)
        calls["colormap"] = partial(cv2.applyColorMap, source, cv2.COLORMAP_VIRIDIS, out)
    if count >= 3:
        matrix = np.random.default_rng(0).random((count, count), np.float32) / 2
        for name in ("sepia", "color_matrix", "saturation"):
            calls[name] = partial(cv2.transform, source, matrix, out)
        calls["gray"] = partial(cv2.cvtColor, source, cv2.COLOR_RGB2GRAY, out[..., None][..., 0])
        calls["channel"] = partial(cv2.extractChannel, source, 1, out)
        calls["swizzle"] = partial(cv2.cvtColor, source, cv2.COLOR_RGBA2BGR, out)
    if count == 4:
        calls["gray"] = partial(cv2.cvtColor, source, cv2.COLOR_RGBA2GRAY)
        calls["drop_alpha"] = partial(cv2.cvtColor, source, cv2.COLOR_RGBA2RGB, out)
        calls["premultiply"] = partial(cv2.cvtColor, source, cv2.COLOR_RGBA2mRGBA, out)
        calls["unpremultiply"] = partial(cv2.cvtColor, source, cv2.COLOR_mRGBA2RGBA, out)
    return calls.get(row.step)


def measuring_call(row: Row, source: Any, other: Any) -> Call | None:
    samples = source.reshape(len(source), -1)
    channels, ends = range(source[0, 0].size), [0, row.white + (row.dtype != "float32")]
    calls: dict[str, Call] = {
        "mean": partial(cv2.mean, source),
        "sum": partial(cv2.sumElems, source),
        "stddev": partial(cv2.meanStdDev, source),
        "max": partial(cv2.norm, source, cv2.NORM_INF),
        "min": partial(cv2.minMaxLoc, samples),
        "count_nonzero": partial(cv2.countNonZero, samples),
        "histogram": lambda: [cv2.calcHist([source], [c], None, [256], ends) for c in channels],
        "psnr": partial(cv2.PSNR, source, other),
    }
    return calls.get(row.step)


def filter_call(row: Row, source: Any, out: Any) -> Call | None:
    given, white = row.arguments, row.white
    side = 2 * given.get("radius", 0) + 1
    if row.step in MORPHOLOGY:
        shape = cv2.MORPH_ELLIPSE if "shape" in given else cv2.MORPH_RECT
        element = cv2.getStructuringElement(shape, (side, side))
        return partial(cv2.morphologyEx, source, MORPHOLOGY[row.step], element, out)
    sigma = given.get("sigma", 2)
    window = (2 * int(np.ceil(3 * sigma)) + 1,) * 2
    blur = partial(cv2.GaussianBlur, source, window, sigma, out, sigma, EDGE)
    kernel = np.array(given.get("kernel", [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]), np.float32)
    convolve = partial(cv2.filter2D, source, -1, kernel, out, borderType=EDGE)
    # OpenCV has no deep signed result for 16-bit samples but floats.
    edges = out if source.itemsize != 2 else np.empty(source.shape, np.float32)
    calls: dict[str, Call] = {
        "box_blur": partial(cv2.blur, source, (side, side), out, borderType=EDGE),
        "gaussian_blur": blur,
        "unsharp": lambda: cv2.addWeighted(source, 1.8, blur(), -0.8, 0, out),
        "median": partial(cv2.medianBlur, source, side, out),
        "convolve": convolve,
        "sharpen": convolve,
        "sobel": partial(cv2.Sobel, source, depth_of(edges), 1, 0, edges, borderType=EDGE),
        "scharr": partial(cv2.Scharr, source, depth_of(edges), 1, 0, edges, borderType=EDGE),
        "laplacian": partial(cv2.Laplacian, source, depth_of(edges), edges, borderType=EDGE),
        "bilateral": partial(cv2.bilateralFilter, source, 7, 0.12 * white, 2, out, EDGE),
    }
    if source.ndim == 2:
        calls["canny"] = partial(cv2.Canny, source, 0.2 * white, 0.6 * white, out)
        calls["adaptive_threshold"] = partial(
            cv2.adaptiveThreshold, source, 255, 0, 0, side, 2, out
        )
    return calls.get(row.step)


def object_call(row: Row, source: Any, out: Any) -> Call | None:
    def fill_holes() -> object:
        outside = cv2.copyMakeBorder(source, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
        cv2.floodFill(outside, None, (0, 0), (255,))
        return cv2.bitwise_or(source, cv2.bitwise_not(outside[1:-1, 1:-1]), out)

    def keep_blobs() -> object:
        _, labels, stats, _ = cv2.connectedComponentsWithStats(source)
        return np.take((stats[:, cv2.CC_STAT_AREA] >= 40).astype(np.uint8), labels, out=out)

    def shapes() -> object:
        outlines, _ = cv2.findContours(source, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        return [(cv2.moments(o), cv2.arcLength(o, True), cv2.minAreaRect(o)) for o in outlines]

    calls: dict[str, Call] = {
        "label": partial(
            cv2.connectedComponents, source, out, row.arguments.get("connectivity", 8)
        ),
        "blobs": shapes
        if row.arguments.get("shape")
        else partial(cv2.connectedComponentsWithStats, source, np.empty(source.shape, np.int32)),
        "distance": partial(cv2.distanceTransform, source, cv2.DIST_L2, cv2.DIST_MASK_PRECISE, out),
        "fill_holes": fill_holes,
        "keep_blobs": keep_blobs,
    }
    return calls.get(row.step) if row.format == "gray8" else None


def geometry_call(row: Row, source: Any, inputs: dict[str, Any], out: Any) -> Call | None:
    given, size = row.arguments, out.shape[1::-1]
    how = FILTERS.get(given.get("filter", "linear"), -1)
    matrix = np.array(given.get("matrix", [0] * 3), np.float64).reshape(-1, 3)
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 30, 1)
    calls: dict[str, Call] = {
        "crop": lambda: np.copyto(out, source[20 : 20 + size[1], 30 : 30 + size[0]]),
        "flip": partial(cv2.flip, source, int(given.get("direction") == "horizontal"), out),
        "transpose": partial(cv2.transpose, source, out),
        "pad": partial(cv2.copyMakeBorder, source, 16, 16, 16, 16, EDGE, out),
        "remap": partial(cv2.remap, source, inputs.get("x"), inputs.get("y"), how, out, EDGE),
        "warp_affine": partial(cv2.warpAffine, source, matrix, size, out, how),
        "warp_perspective": partial(cv2.warpPerspective, source, matrix, size, out, how, EDGE),
        "rotate": partial(cv2.rotate, source, cv2.ROTATE_90_COUNTERCLOCKWISE, out)
        if given.get("degrees") == 90
        else partial(cv2.warpAffine, source, turn, size, out, how, EDGE),
    }
    if row.step == "undistort":
        camera = np.reshape(given["camera"], (3, 3)).astype(float)
        return partial(cv2.undistort, source, camera, np.array(given["distortion"]), out)
    # OpenCV antialiases only by area.
    if given.get("antialias") is False or how == cv2.INTER_AREA:
        calls["resize"] = partial(cv2.resize, source, size, out, interpolation=how)
    return calls.get(row.step)


def opencv_call(row: Row, source: Any, inputs: dict[str, Any], out: Any) -> Call | None:
    """Returns OpenCV's way to a result like `out`, if it has one for the row's format."""
    other = inputs.get("other")
    call = object_call(row, source, out) or (
        measuring_call(row, source, other)
        if out.ndim == 1
        else pixel_call(row, source, other, out)
        or filter_call(row, source, out)
        or geometry_call(row, source, inputs, out)
    )
    try:
        return call if call and call() is not NotImplemented else None
    except cv2.error:
        return None
