"""The steps that read a pixel's neighbours, against OpenCV and float64, as their docs claim."""

import itertools
import math
import unittest
from pathlib import Path

from operator_support import (
    SAMPLES,
    Image,
    OperatorTest,
    by_channel,
    cv2,
    full_scale,
    noise,
    np,
    run,
    smooth,
)

PHOTOS = Path(__file__).resolve().parents[3] / "shared/corpus/photos"
# NumPy's name for each border, and OpenCV's.
BORDERS = {
    "replicate": ("edge", cv2.BORDER_REPLICATE),
    "reflect": ("symmetric", cv2.BORDER_REFLECT),
    "reflect101": ("reflect", cv2.BORDER_REFLECT_101),
    "wrap": ("wrap", cv2.BORDER_WRAP),
    "constant": ("constant", cv2.BORDER_CONSTANT),
}
REPLICATE = {"borderType": cv2.BORDER_REPLICATE}
SHAPES = {"square": cv2.MORPH_RECT, "disk": cv2.MORPH_ELLIPSE, "cross": cv2.MORPH_CROSS}
MORPHOLOGY = {
    "erode": cv2.MORPH_ERODE,
    "dilate": cv2.MORPH_DILATE,
    "open": cv2.MORPH_OPEN,
    "close": cv2.MORPH_CLOSE,
    "morph_gradient": cv2.MORPH_GRADIENT,
    "top_hat": cv2.MORPH_TOPHAT,
    "black_hat": cv2.MORPH_BLACKHAT,
}
SOBEL_X = np.outer([1, 2, 1], [-1, 0, 1])
LAPLACIAN = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]])


def photograph(test):
    path = PHOTOS / "kodim05.png"
    if not path.exists():
        test.skipTest(f"there is no {path}")
    with Image.open(path) as image:
        return np.array(image.convert("RGB"))[150:310, 260:471]


