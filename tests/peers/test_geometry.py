"""The steps that move pixels, against OpenCV, Pillow and float64, as their docs claim."""

import itertools
import math
import os
import subprocess
import tempfile
import unittest
from functools import partial

from operator_support import Image, ImageOps, OperatorTest, cv2, noise, np, run, smooth
from test_filters import (
    BORDERS,
    SOBEL_X,
    WeightedTest,
    along,
    alpha_weighted,
    correlated,
    folded,
    gaussian,
    kinds,
    padded,
    photograph,
    saturated,
    scene,
    translucent,
)

# OpenCV's name for each filter, and Pillow's.
FILTERS = {
    "linear": (cv2.INTER_LINEAR, Image.Resampling.BILINEAR),
    "area": (cv2.INTER_AREA, Image.Resampling.BOX),
    "cubic": (cv2.INTER_CUBIC, Image.Resampling.BICUBIC),
    "lanczos": (cv2.INTER_LANCZOS4, Image.Resampling.LANCZOS),
    "nearest": (cv2.INTER_NEAREST, Image.Resampling.NEAREST),
}
WARP_FILTERS = ("linear", "cubic", "nearest")
AFFINE = np.array([[0.9137, 0.3119, -4.2713], [-0.2371, 1.1893, 6.4177], [0, 0, 1]])
PERSPECTIVE = np.array([[1.1137, 0.2119, -3.2713], [0.0571, 0.9893, 2.4177], [0.003, -0.002, 1]])


def keys(x, a):
    x = abs(x)
    far = np.where(x < 2, a * (x**3 - 5 * x**2 + 8 * x - 4), 0)
    return np.where(x < 1, (a + 2) * x**3 - (a + 3) * x**2 + 1, far)


def resize_taps(length, count, name, antialias):
    """The places that each line of the result reads, and their weights."""
    index = np.arange(count)[:, None]
    if name == "nearest":
        return (2 * index + 1) * length // (2 * count), np.ones((count, 1))
    step = length / count
    centre = (index + 0.5) * step - 0.5
    reach = math.ceil(4 * max(step, 1))
    places = np.floor(centre).astype(int) + np.arange(-reach, reach + 2)
    x = (places - centre) / (max(step, 1) if antialias else 1)
    if name == "area":
        covered = np.minimum((index + 1) * length, (places + 1) * count)
        weights = np.maximum(covered - np.maximum(index * length, places * count), 0)
    elif name == "linear":
        weights = np.maximum(1 - abs(x), 0)
    elif name == "cubic":
        weights = keys(x, -0.5 if antialias else -0.75)
    else:
        lobes = 3 if antialias else 4
        weights = np.sinc(x) * np.sinc(x / lobes) * (abs(x) < lobes)
    weights = np.where(abs(weights) < 1e-13, 0, weights)
    return places, weights / weights.sum(1, keepdims=True)


def resized(picture, size, name="linear", antialias=True, border="replicate"):
    for axis, count in enumerate(reversed(size)):
        taps = resize_taps(picture.shape[axis], count, name, antialias)
        picture = along(picture, axis, *taps, border)
    return picture


def sampled(picture, x, y, name="linear", border="replicate", value=0):
    def taps(place, length):
        if name == "nearest":
            return [(folded(np.floor(place + 0.5).astype(int), length, border), 1.0)]
        near = [np.floor(place).astype(int) + k for k in range(-1, 3)]
        curve = partial(keys, a=-0.75) if name == "cubic" else lambda d: np.maximum(1 - abs(d), 0)
        return [(folded(k, length, border), curve(place - k)) for k in near]

    source = padded(np.atleast_3d(picture).astype(float), 1, 1, "constant", value)[1:, 1:]
    pairs = itertools.product(taps(y, picture.shape[0]), taps(x, picture.shape[1]))
    total = sum(source[row, column] * np.atleast_3d(u * v) for (row, u), (column, v) in pairs)
    return total.reshape(x.shape + picture.shape[2:])


def places_from(matrix, size):
    """Where each pixel of the result comes from, if the matrix leads to the result."""
    y, x = np.indices(size[::-1])
    x, y, w = np.tensordot(np.linalg.inv(matrix), [x, y, np.ones_like(x)], 1)
    return x / w, y / w


