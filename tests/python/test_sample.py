"""Boxes, keypoints and masks that follow a picture, and the labels that masks hold."""

import io
import pickle

import numpy as np
import pixfuse as pf
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

GEOMETRY = [
    "crop(3, 4, 40, 25) | flip | resize(80, 30)",
    "resize(64, 64, fit=letterbox, color=red)",
    "resize(short=30, match=torchvision) | center_crop(36)",
    "transpose | rotate(90) | pad(3, left=9, color=0) | pad_to(multiple=16)",
    "random_resized_crop(48) | random_flip | rand_augment(3) | jpeg_artifacts(90) | normalize",
    "random_affine(40, translate=0.1, shear=10) | random_perspective(p=0.8)"
    " | random_crop(40, padding=6)",
    "one_of(rotate(uniform(0, 360)), flip(vertical) | gaussian_blur(1)) | subtract(flip)",
]


@pytest.mark.parametrize("text", GEOMETRY)
@pytest.mark.parametrize("seed", range(4))
def test_a_mask_a_box_and_the_matrix_agree(rgb, text, seed):
    places = np.arange(1, 37 * 53 + 1).reshape(37, 53) * 1000
    sample = pf.Pipeline(text).sample(rgb, mask=places, boxes=[[10, 8, 30, 29]], seed=seed)
    assert sample.mask.dtype == np.int64
    assert sample.mask.shape in (sample.image.shape[:2], sample.image.shape[1:])
    assert_array_equal(sample.valid, sample.mask > 0)
    y, x = np.nonzero(sample.mask)
    row, column = np.divmod(sample.mask[y, x] // 1000 - 1, 53)
    source = np.linalg.inv(sample.matrix) @ [x + 0.5, y + 0.5, np.ones(len(x))]
    assert_allclose(source[:2] / source[2], [column + 0.5, row + 0.5], atol=2)
    inside = (column >= 10) & (column < 30) & (row >= 8) & (row < 29)
    if inside.sum() > 50:
        around = [x[inside].min(), y[inside].min(), x[inside].max() + 1, y[inside].max() + 1]
        assert_allclose(sample.boxes, [around], atol=3)


def test_the_mask_takes_the_pictures_own_nearest_pixels(rgb):
    steps = pf.Pipeline(
        "random_resized_crop(50, 31, filter=nearest) | random_flip | random_affine(30)"
        " | pad(4, border=reflect)"
    )
    for seed in range(20):
        sample = steps.sample(rgb, mask=rgb[..., 1], seed=seed)
        assert_array_equal(sample.mask, sample.image[..., 1])


def test_boxes_are_clipped_and_those_that_vanish_are_reported(rgb):
    boxes = np.float32([[0, 0, 10, 10], [5, 5, 20, 40], [30, 10, 50, 20], [12, 6, 14, 8]])
    points = [[10, 5], [0.5, 0.5], [29.5, 24.5]]
    sample = pf.Pipeline("crop(10, 5, 20, 20) | flip | pad(100)").sample(
        rgb, boxes=boxes, keypoints=points
    )
    assert sample.kept.tolist() == [False, True, False, True]
    assert sample.boxes.dtype == np.float32
    assert_array_equal(sample.boxes, [[110, 100, 120, 120], [116, 101, 118, 103]])
    assert_array_equal(sample.keypoints, [[120, 100], [129.5, 95.5], [100.5, 119.5]])
    assert sample.visible.tolist() == [True, False, True]
    assert_array_equal(pickle.loads(pickle.dumps(sample)).matrix, sample.matrix)
    empty = pf.flip().sample(rgb, boxes=[], keypoints=np.zeros((0, 2)))
    assert (empty.boxes.shape, empty.keypoints.shape) == ((0, 4), (0, 2))


def test_a_detection_maps_back_through_a_letterbox():
    sample = pf.resize(640, 640, fit="letterbox").sample(np.zeros((100, 200, 3), np.uint8))
    assert_allclose(np.linalg.inv(sample.matrix) @ [640, 160, 1], [200, 0, 1], atol=1e-9)
    assert sample.valid.sum(0).tolist() == [320] * 640


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint8", "uint16", "int32", "int64", "uint32", "float32"]
)
def test_masks_keep_their_dtype_and_their_values(rgb, dtype):
    mask = (rgb[..., 0].astype(np.int64) * 8388607 - (2**30 if "u" not in dtype else 0)).astype(
        dtype
    )
    steps = pf.Pipeline("invert | flip | pad(left=2, color=white) | normalize")
    for masks in (mask, np.stack([mask, mask[::-1]])):
        moved = steps.sample(rgb, mask=masks, mask_fill=1).mask
        assert moved.dtype == dtype
        assert_array_equal(moved[..., 2:], masks[..., ::-1])
        assert (moved[..., :2] == 1).all()