def scene(dtype=np.uint8, channels=3, size=(45, 71)):
    """Noise on the left, a smooth picture on the right, and a block of each extreme."""
    shape = (*size, channels)
    picture = smooth(dtype, shape)
    picture[:, : size[1] // 2] = noise(dtype, shape)[:, : size[1] // 2]
    picture[-9:, -18:-9] = 0
    picture[-9:, -9:] = full_scale(dtype)
    return picture[..., 0] if channels == 1 else picture


def translucent(dtype=np.uint8, channels=4, size=(45, 71)):
    """Noise whose alpha has a clear stripe, an opaque one and one that is nearly clear."""
    picture = noise(dtype, (*size, channels))
    picture[:12, :, -1] = 0
    picture[12:20, :, -1] = full_scale(dtype)
    picture[20:, :16, -1] = noise(shape=(size[0] - 20, 16)) % 4 * (full_scale(dtype) / 255)
    return picture


def kinds():
    """Every sample type, with and without colour."""
    return [scene(dtype, channels) for dtype in SAMPLES for channels in (1, 3)]


def bound(dtype):
    """How far a weighted filter may be from float64."""
    return 1 if dtype == np.uint8 else full_scale(dtype) / 16384


def saturated(exact, dtype):
    if dtype == np.float32:
        return exact
    return np.clip(exact, np.iinfo(dtype).min, np.iinfo(dtype).max)


def rounded(exact, dtype):
    return saturated(np.floor(exact + 0.5), dtype)


def padded(picture, across, down, border="replicate", value=0):
    widths = [(down, down), (across, across), (0, 0)][: picture.ndim]
    fill = {"constant_values": value} if border == "constant" else {}
    return np.pad(picture, widths, BORDERS[border][0], **fill)


def folded(places, length, border):
    """The index that each integer position reads, or `length` for a constant border's value."""
    if border == "constant":
        return np.where((places < 0) | (places >= length), length, places)
    reach = int(abs(places).max())
    return np.pad(np.arange(length), reach, BORDERS[border][0])[places + reach]


def along(picture, axis, places, weights, border="replicate", value=0):
    """Line i of the result is the sum over k of weights[i, k] times the line at places[i, k]."""
    length = picture.shape[axis]
    matrix = np.zeros((len(places), length + 1))
    np.add.at(matrix, (np.arange(len(places))[:, None], folded(places, length, border)), weights)
    lines = np.moveaxis(picture.astype(float), axis, 0)
    lines = np.concatenate([lines, np.full_like(lines[:1], value)])
    return np.moveaxis(np.tensordot(matrix, lines, 1), 0, axis)


def separable(picture, across, down, border="replicate", value=0):
    for axis, weights in enumerate((down, across)):
        places = np.arange(picture.shape[axis])[:, None] + np.arange(len(weights))
        shares = weights / weights.sum()
        picture = along(picture, axis, places - len(weights) // 2, shares, border, value)
    return picture


def bell(sigma, radius=None):
    radius = math.ceil(3 * sigma) if radius is None else radius
    return np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2) if sigma else np.ones(1)


def gaussian(picture, sigma, sigma_y=None, border="replicate", value=0):
    down = bell(sigma if sigma_y is None else sigma_y)
    return separable(picture, bell(sigma), down, border, value)


def alpha_weighted(average, picture):
    alpha = picture[..., -1:].astype(float)
    sums, total = average(picture[..., :-1] * alpha), average(alpha)
    return np.dstack([np.divide(sums, total, np.zeros_like(sums), where=total > 0), total])


def windows(picture, rows, columns, border="replicate", value=0):
    """Each pixel's window, as two more axes. An even side has its extra line before the centre."""
    wide = padded(picture, columns // 2, rows // 2, border, value)
    views = np.lib.stride_tricks.sliding_window_view(wide, (rows, columns), (0, 1))
    return views[: picture.shape[0], : picture.shape[1]]


def correlated(picture, kernel, border="replicate", value=0):
    around = windows(picture.astype(float), *kernel.shape, border, value)
    return np.einsum("...ij,ij", around, kernel.astype(float))


def median(picture, radius, border="replicate", value=0):
    around = windows(picture, 2 * radius + 1, 2 * radius + 1, border, value)
    return np.median(around, (-2, -1))


def morphed(picture, name, across, down, shape, **border):
    element = cv2.getStructuringElement(SHAPES[shape], (2 * across + 1, 2 * down + 1))
    result = cv2.morphologyEx(picture, MORPHOLOGY[name], element, **border)
    if name in ("morph_gradient", "top_hat", "black_hat") and picture.shape[2:] in ((2,), (4,)):
        result[..., -1] = picture[..., -1]
    return result


def bilateral(picture, sigma_space, sigma_color, radius, border="replicate"):
    """The bilateral filter in float64. The picture must have an axis of channels."""
    around = windows(picture.astype(float), 2 * radius + 1, 2 * radius + 1, border)
    y, x = np.indices(around.shape[-2:]) - radius
    step = math.ceil(radius / 16)
    taken = (x * x + y * y <= radius**2) & (x % step == 0) & (y % step == 0)
    around = around[..., taken]
    difference = abs(around - picture[..., None]).sum(2, keepdims=True)
    squares = (x * x + y * y)[taken] / sigma_space**2 + (difference / sigma_color) ** 2
    weights = np.exp(-0.5 * squares)
    return (weights * around).sum(-1) / weights.sum(-1)


class WeightedTest(OperatorTest):
    def check_near(self, pipeline, picture, exact, **others):
        dtype = picture.dtype
        self.check(pipeline, picture, saturated(exact, dtype), bound(dtype), **others)

    def check_weighted(self, pipeline, picture, exact):
        """The bound is on alpha, and on colour times alpha's share."""
        dtype = picture.dtype
        exact = saturated(exact, dtype)
        share = np.ones_like(exact)
        share[..., :-1] = exact[..., -1:] / full_scale(dtype)
        self.within(bound(dtype), run(pipeline, picture) * share, exact * share, pipeline)


class Ranks(OperatorTest):
    def test_median_equals_opencv(self):
        for channels, radius in itertools.product((1, 3, 4), (1, 2, 3, 9)):
            picture = scene(channels=channels)
            self.check(f"median({radius})", picture, cv2.medianBlur(picture, 2 * radius + 1))
        for dtype, radius in itertools.product((np.uint16, np.int16, np.float32), (1, 2)):
            picture = scene(dtype)
            self.check(f"median({radius})", picture, cv2.medianBlur(picture, 2 * radius + 1))

    def test_median_takes_any_type_at_any_radius(self):
        for dtype, radius in itertools.product((np.uint16, np.int16, np.float32), (3, 8)):
            picture = noise(dtype, (21, 37, 2))
            picture -= picture[0, 0, 0]
            self.check(f"median({radius})", picture, median(picture, radius))
        for dtype in (np.uint8, np.uint16, np.float32):
            picture = noise(dtype, (7, 9))
            self.check("median(128)", picture, median(picture, 128))

    def test_median_has_every_border(self):
        picture = scene(channels=1)
        for border, radius in zip(BORDERS, (4, 1, 2, 3, 2), strict=True):
            self.check(
                f"median({radius}, border={border})", picture, median(picture, radius, border)
            )
        theirs = median(picture, 3, "constant", 200)
        self.check("median(3, border=constant, value=200)", picture, theirs)

    def test_morphology_equals_opencv(self):
        radii = itertools.cycle([(1, 1), (2, 2), (7, 7), (5, 2), (1, 6), (0, 3), (40, 25)])
        pictures = itertools.cycle([*kinds(), scene(channels=2), scene(channels=4), scene()])
        for name, shape, _ in itertools.product(MORPHOLOGY, SHAPES, range(2)):
            (across, down), picture = next(radii), next(pictures)
            theirs = morphed(picture, name, across, down, shape)
            self.check(f"{name}({across}, {down}, shape={shape})", picture, theirs)

    def test_morphology_has_every_border(self):
        picture = scene()
        element = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 5))
        for border in BORDERS:
            theirs = windows(picture, 5, 9, border)[..., element > 0].min(-1)
            self.check(f"erode(4, 2, shape=disk, border={border})", picture, theirs)
        border = {"borderType": cv2.BORDER_CONSTANT, "borderValue": (90,) * 4}
        theirs = morphed(picture, "close", 2, 2, "square", **border)
        self.check("close(2, border=constant, value=90)", picture, theirs)

    def test_flat_pictures_are_unchanged(self):
        flat = np.full((11, 11), 77, np.uint8)
        self.check("median(2)", flat, flat)
        flat = np.full((3, 3), -5, np.float32)
        self.check("dilate(1)", flat, flat)


