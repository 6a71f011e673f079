"""What a call takes, gives and refuses."""

import multiprocessing
import pickle
import threading
import time

import numpy as np
import pixfuse as pf
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

RED_PIXEL = np.array([[[255, 0, 0]]], np.uint8)


def test_text_and_functions_make_one_pipeline(rgb):
    soften = pf.gray() | pf.box_blur(5)
    assert soften == pf.Pipeline("gray | box_blur(5)") == pickle.loads(pickle.dumps(soften))
    assert repr(soften) == "Pipeline('gray | box_blur(5)')"
    assert soften(rgb).shape == (37, 53)


@pytest.mark.parametrize(
    ("text", "shape", "layout", "expected"),
    [
        ("gray", (5, 6, 1), None, (5, 6, 1)),
        ("gray", (5, 6, 4), None, (5, 6, 2)),
        ("gray", (3, 5, 6), "CHW", (1, 5, 6)),
        ("gray", (2, 5, 6, 3), "NHWC", (2, 5, 6)),
        ("colormap", (5, 6), None, (5, 6, 3)),
        ("colormap", (2, 5, 6), "NHW", (2, 5, 6, 3)),
        ("normalize", (5, 6, 3), None, (3, 5, 6)),
        ("resize(2, 7) | normalize", (4, 5, 6, 3), "NHWC", (4, 3, 7, 2)),
        ("transpose", (0, 5, 6, 3), "NHWC", (0, 6, 5, 3)),
        ("histogram", (5, 6), None, (256,)),
    ],
)
def test_the_results_shape(text, shape, layout, expected):
    assert pf.Pipeline(text)(np.zeros(shape, np.uint8), layout=layout).shape == expected


def test_channels_give_the_order_of_the_result_too_but_a_tensor_has_red_first():
    assert pf.Pipeline("canvas(color=red)")(RED_PIXEL[..., 0], channels="BGR").tolist() == [
        [[0, 0, 255]]
    ]
    assert pf.normalize()(RED_PIXEL, channels="bgr").ravel().tolist() == [0, 0, 1]
    assert pf.invert()(np.array([[[9, 1, 2, 3]]], np.uint8), channels="argb").tolist() == [
        [[9, 254, 253, 252]]
    ]
    assert pf.gray()(RED_PIXEL[..., ::-1]).tolist() == [[29]]


def test_out_has_its_own_dtype_and_channels():
    picture = RED_PIXEL.copy()
    assert pf.gray()(picture, out=picture).tolist() == [[[76, 76, 76]]]
    assert pf.copy()(RED_PIXEL, out=np.zeros((1, 1, 4), np.uint16)).tolist() == [
        [[65535, 0, 0, 65535]]
    ]
    assert pf.canvas(1, 1, [1, 2, 3])(out=picture).tolist() == [[[1, 2, 3]]]


def test_arrays_that_cannot_be_viewed_are_copied(rgb):
    deep = rgb.astype(np.uint16)
    unaligned = np.zeros(rgb.shape[:2], [("pad", "u1"), ("value", "u2")])["value"]
    unaligned[...] = deep[..., 0]
    for array in (
        np.broadcast_to(rgb[:1, :, :1], rgb.shape),
        np.lib.stride_tricks.sliding_window_view(rgb[0, :, 0], 9),
        deep.astype(">u2"),
        unaligned,
    ):
        assert_array_equal(pf.flip()(array), array[:, ::-1])


class ClaimsAGpu:
    """An array of another library. It lends a NumPy array, whose capsule names the real device."""

    def __init__(self, array):
        self.array, self.dtype = array, array.dtype

    def __array_namespace__(self):
        return np

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream, max_version=None):
        assert stream == 1
        return self.array.__dlpack__(max_version=max_version)


class KnowsNoVersions(ClaimsAGpu):
    def __dlpack__(self, *, stream):
        return super().__dlpack__(stream=stream)


def test_a_read_only_array_of_any_library_is_read_and_never_written(rgb):
    out = np.zeros_like(rgb)
    rgb.flags.writeable = False
    pf.invert()(ClaimsAGpu(rgb), out=KnowsNoVersions(out))
    assert_array_equal(out, 255 - rgb)
    with pytest.raises(pf.ArgumentError, match="writable"):
        pf.copy()(out, out=ClaimsAGpu(rgb))