def test_a_palette_mask_gives_its_indices(rgb, tmp_path):
    mask = Image.fromarray(rgb[..., 0] % 3)
    mask.putpalette([9, 9, 9, 200, 0, 0, 0, 200, 0])
    mask.save(tmp_path / "mask.png")
    for given in (mask, tmp_path / "mask.png"):
        assert_array_equal(pf.flip().sample(rgb, mask=given).mask, rgb[:, ::-1, 0] % 3)


def test_wrong_targets_are_refused(rgb):
    for targets, words in [
        ({"mask": rgb[1:, :, 0]}, "its shape is"),
        ({"mask": np.full((37, 53), 2**40)}, "32 bits"),
        ({"boxes": [1, 2, 3, 4]}, "rows of 4"),
        ({"boxes": [[9, 2, 3, 4]]}, "left, top, right and bottom"),
    ]:
        with pytest.raises(ValueError, match=words):
            pf.flip().sample(rgb, **targets)
    with pytest.raises(ValueError, match="remap"):
        pf.remap("$m").sample(rgb, inputs={"m": np.zeros((4, 4, 2), np.float32)})


def test_labels_are_moved_and_never_mixed():
    labels = np.array([[-(2**31), 2**31 - 1], [2**24 + 1, -1]])
    assert pf.flip()(labels).dtype == np.int64
    assert_array_equal(pf.rotate(90)(labels.astype(np.int32)), np.rot90(labels))
    assert_array_equal(pf.resize(4, 2, filter="nearest")(labels), labels.repeat(2, 1))
    assert pf.pad(1, color=-100)(labels)[0].tolist() == [-100] * 4
    assert pf.convert("u8")(labels).tolist() == [[0, 255], [255, 0]]
    assert pf.convert("i32")(np.int16([[-7, 300]])).tolist() == [[-7, 300]]
    assert pf.dilate(1)(np.eye(2, dtype=bool)).tolist() == [[255, 255]] * 2
    for text in ("resize(3, 3)", "box_blur(1)", "invert", "rotate(9)", "mean"):
        with pytest.raises(ValueError, match="i32 labels"):
            pf.Pipeline(text)(labels)
    with pytest.raises(ValueError, match="TIFF or NPY"):
        pf.encode(labels, "png")


@pytest.mark.parametrize("extension", ["png", "tiff", "bmp", "tga"])
def test_a_file_of_labels_gives_what_it_stores(rgb, extension, tmp_path):
    indices = Image.fromarray(rgb[..., 0] % 11)
    indices.putpalette(rgb[0, :11].tobytes())
    indices.save(path := tmp_path / f"mask.{extension}")
    assert_array_equal(labels := pf.load(path, labels=True), rgb[..., 0] % 11)
    with pytest.raises(pf.Error, match="palette|colour"):
        pf.save(labels, path)


def test_wide_and_narrow_labels_keep_their_values():
    labels = np.array([[0, 2**24 + 1, -5, 70000]], np.int32)
    for extension in ("tiff", "npy"):
        assert_array_equal(pf.decode(pf.encode(labels, extension), labels=True), labels)
    assert_array_equal(Image.open(io.BytesIO(pf.encode(labels, "tiff"))), labels)
    np.save(file := io.BytesIO(), labels.astype(np.int64))
    assert pf.decode(file.getvalue(), labels=True).format == "gray32i"
    Image.fromarray(labels > 0).save(file := io.BytesIO(), "png")
    assert_array_equal(pf.decode(file.getvalue(), labels=True), [[0, 1, 0, 1]])
    assert_array_equal(pf.decode(b"P2 2 1 20 3 20 ", labels=True), [[3, 20]])


def test_a_picture_can_stay_as_it_is_stored_and_be_probed(rgb):
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(rgb).save(file := io.BytesIO(), "png", exif=exif)
    stored = pf.decode(file.getvalue(), orient=False)
    assert_array_equal(stored, rgb)
    assert stored.shape == rgb.shape
    assert_array_equal(pf.decode(pf.encode(stored, "png")), np.rot90(rgb, -1))
    assert pf.probe(file.getvalue()) == (37, 53, 3, "uint8", "rgb8", "png", 1, False)
    assert pf.probe(file.getbuffer(), orient=False).width == 53


def test_errors_are_pythons(rgb, tmp_path):
    for read in (
        pf.load,
        pf.probe,
        pf.image_folder,
        pf.from_pretrained,
        lambda path: pf.load([path]),
    ):
        with pytest.raises(FileNotFoundError, match="absent"):
            read(tmp_path / "absent")
    for work, advice in [
        (lambda: pf.Pipeline("box_blur($r)")(rgb), "numbers={'r'"),
        (lambda: pf.Pipeline("add($b)")(rgb), "inputs={'b'"),
        (lambda: pf.gray()(np.zeros((2, 2, 4), np.float32)), 'channels="rgba"'),
        (lambda: pf.decode(b"P5 999999 999999 255 "), "limit"),
    ]:
        with pytest.raises(pf.Error, match=advice) as raised:
            work()
        assert " --" not in str(raised.value)
