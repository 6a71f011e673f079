"""With no options, data isn't taken for alpha, nothing is lost, and nothing private travels."""

import copy
import io
import pickle
import struct
import warnings

import numpy as np
import pixfuse as pf
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, PngImagePlugin
from pixfuse._image import _unpickle

FLOW = np.tile(np.array([3, -2], np.float32), (9, 9, 1))
GPS = 0x8825


def linear_png():
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100000))
    file = io.BytesIO()
    Image.new("L", (8, 8), 55).save(file, "png", pnginfo=chunks)
    return file.getvalue()


def located(path):
    exif = Image.Exif()
    exif.update({0x8298: "Free for all", GPS: {1: "N"}})
    Image.new("RGB", (16, 8), "red").save(path, exif=exif, dpi=(200, 100), quality=98)
    return path


def test_two_or_four_channels_have_alpha_only_as_interleaved_bytes():
    assert_array_equal(pf.gaussian_blur(2)(FLOW), FLOW)
    shrink = pf.resize(7, 5)
    random = np.random.default_rng(0)
    for dtype in (np.float32, np.uint8):
        planes = (random.random((4, 20, 30)) * 200).astype(dtype)
        alone = np.stack([shrink(plane) for plane in planes])
        assert_array_equal(shrink(planes, layout="CHW"), alone)
        assert_array_equal(shrink(planes[None], layout="NCHW")[0], alone)
        assert_array_equal(shrink.batch([planes], layout="CHW")[0], alone)
        assert_array_equal(shrink(planes, layout="CHW", out=np.empty_like(alone)), alone)
        assert (shrink(planes, layout="CHW", channels="rgba") != alone).any()
    pixels = np.dstack(planes)
    assert (shrink(pixels) != np.dstack(alone)).any()
    for picture in (pixels, pf.Image(pixels), Image.fromarray(pixels)):
        assert_array_equal(shrink(picture, channels="data"), np.dstack(alone))


def test_a_step_that_needs_colour_says_how_to_name_it():
    deep = np.ones((2, 2, 4), np.float32)
    with pytest.raises(pf.ArgumentError, match='channels="rgba"'):
        pf.gray()(deep)
    assert pf.gray()(deep[..., :2], channels="rgba").shape == (2, 2, 2)
    assert pf.gray()(deep, channels="bgra").shape == (2, 2, 2)
    assert pf.gray()(pf.Image(deep, channels="rgba")).format == "graya32f"
    file = pf.encode(deep, "npy")
    assert [pf.decode(file, channels=name).format for name in (None, "rgba")] == [
        "rgba32f data",
        "rgba32f",
    ]


def test_a_pickle_keeps_what_an_image_knows():
    def again(image):
        return pickle.loads(pickle.dumps(image))

    assert again(pf.Image(FLOW)).format == "graya32f data"
    assert again(pf.convert("bf16")(pf.Image(FLOW))).format == "graya16bf data"
    assert again(pf.Image(FLOW, channels="graya")).format == "graya32f"
    edges = again(pf.sobel()(pf.Image(np.array([[0, 255]], np.uint8))))
    assert_array_equal(pf.convert("u8")(edges), [[255, 255]])
    assert_allclose(pf.decode(pf.encode(again(pf.decode(linear_png())), "pgm")), 128, atol=1)


def test_a_pickle_of_version_1_has_alpha_and_its_metadata():
    deep = np.full((2, 3, 4), 0.5, np.float32)

    class Stored:
        def __reduce__(self):
            return _unpickle, (deep, False, ([b"", b"", b"<a/>"], (300.0, 300.0, True)))

    image = pickle.loads(pickle.dumps(Stored()))
    assert image.format == "rgba32f"
    assert_array_equal(image, deep)
    file = pf.encode(pf.convert("u8")(image), "png", keep_metadata=True)
    assert_allclose(Image.open(io.BytesIO(file)).info["dpi"], 300, atol=0.1)
    assert b"<a/>" in file


def test_a_table_of_rows_is_a_palette():
    random = np.random.default_rng(0)
    palette = random.integers(0, 256, (256, 3), np.uint8)
    gray = random.integers(0, 256, (5, 7), np.uint8)
    for table in (palette, palette.tolist(), palette[:, None], palette[None]):
        assert_array_equal(pf.lut(table)(gray), palette[gray])
    assert_array_equal(pf.lut(palette[None, :, 0])(gray), palette[gray, 0])
    for table in (palette.T, palette[:, :2].tolist()):
        with pytest.raises(pf.ArgumentError, match="3 or 4"):
            pf.lut(table)