def rotation(degrees, own, size):
    matrix = cv2.getRotationMatrix2D(((own[0] - 1) / 2, (own[1] - 1) / 2), degrees, 1)
    matrix[:, 2] += (np.array(size) - own) / 2
    return np.vstack([matrix, [0, 0, 1]])


def warp_step(matrix, options):
    if matrix[2].tolist() == [0, 0, 1]:
        return f"warp_affine({matrix[:2].ravel().tolist()}, {options})"
    return f"warp_perspective({matrix.ravel().tolist()}, {options})"


def resize_step(size, name, options=""):
    return f"resize({size[0]}, {size[1]}, filter={name}{options and ', '}{options})"


class Resize(WeightedTest):
    def test_every_filter_is_near_float64(self):
        deeper = itertools.cycle(kinds()[2:])
        for name, size in itertools.product(FILTERS, [(23, 17), (160, 101), (5, 90), (1, 1)]):
            for picture in (scene(), next(deeper)):
                exact = resized(picture, size, name)
                if name == "nearest":
                    self.check(resize_step(size, name), picture, exact)
                else:
                    self.check_near(resize_step(size, name), picture, exact)

    def test_every_border_is_near_float64(self):
        picture = scene(channels=1)
        for border in BORDERS:
            exact = resized(picture, (20, 70), "lanczos", border=border)
            self.check_near(resize_step((20, 70), "lanczos", f"border={border}"), picture, exact)

    def test_without_antialiasing_it_is_within_1_of_opencv(self):
        picture = scene()
        sizes = [(23, 17), (160, 101), (30, 90)]
        cases = list(itertools.product(("linear", "cubic", "lanczos"), sizes))
        # If one side grows, OpenCV's area reads only two pixels along the side that shrinks.
        for name, size in [*cases, ("area", sizes[0]), ("area", sizes[1])]:
            theirs = cv2.resize(picture, size, interpolation=FILTERS[name][0])
            self.check(resize_step(size, name, "antialias=false"), picture, theirs, 1)

    def test_color_is_weighted_by_alpha(self):
        cases = [(np.uint8, 4, (23, 17)), (np.uint8, 2, (160, 101)), (np.uint16, 4, (40, 60))]
        for name, (dtype, channels, size) in itertools.product(
            ("linear", "area", "lanczos"), cases
        ):
            picture = translucent(dtype, channels)
            exact = alpha_weighted(partial(resized, size=size, name=name), picture)
            self.check_weighted(resize_step(size, name), picture, exact)
        picture = translucent()
        self.check_near("resize(30, 20, alpha=independent)", picture, resized(picture, (30, 20)))

    def test_what_other_libraries_got_wrong(self):
        self.check("resize(4, 1)", np.array([[0, 255]], np.uint8), [[0, 64, 191, 255]])
        hidden = np.array([[[255, 0, 0, 255], [0, 255, 0, 0]]], np.uint8)
        self.check("resize(1, 1)", hidden, [[[255, 0, 0, 128]]])
        for own, width in ((480, 500), (500, 480)):
            picked = [(2 * x + 1) * own // (2 * width) for x in range(width)]
            row = np.arange(own, dtype=np.uint16)[None]
            self.check(f"resize({width}, 1, filter=nearest)", row, [picked])
        one = noise(shape=(1, 1, 3))
        self.check("resize(9, 5, filter=lanczos)", one, np.tile(one, (5, 9, 1)))

    def test_one_side_or_a_scale_keeps_the_shape(self):
        picture = scene()
        cases = {"30": (30, 19), "height=100": (158, 100), "scale=0.5": (36, 23)}
        for words, size in {**cases, "scale=0.001": (1, 1)}.items():
            self.check_near(f"resize({words})", picture, resized(picture, size))

    def test_fit_modes(self):
        picture = scene()
        contained = resized(picture, (30, 19))
        self.check_near("resize(30, 30, fit=contain)", picture, contained)
        self.check_near("resize(90, 19, fit=contain)", picture, contained)
        self.check_near("resize(30, 30, fit=cover)", picture, resized(picture, (47, 30))[:, 8:38])
        self.check_near("resize(30, 8, fit=cover)", picture, contained[5:13])
        boxed = np.zeros((30, 30, 3))
        boxed[5:24] = contained
        self.check_near("resize(30, 30, fit=letterbox)", picture, boxed)
        boxed = np.full((19, 41, 3), [10.0, 20, 114])
        boxed[:, 5:35] = contained
        self.check_near("resize(41, 19, fit=letterbox, color=[10, 20, 114])", picture, boxed)


class Pillow(OperatorTest):
    def check_pillow(self, picture, size, name):
        theirs = Image.fromarray(picture).resize(size, FILTERS[name][1])
        self.check(resize_step(size, name, "match=pillow"), picture, theirs)

    def test_small_noise_shrinks_and_grows_as_in_pillow(self):
        for name, channels in itertools.product(FILTERS, (1, 2, 3, 4)):
            for size in ((13, 7), (50, 41)):
                self.check_pillow(noise(shape=(17, 33, channels)).squeeze(), size, name)

    def test_a_networks_input_is_pillows(self):
        for name, channels in zip(FILTERS, (3, 2, 3, 4, 1), strict=True):
            self.check_pillow(noise(shape=(534, 800, channels)).squeeze(), (224, 224), name)

    def test_a_side_may_stay(self):
        for size in ((71, 20), (100, 45), (71, 45)):
            self.check_pillow(translucent(), size, "cubic")


class Thumbnail(WeightedTest):
    def test_it_is_lanczos_and_never_enlarges(self):
        picture = scene()
        self.check_near("thumbnail(30)", picture, resized(picture, (30, 19), "lanczos"))
        tall = picture.swapaxes(0, 1).copy()
        self.check_near("thumbnail(30)", tall, resized(tall, (19, 30), "lanczos"))
        self.check("thumbnail(500)", translucent(), translucent())

    def check_jpeg(self, picture, orientation, size):
        exif = Image.Exif()
        exif[0x0112] = orientation
        with tempfile.TemporaryDirectory() as folder:
            source, result = f"{folder}/in.jpg", f"{folder}/out.png"
            Image.fromarray(picture).save(source, quality=92, subsampling=0, exif=exif)
            words = ["run", f"thumbnail({max(size)})", source, "-o", result, "--device", "cpu"]
            subprocess.run([os.environ["PIXFUSE"], *words], check=True)
            with Image.open(source) as whole, Image.open(result) as small:
                exact = resized(np.array(ImageOps.exif_transpose(whole)), size, "lanczos")
                ours = np.array(small)
        with self.subTest(f"{picture.shape} in orientation {orientation} to {size}"):
            self.assertEqual(ours.shape, exact.shape)
            error = ours - saturated(exact, np.uint8)
            # This bound is a PSNR of 40 dB, at which the eye sees no difference.
            self.assertLess(np.sqrt(np.mean(error**2)), 2.55)

    def test_a_jpeg_gives_nearly_the_whole_pictures_thumbnail(self):
        picture = smooth(shape=(256, 400, 3))
        for orientation, size in ((1, (100, 64)), (3, (50, 32)), (6, (19, 30)), (5, (128, 200))):
            self.check_jpeg(picture, orientation, size)

    def test_a_jpeg_whose_sides_are_not_whole_blocks_does_not_shift(self):
        picture = smooth(shape=(257, 401, 3))
        for orientation, size in ((1, (100, 64)), (1, (50, 32)), (8, (19, 30))):
            self.check_jpeg(picture, orientation, size)

    def test_a_draft_is_near_the_exact_result_and_differs_only_where_it_may(self):
        changed = [
            "resize(scale=0.5) | gray | gaussian_blur(2)",
            "gray | resize(scale=0.25, filter=area)",
            "resize(50, 50, fit=cover, filter=cubic)",
            "resize(200, 128, fit=letterbox, color=red) | gray",
            "thumbnail(100) | invert",
        ]
        kept = ["gray(bt709)", "invert | resize(scale=0.5)", "resize(scale=0.5, match=pillow)"]
        for shape, orientation in (((256, 400, 3), 1), ((257, 401, 3), 3), ((401, 257, 3), 8)):
            exif = Image.Exif()
            exif[0x0112] = orientation
            with tempfile.TemporaryDirectory() as folder:
                source = f"{folder}/in.jpg"
                Image.fromarray(smooth(shape=shape)).save(source, quality=92, exif=exif)
                for text in changed + kept:
                    words = [os.environ["PIXFUSE"], "run", text, source, "-o"]
                    subprocess.run([*words, f"{folder}/exact.npy"], check=True)
                    subprocess.run([*words, f"{folder}/draft.npy", "--draft"], check=True)
                    exact, draft = (np.load(f"{folder}/{name}.npy") for name in ("exact", "draft"))
                    with self.subTest(f"{text} on {shape}"):
                        self.assertEqual(draft.shape, exact.shape)
                        error = np.sqrt(np.mean((draft.astype(float) - exact) ** 2))
                        self.assertLess(error, 1.2)
                        self.assertEqual(error > 0, text in changed)

    def test_a_gray_draft_at_half_size_is_pillows_on_any_number_of_threads(self):
        with tempfile.TemporaryDirectory() as folder:
            source, result = f"{folder}/in.jpg", f"{folder}/out.npy"
            Image.fromarray(noise(shape=(1012, 1100, 3))).save(source)
            with Image.open(source) as picture:
                picture.draft("L", (550, 506))
                expected = np.array(picture)
            for threads in "12":
                words = ["run", "resize(scale=0.5) | gray", source, "-o", result, "--draft"]
                subprocess.run([os.environ["PIXFUSE"], *words, "--threads", threads], check=True)
                self.within(0, np.load(result).squeeze(), expected, threads)

    def test_threads_change_no_byte_of_a_jpegs_thumbnail(self):
        picture = Image.fromarray(noise(shape=(1013, 1101, 3)))
        ways = [{"subsampling": 0}, {"subsampling": 1}, {"subsampling": 2}, {"progressive": True}]
        with tempfile.TemporaryDirectory() as folder:
            for way, size in zip(ways * 2, (80, 300, 150, 80, 300, 150, 300, 150), strict=True):
                picture.save(f"{folder}/a.jpg", **way)
                words = [os.environ["PIXFUSE"], "run", f"thumbnail({size})", f"{folder}/a.jpg"]
                for threads in "12":
                    more = ["-o", f"{folder}/{threads}.npy", "--threads", threads]
                    subprocess.run([*words, *more], check=True)
                self.within(0, np.load(f"{folder}/2.npy"), np.load(f"{folder}/1.npy"), str(way))


class Moves(WeightedTest):
    def test_crop_flip_and_transpose_only_move_pixels(self):
        for picture in (scene(channels=1), translucent(), scene(np.uint16), scene(np.float32, 2)):
            self.check("crop(3, 5, 68, 21)", picture, picture[5:26, 3:])
            self.check("flip", picture, picture[:, ::-1])
            self.check("transpose", picture, picture.swapaxes(0, 1))
        self.check("flip(vertical)", scene(), scene()[::-1])
        self.check("flip(both)", scene(), scene()[::-1, ::-1])

    def test_pad_equals_opencv(self):
        for (border, (_, flag)), picture in zip(BORDERS.items(), kinds()[1:], strict=False):
            theirs = cv2.copyMakeBorder(picture, 100, 0, 3, 150, flag)
            self.check(f"pad(3, top=100, bottom=0, right=150, border={border})", picture, theirs)
        theirs = cv2.copyMakeBorder(scene(), 2, 2, 2, 2, cv2.BORDER_CONSTANT, value=(9, 8, 7))
        self.check("pad(2, color=[9, 8, 7])", scene(), theirs)
        gray = scene(channels=1)
        theirs = np.full((45, 73, 4), [9, 8, 7, 6])
        theirs[:, 2:] = np.array(Image.fromarray(gray).convert("RGBA"))
        self.check("pad(left=2, color=[9, 8, 7, 6])", gray, theirs)

    def test_right_angles_only_move_pixels(self):
        picture = translucent()
        for degrees in (0, 90, 180, 270, -90, 450):
            self.check(f"rotate({degrees})", picture, np.rot90(picture, degrees // 90))

    def test_a_chain_is_its_steps_one_at_a_time(self):
        picture = scene()
        exact = gaussian(picture, 1)[4:34, 2:52][:, ::-1]
        self.check_near("gaussian_blur(1) | crop(2, 4, 50, 30) | flip", picture, exact)
        part = np.ascontiguousarray(picture[::-1][4:34, 2:52])
        start = "flip(vertical) | crop(2, 4, 50, 30) | "
        self.check_near(
            start + "gaussian_blur(2, border=wrap)", picture, gaussian(part, 2, 2, "wrap")
        )
        self.check(start + "median(2) | rotate(90)", picture, np.rot90(cv2.medianBlur(part, 5)))
        self.check(start + "pad(4, border=reflect)", picture, padded(part, 4, 4, "reflect"))
        exact = 255 - resized(part, (21, 40), "cubic")[3:, ::-1]
        chain = "resize(21, 40, filter=cubic) | invert | flip | crop(0, 3, 21, 37)"
        self.check_near(start + chain, picture, exact)
        exact = correlated(picture[:, ::-1], SOBEL_X).swapaxes(0, 1)[1:9, 2:7]
        self.check("flip | sobel(x) | transpose | crop(2, 1, 5, 8)", picture, exact)


class Warps(WeightedTest):
    def test_matrices_are_near_float64(self):
        borders, deeper = itertools.cycle(BORDERS), itertools.cycle(kinds()[2:])
        for matrix, name in itertools.product((AFFINE, PERSPECTIVE), WARP_FILTERS):
            for picture in (scene(), next(deeper), next(deeper)):
                border = next(borders)
                exact = sampled(picture, *places_from(matrix, (90, 60)), name, border)
                step = warp_step(matrix, f"90, 60, filter={name}, border={border}")
                self.check_near(step, picture, exact)

    def test_a_cubic_is_near_float64_between_the_extremes(self):
        for dtype in (np.uint8, np.uint16, np.int16):
            limits = np.iinfo(dtype)
            picture = np.where(noise(shape=(60, 80)) < 128, limits.min, limits.max).astype(dtype)
            exact = sampled(picture, *places_from(AFFINE, (80, 60)), "cubic")
            exact = np.clip(exact, limits.min, limits.max)
            tolerance = max((limits.max - limits.min) / 16384, 1)
            self.check(warp_step(AFFINE, "filter=cubic"), picture, exact, tolerance)

    def test_an_inverse_matrix_and_a_border_value(self):
        picture = scene()
        x, y = places_from(np.linalg.inv(AFFINE), (71, 45))
        step = warp_step(AFFINE, "inverse=true, border=constant, value=99")
        self.check_near(step, picture, sampled(picture, x, y, "linear", "constant", 99))

    def test_smooth_pictures_are_within_1_of_opencv(self):
        # OpenCV 4 rounds each place to a 32nd of a pixel, which shows on anything sharper.
        picture = smooth(shape=(45, 71, 3))
        for name in ("linear", "cubic"):
            how = {"flags": FILTERS[name][0], "borderMode": cv2.BORDER_REPLICATE}
            theirs = cv2.warpAffine(picture, AFFINE[:2], (71, 45), **how)
            self.check(warp_step(AFFINE, f"filter={name}"), picture, theirs, 1)
            theirs = cv2.warpPerspective(picture, PERSPECTIVE, (71, 45), **how)
            self.check(warp_step(PERSPECTIVE, f"filter={name}"), picture, theirs, 1)

    def test_color_is_weighted_by_alpha(self):
        x, y = places_from(AFFINE, (71, 45))
        for dtype, name in itertools.product((np.uint8, np.uint16), ("linear", "cubic")):
            picture = translucent(dtype)
            warp = partial(sampled, x=x, y=y, name=name, border="constant")
            step = warp_step(AFFINE, f"filter={name}, border=constant")
            self.check_weighted(step, picture, alpha_weighted(warp, picture))

    def test_a_warp_may_be_33000_wide(self):
        picture = noise(shape=(2, 33000))
        matrix = np.array([[1.00001, 0, -0.3], [0, 1, 0.25], [0, 0, 1]])
        exact = sampled(picture, *places_from(matrix, (33000, 2)))
        self.check_near(warp_step(matrix, "filter=linear"), picture, exact)

    def test_rotate_turns_anticlockwise_about_the_centre(self):
        picture = scene()
        for degrees, size in ((30, (84, 75)), (-100, (57, 78)), (90.5, (46, 72))):
            x, y = places_from(rotation(degrees, (71, 45), size), size)
            exact = sampled(picture, x, y, "linear", "constant")
            self.check_near(f"rotate({degrees})", picture, exact)
        for degrees in (17, 90):
            x, y = places_from(rotation(degrees, (71, 45), (71, 45)), (71, 45))
            exact = sampled(picture, x, y, "cubic", "constant")
            self.check_near(f"rotate({degrees}, expand=false, filter=cubic)", picture, exact)

    def test_remap_is_near_float64(self):
        places = noise(np.float32, (30, 50, 2)) * 120 - 30
        x, y = np.moveaxis(places, 2, 0).astype(float)
        borders = itertools.cycle(BORDERS)
        for name, picture in itertools.product(WARP_FILTERS, (scene(), scene(np.float32, 1))):
            border = next(borders)
            exact = sampled(picture, x, y, name, border)
            self.check_near(f"remap($m, filter={name}, border={border})", picture, exact, m=places)

    def test_remap_is_within_1_of_opencv_at_32nds_of_a_pixel(self):
        picture = scene()
        x, y = (np.round(noise(np.float32, (30, 50), seed) * 2500) / 32 - 5 for seed in (1, 2))
        for name in ("linear", "cubic"):
            theirs = cv2.remap(picture, x, y, FILTERS[name][0], borderMode=cv2.BORDER_REPLICATE)
            self.check(f"remap($x, $y, filter={name})", picture, theirs, 1, x=x, y=y)
        lost = np.array([[[np.nan, 3], [np.inf, -np.inf]]], np.float32)
        self.check("remap($m)", picture, [[picture[3, 0], picture[0, -1]]], m=lost)

    def test_undistort_reads_where_opencv_does(self):
        # Each pixel holds its own position, so the result says which positions were read.
        size = (3840, 2160)
        camera = np.array([[3100, 0, 1900.5], [0, 3050, 1090.25], [0, 0, 1]])
        wider = np.array([[2900, 0, 1930], [0, 2950, 1070], [0, 0, 1]], float)
        every = [-0.2, 0.08, 0.002, -0.001, 0.01, 0.03, -0.02, 0.01, 1e-3, -2e-3, 3e-3, 1e-3, 0.02]
        positions = f"canvas{size} | convert(f32) | map(r=x / 4096, g=y / 4096, b=1)"
        for count, new in ((4, None), (5, wider), (8, None), (12, None), (14, wider)):
            distortion = [*every, -0.03][:count]
            more = "" if new is None else f", new_camera={new.tolist()}"
            ours = run(f"{positions} | undistort({camera.tolist()}, {distortion}{more})")[::7, ::7]
            maps = cv2.initUndistortRectifyMap(
                camera, np.array(distortion), None, camera if new is None else new, size, cv2.CV_32F
            )
            theirs = np.dstack(maps)[::7, ::7]
            is_inside = ((theirs >= 0) & (theirs <= np.subtract(size, 1))).all(-1)
            self.assertGreater(is_inside.mean(), 0.8)
            self.within(0.01, ours[is_inside, :2] * 4096, theirs[is_inside], str(count))

    def test_undistort_is_near_opencv_and_black_where_the_lens_saw_nothing(self):
        picture = smooth()
        camera, distortion = np.array([[90, 0, 50], [0, 95, 33], [0, 0, 1]], float), [0.3, 0, 0, 0]
        theirs = cv2.undistort(picture, camera, np.array(distortion))
        self.assertFalse(theirs[0, 0].any())
        # OpenCV rounds positions to 32nds of a pixel, which shows at the black edge.
        self.check(f"undistort({camera.tolist()}, {distortion})", picture, theirs, 8)


class Photograph(WeightedTest):
    def test_geometry_agrees_on_a_photograph(self):
        picture = photograph(self)
        for name in ("area", "lanczos"):
            self.check_near(resize_step((64, 48), name), picture, resized(picture, (64, 48), name))
        theirs = Image.fromarray(picture).resize((64, 48), Image.Resampling.BICUBIC)
        self.check(resize_step((64, 48), "cubic", "match=pillow"), picture, theirs)
        exact = sampled(picture, *places_from(PERSPECTIVE, (211, 160)), "cubic")
        self.check_near(warp_step(PERSPECTIVE, "filter=cubic"), picture, exact)


if __name__ == "__main__":
    unittest.main()