class Blurs(WeightedTest):
    def test_gaussian_is_near_float64_at_every_sigma(self):
        sigmas = (0.3, 0.5, 0.8, 1, 1.5, 2, 3.3, 5.4, 11, 30, 90, 250)
        deeper = itertools.cycle([np.uint16, np.float32, np.int16])
        for sigma in sigmas:
            for picture in (scene(), scene(next(deeper))):
                self.check_near(f"gaussian_blur({sigma})", picture, gaussian(picture, sigma))

    def test_gaussian_is_near_float64_on_a_step_edge(self):
        for dtype, sigma in itertools.product((np.uint8, np.uint16), (0.7, 2.5, 16, 250)):
            edge = np.zeros((3, 2 * math.ceil(3 * sigma) + 4), dtype)
            edge[:, edge.shape[1] // 2 :] = full_scale(dtype)
            edge = edge if dtype == np.uint8 else edge.T.copy()
            self.check_near(f"gaussian_blur({sigma})", edge, gaussian(edge, sigma))

    def test_gaussian_has_no_bias_and_flat_stays_flat(self):
        for dtype, sigma in itertools.product((np.uint8, np.uint16), (0.6, 1.5, 4)):
            picture = noise(dtype, (128, 160, 3))
            error = run(f"gaussian_blur({sigma})", picture) - gaussian(picture, sigma)
            self.within(0.02, error.mean(), 0, f"{sigma} of {picture.dtype}")
        for dtype, sigma in zip(SAMPLES, (1.3, 7, 40, 2.1), strict=True):
            flat = np.full((9, 20, 3), np.array([0.1, 0.7, 1]) * full_scale(dtype)).astype(dtype)
            self.check(f"gaussian_blur({sigma})", flat, flat)

    def test_gaussian_has_two_sigmas_and_every_border(self):
        picture = scene()
        cases = itertools.cycle([(1, 2.5), (40, 0.6), (0, 1.2), (3, 0), (0.8, 25)])
        for border, _ in itertools.product(BORDERS, range(2)):
            x, y = next(cases)
            exact = gaussian(picture, x, y, border)
            self.check_near(f"gaussian_blur({x}, {y}, border={border})", picture, exact)
        exact = gaussian(picture, 2, 2, "constant", 200)
        self.check_near("gaussian_blur(2, border=constant, value=200)", picture, exact)

    def test_gaussian_weights_color_by_alpha(self):
        cases = [(np.uint8, 4, 0.5), (np.uint8, 2, 1), (np.uint8, 4, 3), (np.uint16, 4, 1.1)]
        for dtype, channels, sigma in [*cases, (np.float32, 4, 2)]:
            picture = translucent(dtype, channels)
            exact = alpha_weighted(lambda v, sigma=sigma: gaussian(v, sigma), picture)
            self.check_weighted(f"gaussian_blur({sigma})", picture, exact)
        picture = translucent()
        self.check_near("gaussian_blur(2, alpha=independent)", picture, gaussian(picture, 2))

    def test_opaque_alpha_changes_no_byte(self):
        picture = scene()
        opaque = np.dstack([picture, np.full_like(picture[..., 0], 255)])
        for step in ("gaussian_blur(1)", "gaussian_blur(6)", "bilateral(2, 40)"):
            self.check(step, opaque, np.dstack([run(step, picture), opaque[..., 3]]))

    def test_box_blur_with_two_radii_is_the_rounded_mean(self):
        radii = [(1, 2), (0, 5), (7, 0), (3, 60), (90, 1), (2, 1), (5, 11), (4, 0)]
        for picture, (x, y), border in zip(kinds(), radii, itertools.cycle(BORDERS)):
            exact = separable(picture, np.ones(2 * x + 1), np.ones(2 * y + 1), border)
            self.check_rounded(f"box_blur({x}, {y}, border={border})", picture, exact)
        picture = translucent()
        exact = alpha_weighted(lambda v: separable(v, np.ones(9), np.ones(3)), picture)
        self.check_rounded("box_blur(4, 1)", picture, exact)

    def test_bilateral_is_within_1_of_opencv(self):
        for channels, (space, color) in itertools.product((1, 3), [(1, 10), (2, 30), (3, 200)]):
            picture = scene(channels=channels)
            theirs = cv2.bilateralFilter(picture, 0, color, space, **REPLICATE)
            self.check(f"bilateral({space}, {color})", picture, theirs, 1)
        theirs = cv2.bilateralFilter(scene(), 9, 75, 75)
        self.check("bilateral(75, 75, radius=4, border=reflect101)", scene(), theirs, 1)

    def test_bilateral_is_near_float64_and_skips_lines_past_a_radius_of_16(self):
        for dtype, radius in zip(SAMPLES, (35, 3, 2, 17), strict=True):
            picture = scene(dtype, size=(20, 31))
            exact = bilateral(picture, 9, 0.3 * full_scale(dtype), radius)
            self.check_near(f"bilateral(9, 30%, radius={radius})", picture, exact)


class Kernels(WeightedTest):
    def test_whole_weights_give_exact_sums(self):
        whole = np.random.default_rng(1).integers(-3, 4, (7, 7))
        kernels = [whole[:3, :3], whole, whole[:2, :4], whole[:1], np.outer(whole[1], whole[2, :4])]
        for kernel, dtype in itertools.product(kernels, (np.uint8, np.int16)):
            picture = scene(dtype)
            theirs = cv2.filter2D(picture.astype(float), -1, kernel.astype(float), **REPLICATE)
            pipeline = f"convolve({kernel.tolist()}, output=s16)"
            self.check(pipeline, picture, rounded(theirs, np.int16))

    def test_other_weights_are_near_float64(self):
        real = np.random.default_rng(2).uniform(-0.4, 1, (9, 9)).round(3)
        kernels = [real[:3, :3], real, real[:4, :6], np.outer(real[0], real[1, :6]), real[:, :1]]
        for kernel, border in zip(kernels, BORDERS, strict=True):
            for picture in (scene(), scene(np.uint16, 1), scene(np.float32)):
                exact = correlated(picture, kernel / kernel.sum(), border)
                pipeline = f"convolve({kernel.tolist()}, normalize=true, border={border})"
                self.check_near(pipeline, picture, exact)

    def test_convolve_scales_offsets_and_converts(self):
        picture = scene()
        sums = correlated(picture, np.array([[1, -2, 3], [0, 2, -5]]))
        step = "convolve([1, -2, 3, 0, 2, -5], width=3, {})".format
        self.check_near(step("scale=0.3, offset=128"), picture, sums * 0.3 + 128)
        self.check(step("offset=-7, output=s16"), picture, sums - 7)
        self.check(step("offset=50%, output=f32"), picture, sums / 255 + 0.5, 1e-6)
        self.check(step("output=u16"), picture, saturated(sums * 257, np.uint16))

    def test_slopes_and_the_laplacian_equal_opencv(self):
        picture = scene()
        for name, peer in (("sobel", cv2.Sobel), ("scharr", cv2.Scharr)):
            x = peer(picture, cv2.CV_16S, 1, 0, **REPLICATE)
            y = peer(picture, cv2.CV_16S, 0, 1, **REPLICATE)
            self.check(f"{name}(x)", picture, x)
            self.check(f"{name}(y)", picture, y)
            self.check(name, picture, np.hypot(x, y, dtype=float), 0.501)
        self.check("laplacian", picture, cv2.Laplacian(picture, cv2.CV_16S, **REPLICATE))
        self.check("laplacian(border=reflect101)", picture, cv2.Laplacian(picture, cv2.CV_16S))

    def test_deeper_slopes_are_floats_of_full_scale_1(self):
        for dtype in (np.uint16, np.int16, np.float32):
            picture = scene(dtype)
            shares = picture.astype(float) / full_scale(dtype)
            exact = np.hypot(correlated(shares, SOBEL_X), correlated(shares, SOBEL_X.T))
            self.check("sobel", picture, exact, 1e-5)
            self.check("laplacian", picture, correlated(shares, LAPLACIAN), 1e-5)

    def test_edge_filters_keep_alpha(self):
        picture = translucent()
        color, alpha = picture[..., :3], picture[..., 3]
        exact = np.dstack([correlated(color, SOBEL_X) / 8 + 128, alpha])
        self.check_rounded("sobel(x, scale=0.125, offset=128, output=u8)", picture, exact)
        self.check("sharpen", picture, np.dstack([run("sharpen", color), alpha]))

    def test_sharpen_is_the_pixel_less_its_laplacian(self):
        for dtype, amount in zip(SAMPLES, (0.3, 1, 0.77, 2.5), strict=True):
            picture = scene(dtype)
            exact = picture - amount * correlated(picture, LAPLACIAN)
            self.check_near(f"sharpen({amount})", picture, exact)

    def test_unsharp_pushes_away_from_the_rounded_blur(self):
        for dtype, amount in zip(SAMPLES, (0.8, 2, 1, 1.5), strict=True):
            picture = scene(dtype)
            exact = saturated(picture + amount * (picture - gaussian(picture, 2, 1)), dtype)
            tolerance = amount * bound(dtype) + (0 if dtype == np.float32 else 0.5)
            self.check(f"unsharp(2, {amount}, sigma_y=1)", picture, exact, tolerance)
        picture = scene()
        detail = picture - gaussian(picture, 1.5)
        exact = saturated(picture + np.where(abs(detail) < 10, 0, detail), np.uint8)
        # The blur's rounding decides what lies within 1 of the threshold.
        tolerance = np.select([abs(detail) < 9, abs(detail) > 11], [0, 1], 11)
        self.check("unsharp(1.5, threshold=10)", picture, exact, tolerance)


class Decisions(OperatorTest):
    def test_adaptive_threshold_by_the_mean_equals_opencv(self):
        picture = scene()
        cases = [(1, 0), (3, 5), (12, -4)]
        for (radius, offset), mode in itertools.product(cases, ("binary", "binary_inv")):
            flag = getattr(cv2, f"THRESH_{mode.upper()}")
            words = (255, cv2.ADAPTIVE_THRESH_MEAN_C, flag, 2 * radius + 1, offset)
            theirs = by_channel(lambda v, words=words: cv2.adaptiveThreshold(v, *words), picture)
            self.check(f"adaptive_threshold({radius}, {offset}, mode={mode})", picture, theirs)

    def test_adaptive_threshold_by_a_gaussian_follows_float64(self):
        for dtype, radius in zip(SAMPLES, (5, 2, 9, 4), strict=True):
            picture, full = scene(dtype), full_scale(dtype)
            weights = bell(0.3 * radius + 0.5, radius)
            margin = picture - (separable(picture, weights, weights) - 0.02 * full)
            tolerance = np.where(abs(margin) <= bound(dtype), full, 0)
            pipeline = f"adaptive_threshold({radius}, 2%, method=gaussian)"
            self.check(pipeline, picture, (margin > 0) * full, tolerance)

    def test_canny_equals_opencv(self):
        soft = cv2.GaussianBlur(noise(shape=(90, 131)), (0, 0), 1.5)
        cases = [(scene(channels=1), 20, 300), (scene(channels=1), 0, 0), (soft, 10.5, 60.5)]
        for (picture, low, high), norm in itertools.product(cases, ("l1", "l2")):
            theirs = cv2.Canny(picture, low, high, L2gradient=norm == "l2")
            self.check(f"canny({low}, {high}, norm={norm})", picture, theirs)
        deep = soft.astype(np.uint16) * 257
        self.check(f"canny({10.5 * 257}, {60.5 * 257})", deep, cv2.Canny(soft, 10, 60) * 257.0)


class Photograph(WeightedTest):
    def test_filters_agree_on_a_photograph(self):
        picture = photograph(self)
        gray = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        for radius in (1, 2, 15):
            self.check(f"median({radius})", picture, cv2.medianBlur(picture, 2 * radius + 1))
        self.check("open(3, shape=disk)", picture, morphed(picture, "open", 3, 3, "disk"))
        for sigma in (1, 5):
            self.check_near(f"gaussian_blur({sigma})", picture, gaussian(picture, sigma))
        theirs = cv2.bilateralFilter(picture, 0, 25, 2, **REPLICATE)
        self.check("bilateral(2, 25)", picture, theirs, 1)
        self.check("canny(50, 150)", gray, cv2.Canny(gray, 50, 150))
        self.check("canny(50, 150, norm=l2)", gray, cv2.Canny(gray, 50, 150, L2gradient=True))


if __name__ == "__main__":
    unittest.main()
