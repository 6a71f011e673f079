"""Seeded random arrays, against NumPy, OpenCV and Pillow."""

import cv2
import numpy as np
import pixfuse as pf
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

BORDERS = {"replicate": "edge", "reflect": "symmetric", "reflect101": "reflect", "wrap": "wrap"}


@st.composite
def pictures(draw, dtypes=("uint8",), channels=(1, 2, 3, 4), batch=False):
    """Draws an HWC array whose axes have any order, direction and spacing in memory."""
    shape = [draw(st.integers(1, 24)), draw(st.integers(1, 24)), draw(st.sampled_from(channels))]
    shape = [draw(st.integers(1, 3))] * batch + shape
    steps = [draw(st.sampled_from([1, 1, -1, 2, -3])) for _ in shape]
    order = draw(st.permutations(range(len(shape))))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    sizes = [shape[axis] * abs(steps[axis]) for axis in order]
    memory = random.integers(0, 256, sizes).astype(draw(st.sampled_from(dtypes)))
    return memory.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]


def box(picture, radius, border="replicate"):
    padded = np.pad(picture.astype(np.int64), [(radius, radius)] * 2 + [(0, 0)], BORDERS[border])
    side = 2 * radius + 1
    sums = np.lib.stride_tricks.sliding_window_view(padded, (side, side), (0, 1)).sum((3, 4))
    return ((2 * sums + side**2) // (2 * side**2)).astype(picture.dtype)


@given(
    pictures(("uint8", "uint16", "int16")),
    st.integers(0, 9),
    st.sampled_from(list(BORDERS)),
    st.booleans(),
)
def test_box_blur_is_numpys_exact_mean(picture, radius, border, writable):
    picture.flags.writeable = writable
    result = pf.box_blur(radius, border=border, alpha="independent")(picture)
    assert_array_equal(result, box(picture, radius, border), strict=True)


@given(pictures())
def test_in_place_changes_only_the_view(picture):
    owner = picture.base if picture.base is not None else picture
    expected = box(picture, 2)
    others = int(owner.sum()) - int(picture.sum())
    assert pf.box_blur(2, alpha="independent")(picture, out=picture) is picture
    assert_array_equal(picture, expected)
    assert int(owner.sum()) - int(picture.sum()) == others


@given(pictures(("uint8", "uint16", "int16", "float32", "float16"), batch=True), st.booleans())
def test_each_layout_flips_as_numpy_does(batch, is_first):
    flip = pf.flip("vertical")
    if is_first:
        batch = batch.transpose(0, 3, 1, 2)
        assert_array_equal(flip(batch, layout="NCHW"), batch[:, :, ::-1], strict=True)
        assert_array_equal(flip(batch[0], layout="CHW"), batch[0, :, ::-1], strict=True)
    else:
        assert_array_equal(flip(batch, layout="NHWC"), batch[:, ::-1], strict=True)
        assert_array_equal(flip(batch[..., 0], layout="NHW"), batch[:, ::-1, :, 0], strict=True)


@given(pictures(channels=(3,)), st.sampled_from(["rgb", "bgr"]))
def test_gray_is_opencvs(picture, order):
    code = cv2.COLOR_RGB2GRAY if order == "rgb" else cv2.COLOR_BGR2GRAY
    expected = cv2.cvtColor(picture.copy(), code)
    assert_array_equal(pf.gray()(picture, channels=order), expected, strict=True)


@given(pictures(channels=(3, 4)), st.integers(1, 3))
def test_median_is_opencvs(picture, radius):
    assert_array_equal(pf.median(radius)(picture), cv2.medianBlur(picture.copy(), 2 * radius + 1))


@given(pictures(channels=(3, 4)), st.integers(1, 40), st.integers(1, 40))
def test_resizing_can_be_pillows(picture, width, height):
    image = Image.fromarray(picture.copy())
    match = "pillow13" if int(Image.__version__.split(".")[0]) >= 13 else "pillow"
    result = pf.resize(width, height, filter="lanczos", match=match)(image)
    assert result == image.resize((width, height), Image.Resampling.LANCZOS)


@given(pictures(("uint8", "uint16"), channels=(1, 3), batch=True))
def test_sums_are_numpys(batch):
    assert_array_equal(
        pf.sum()(batch, layout="NHWC"), batch.sum((1, 2), dtype=np.float64), strict=True
    )
    assert_array_equal(pf.max()(batch[0], channels="bgr"), batch[0].max((0, 1))[::-1])