def test_a_table_or_a_kernel_may_have_65536_entries():
    random = np.random.default_rng(0)
    table = random.integers(0, 65536, 65536, np.uint16)
    deep = random.integers(0, 65536, (9, 9), np.uint16)
    assert_array_equal(pf.lut(table)(deep), table[deep])
    assert pf.lut(random.random((65536, 4), np.float32))(deep).shape == (9, 9, 4)
    kernel = random.random((256, 256))
    assert_allclose(pf.convolve(kernel / kernel.sum())(np.full((3, 3), 100, np.uint8)), 100, atol=1)


def test_a_batch_refuses_what_it_would_have_to_guess(rgb):
    for flips in (["no", "yes"], [0.2, 0.7], [0, 1], [None, True]):
        with pytest.raises(pf.ArgumentError, match=r"flips\[0\]"):
            pf.copy().batch([rgb, rgb], flips=flips)
    assert_array_equal(pf.copy().batch([rgb], flips=np.array([True]))[0], rgb[:, ::-1])
    for other in (rgb.astype(np.float32), rgb[..., 0], np.dstack([rgb, rgb[..., 0]])):
        with pytest.raises(pf.ArgumentError, match="picture 1 gives"):
            pf.copy().batch([rgb, other])
    assert pf.swizzle("rgb").batch([rgb, rgb[..., 0], rgb[..., ::-1]]).shape == (3, *rgb.shape)


def test_location_stays_only_in_the_original_or_when_asked_for(tmp_path):
    path = located(tmp_path / "a.jpg")
    tables = Image.open(path).quantization
    for picture in (pf.load(path), Image.open(path)):
        for keep in (False, True):
            pf.save(pf.flip()(picture), tmp_path / "b.jpg", keep_metadata=keep)
            exif = Image.open(tmp_path / "b.jpg").getexif()
            assert (exif[0x8298], GPS in exif) == ("Free for all", keep)
    pf.save(pf.flip()(pf.load(path)), path)
    assert GPS in Image.open(path).getexif()
    assert Image.open(path).quantization == tables


def test_pixels_without_their_metadata_do_not_replace_their_file(tmp_path):
    path = located(tmp_path / "a.jpg")
    image = pf.load(path)
    for picture in (np.asarray(image), pickle.loads(pickle.dumps(image))):
        with pytest.raises(pf.FileError, match="lose its metadata"):
            pf.save(picture, path)
    pf.save(copy.deepcopy(image), path)
    assert GPS in Image.open(path).getexif()
    pf.save(np.asarray(image), path, strip=True)
    assert not Image.open(path).getexif()


def test_a_pillow_image_is_saved_as_it_looks():
    assert_allclose(pf.decode(pf.encode(Image.open(io.BytesIO(linear_png())), "pgm")), 128, atol=1)
    sideways = Image.new("L", (3, 2))
    sideways.getexif()[0x112] = 6
    assert pf.decode(pf.encode(sideways, "pgm")).width == 2


def test_a_batch_of_edges_keeps_their_levels():
    edges = pf.sobel()(pf.Image(np.array([[0, 255]], np.uint8)))
    assert_array_equal(pf.convert("u8").batch([edges, edges]), 255)
    with pytest.raises(pf.ArgumentError, match="only some"):
        pf.convert("u8").batch([edges, np.asarray(edges)])


def test_a_pillow_images_info_follows_its_pixels(tmp_path):
    turned = pf.rotate(90)(Image.open(located(tmp_path / "a.jpg")))
    assert turned.info["dpi"] == (100, 200)
    assert turned.getexif()[0x8298] == "Free for all"


def test_one_page_does_not_replace_its_file(tmp_path):
    path = tmp_path / "a.tif"
    pages = [Image.new("L", (4, 4), level) for level in (1, 2, 3)]
    pages[0].save(path, save_all=True, append_images=pages[1:])
    with pytest.warns(UserWarning, match="3 pages"):
        pf.load(path)
    with warnings.catch_warnings(action="error"):
        last = pf.load(path, page=2)
    assert_array_equal(last, np.full((4, 4), 3))
    for picture in (pf.invert()(last), np.asarray(last)):
        with pytest.raises(pf.FileError, match="other pages"):
            pf.save(picture, path)
    assert Image.open(path).n_frames == 3


def test_options_for_reading(rgb):
    assert_array_equal(pf.decode(linear_png()), np.full((8, 8), 55))
    assert_allclose(pf.decode(linear_png(), srgb=True), 128, atol=1)
    cut = pf.encode(rgb, "png")[:3000]
    with pytest.raises(pf.FileError):
        pf.decode(cut)
    with pytest.warns(UserWarning, match="cut short"):
        assert_array_equal(np.asarray(pf.decode(cut, lenient=True))[:9], rgb[:9])
    for wrong in ({"page": "1"}, {"page": -1}, {"channels": "bgr"}):
        with pytest.raises(pf.ArgumentError):
            pf.decode(cut, **wrong)