def test_numbers_and_second_pictures(rgb):
    result = pf.Pipeline("difference($other) | threshold($level)")(
        rgb, inputs={"other": rgb[::-1]}, numbers={"level": np.int64(99)}
    )
    assert_array_equal(result, (abs(rgb.astype(int) - rgb[::-1]) > 99) * 255)


@pytest.mark.parametrize(
    ("array", "options", "error", "words"),
    [
        (np.zeros((2, 2)), {}, TypeError, "float64; it must be uint8, uint16, int16, int32"),
        (np.zeros((2, 2, 3), int), {}, TypeError, "dtype is int64, which is for labels"),
        (np.zeros((2, 2), object), {}, TypeError, "dtype is object"),
        ([[1, 2]], {}, TypeError, "a list isn't a picture"),
        ("cat.png", {}, TypeError, "pixfuse.load"),
        (None, {}, ValueError, "needs a picture"),
        (np.zeros((3, 8, 9), np.uint8), {}, ValueError, r"\(3, 8, 9\).*layout= says CHW"),
        (np.zeros((1, 8, 9, 3), np.uint8), {}, ValueError, "NHWC"),
        (np.zeros(5, np.uint8), {}, ValueError, "HW or HWC"),
        (np.zeros((), np.uint8), {}, ValueError, "HW or HWC"),
        (np.zeros((0, 5), np.uint8), {}, ValueError, "sides of 1 or more"),
        (np.ma.array(RED_PIXEL), {}, TypeError, "mask"),
        (RED_PIXEL, {"threads": None}, ValueError, "whole number"),
        (RED_PIXEL, {"device": 0}, ValueError, "cuda"),
        (RED_PIXEL, {"inputs": RED_PIXEL}, ValueError, "map names to pictures"),
        (RED_PIXEL, {"layout": "WH"}, ValueError, "it must be HW, HWC, CHW"),
        (RED_PIXEL, {"channels": "cmyk"}, ValueError, "one of gray"),
        (RED_PIXEL, {"device": "gpu"}, ValueError, "cuda"),
        (RED_PIXEL, {"device": "cuda:99"}, RuntimeError, "NVIDIA|cuda:99"),
        (RED_PIXEL, {"numbers": {"a": "b"}}, ValueError, "numbers must map"),
        (
            RED_PIXEL,
            {"out": np.zeros((2, 1, 3), np.uint8)},
            ValueError,
            "1x2, but the result is 1x1",
        ),
        (RED_PIXEL, {"out": np.zeros((1, 1), np.uint8)}, ValueError, "add the step gray"),
        (RED_PIXEL, {"out": np.zeros((1, 1, 3))}, TypeError, "out: its dtype is float64"),
        (RED_PIXEL, {"out": np.broadcast_to(RED_PIXEL, (1, 1, 3))}, ValueError, "writable"),
    ],
)
def test_misuse_says_what_is_accepted(array, options, error, words):
    with pytest.raises(error, match=words) as caught:
        pf.invert()(array, **options)
    assert isinstance(caught.value, pf.Error)


def test_a_batch_crops_flips_and_stacks(rgb):
    pictures = [rgb, rgb[:20], rgb[::-1, :30]]
    crops = np.array([[1, 2, 9, 8], [0, 0, 53, 20], [3, 3, 4, 30]])
    pipeline = pf.brightness("$gain") | pf.resize("$side", 5) | pf.normalize()
    gains = [0.5, 1, 1.5]
    batch = pipeline.batch(
        pictures, crops=crops, flips=[True, False, True], numbers={"gain": gains, "side": 6}
    )
    for i, (x, y, width, height) in enumerate(crops):
        part = pictures[i][y : y + height, x : x + width][:, :: (-1) ** (i + 1)]
        assert_array_equal(batch[i], pipeline(part, numbers={"gain": gains[i], "side": 6}))
    with pytest.raises(ValueError, match="item 9: output: it is 53x37, but the result is 53x20"):
        pf.copy().batch([rgb] * 9 + [rgb[:20]])
    with pytest.raises(ValueError, match="crops has 1 items, for 3"):
        pf.copy().batch(pictures, crops=crops[:1])
    with pytest.raises(ValueError, match="4 whole numbers"):
        pf.copy().batch([rgb], crops=[(1, 2)])


@pytest.mark.parametrize(
    "mode", ["1", "L", "LA", "P", "PA", "RGB", "RGBA", "CMYK", "YCbCr", "I", "F"]
)
def test_pillow_images_come_back_as_pillow_images(rgb, mode):
    image = Image.fromarray(rgb).convert(mode)
    result = pf.flip()(image)
    expected = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT).convert("RGBA")
    assert_array_equal(np.asarray(result.convert("RGBA")), np.asarray(expected))


def test_pillow_keeps_transparency_and_gives_numpy_what_it_cannot_hold():
    image = Image.new("P", (1, 1), 0)
    image.info["transparency"] = 0
    assert pf.copy()(image).getpixel((0, 0))[3] == 0
    assert pf.normalize()(Image.new("RGB", (2, 1))).shape == (3, 1, 2)
    assert pf.sobel("x")(Image.fromarray(np.array([[9, 0]], np.uint8)))[0, 0] == -36


def test_other_threads_run_meanwhile():
    slow = np.random.default_rng(0).integers(0, 256, (1500, 1500, 3), dtype=np.uint8)
    worker = threading.Thread(target=pf.median(9), args=[slow], kwargs={"threads": 1})
    start = last = time.perf_counter()
    longest_pause = 0
    worker.start()
    while worker.is_alive():
        longest_pause = max(longest_pause, (now := time.perf_counter()) - last)
        last = now
    assert max(longest_pause, time.perf_counter() - last) < (last - start) / 2


def test_ctrl_c_stops_a_batch(ctrl_c):
    batch = np.ones((4000, 150, 150), np.uint8)
    out = np.zeros_like(batch)

    def interrupt():
        while not out[0].any():
            time.sleep(0.001)
        ctrl_c()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        pf.median(20)(batch, layout="NHW", out=out)
    assert not out[-1].any()


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_one_long_call(ctrl_c, threads):
    picture = np.ones((6000, 2000), np.uint8)
    out = np.zeros_like(picture)

    def interrupt():
        while not out[0].any():
            time.sleep(0.001)
        ctrl_c()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        pf.bilateral(20, 30)(picture, out=out, threads=threads)
    assert not out[-1].any()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_work_after_the_parent_has(rgb):
    large = np.tile(rgb, (20, 20, 1))
    blur = pf.box_blur(3)
    expected = blur(large)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for result in pool.map_async(blur, [large] * 4).get(60):
            assert_array_equal(result, expected)


def test_a_batchs_out_may_overlap_any_of_its_pictures():
    frames = np.arange(10, 50, 10, dtype=np.uint8).reshape(4, 1, 1)
    pf.difference("$first")(frames, layout="NHW", inputs={"first": frames[0]}, out=frames)
    assert frames.ravel().tolist() == [0, 10, 20, 30]
    pf.copy()(frames, layout="NHW", out=frames[::-1])
    assert frames.ravel().tolist() == [30, 20, 10, 0]
    pf.copy().batch(frames[:-1], out=frames[1:])
    assert frames.ravel().tolist() == [30, 30, 20, 10]
    with pytest.raises(ValueError, match="item 3"):
        pf.invert().batch(frames, crops=[(0, 0, 1, 1)] * 3 + [(1, 0, 1, 1)], out=frames)
    with pytest.raises(ValueError, match="item 0"):
        pf.resize(2, 2)(frames, layout="NHW", out=frames)
    assert frames.ravel().tolist() == [30, 30, 20, 10]


def test_gray_stacks_with_colour_in_an_array_that_is_given():
    gray = RED_PIXEL[..., 0]
    both = pf.copy().batch([gray, RED_PIXEL], out=np.empty((2, 1, 1, 3), np.uint8))
    assert both.tolist() == [[[[255] * 3]], RED_PIXEL.tolist()]


def test_channels_do_not_change_what_knows_its_own():
    for image in (pf.Image(RED_PIXEL), Image.fromarray(RED_PIXEL)):
        assert_array_equal(pf.copy()(image, channels="bgr"), RED_PIXEL)
        assert_array_equal(pf.copy().batch([image], channels="bgr")[0], RED_PIXEL[..., ::-1])


def test_pillows_info_is_kept_where_it_is_still_true():
    image = Image.new("RGB", (1, 1))
    exif = Image.Exif().tobytes()
    image.info = {"exif": exif, "icc_profile": b"colour", "transparency": (0, 0, 0)}
    assert (pf.gray() | pf.drop_alpha())(image).info == {"exif": exif}
    assert pf.drop_alpha()(image).info == {"exif": exif, "icc_profile": b"colour"}
