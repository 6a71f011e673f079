"""The steps that change colour, channels or type, and the sources, against their docs' claims."""

import colorsys
import itertools
import unittest

from operator_support import (
    ACROSS,
    SAMPLES,
    Image,
    ImageEnhance,
    OperatorTest,
    colors,
    cv2,
    full_scale,
    mixed,
    noise,
    np,
    run,
)

COLORMAPS = ("viridis", "magma", "inferno", "plasma", "cividis", "turbo", "jet", "hot")
HSV_SCALE = np.array([360, 1, 1], np.float32)


class Spaces(OperatorTest):
    def test_to_hsv_is_within_1e_4_of_opencvs_floats(self):
        for picture in (colors(np.float32), colors() / np.float32(255)):
            theirs = cv2.cvtColor(picture, cv2.COLOR_RGB2HSV) / HSV_SCALE
            self.check("to_hsv", picture, theirs, 1e-4)

    def test_to_hsv_is_the_formula_near_gray_and_black(self):
        # OpenCV adds 1.2e-7 to its divisors, which shows where chroma is below 1 / 255.
        for floor in (0, 0.5):
            picture = noise(np.float32, (1, 999, 3)) / np.float32(10000) + np.float32(floor)
            exact = [[colorsys.rgb_to_hsv(*rgb) for rgb in picture[0].tolist()]]
            self.check("to_hsv", picture, exact, 1e-6)

    def test_from_hsv_is_within_1e_4_of_opencvs_floats_and_hue_wraps(self):
        picture = colors(np.float32)
        theirs = cv2.cvtColor(picture * HSV_SCALE, cv2.COLOR_HSV2RGB)
        for turns in (0, -1, 2):
            self.check("from_hsv", picture + np.float32([turns, 0, 0]), theirs, 1e-4)

    def test_hue_is_within_1_of_a_turn_in_opencvs_floats(self):
        for dtype, degrees in itertools.product((np.uint8, np.uint16), (0, 30, 120, -77.5, 1000)):
            picture, full = colors(dtype), np.float32(full_scale(dtype))
            hsv = cv2.cvtColor(picture / full, cv2.COLOR_RGB2HSV)
            hsv[..., 0] = (hsv[..., 0] + degrees) % 360
            self.check(f"hue({degrees})", picture, cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB) * full, 1)

    def test_to_lab_is_within_3_of_opencv(self):
        picture = colors()
        picture[0, :3] = (2, 9, 57), (3, 23, 45), (4, 1, 54)  # Among the farthest of all colours.
        self.check("to_lab", picture, cv2.cvtColor(picture, cv2.COLOR_RGB2Lab), 3)

    def test_from_lab_is_within_2_of_opencv_in_the_gamut_and_3_outside(self):
        inside, anywhere = cv2.cvtColor(colors(), cv2.COLOR_RGB2Lab), colors()
        anywhere[0, :2] = (238, 39, 208), (254, 155, 16)  # The farthest of all codes.
        for lab, tolerance in ((inside, 2), (anywhere, 3)):
            self.check("from_lab", lab, cv2.cvtColor(lab, cv2.COLOR_Lab2RGB), tolerance)

    def test_ycbcr_is_within_1_of_opencv_both_ways(self):
        picture = colors()
        self.check(
            "to_ycbcr", picture, cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]], 1
        )
        theirs = cv2.cvtColor(picture[..., [0, 2, 1]].copy(), cv2.COLOR_YCrCb2RGB)
        self.check("from_ycbcr", picture, theirs, 1)

    def test_to_ycbcr_is_the_formula_of_each_standard_and_range(self):
        standards = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}
        ranges = {"full": (0, 255, 255), "limited": (16, 219, 224)}
        r, g, b = np.moveaxis(colors() / 255, 2, 0)
        for standard, span in itertools.product(standards, ranges):
            (kr, kb), (black, luma, chroma) = standards[standard], ranges[span]
            y = kr * r + (1 - kr - kb) * g + kb * b
            cb, cr = (b - y) / (2 - 2 * kb), (r - y) / (2 - 2 * kr)
            exact = np.dstack([black + luma * y, 128 + chroma * cb, 128 + chroma * cr])
            self.check_rounded(f"to_ycbcr({standard}, {span})", colors(), exact)

    def test_linear_light_is_within_1e_5_of_the_standard_both_ways(self):
        picture = np.linspace(0, 1, 65536, dtype=np.float32).reshape(256, 256)
        v = picture.astype(float)
        linear = np.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4)
        self.check("to_linear", picture, linear, 1e-5)
        coded = np.where(v <= 0.0031308, v * 12.92, 1.055 * v ** (1 / 2.4) - 0.055)
        self.check("from_linear", picture, coded, 1e-5)

    def test_each_change_of_space_is_undone(self):
        for space in ("hsv", "lab", "linear", "ycbcr", "ycbcr(bt709, limited)"):
            self.check(f"to_{space} | from_{space}", colors(np.float32), colors(np.float32), 1e-4)


class Color(OperatorTest):
    def test_saturation_is_within_2_of_pillow_up_to_a_factor_of_2(self):
        for factor in (0, 0.3, 1, 1.5, 1.9, 2):
            theirs = ImageEnhance.Color(Image.fromarray(colors())).enhance(factor)
            self.check(f"saturation({factor})", colors(), theirs, 2)

    def test_sepia_is_the_matrix_of_css(self):
        brown = np.array([[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]])
        for dtype, amount in itertools.product((np.uint8, np.uint16, np.float32), (0, 0.35, 1)):
            matrix = amount * brown + (1 - amount) * np.eye(3)
            self.check_rounded(f"sepia({amount})", colors(dtype), colors(dtype) @ matrix.T)

    def test_color_matrix_is_within_1_of_opencv(self):
        shapes = ((3, 3), (3, 4), (4, 4), (4, 5))
        for dtype, (rows, columns) in itertools.product((np.uint8, np.uint16), shapes):
            picture = noise(dtype, (67, 101, rows))
            matrix = np.random.default_rng(columns).uniform(-0.6, 1, (rows, columns)).round(3)
            pipeline = f"color_matrix({matrix.tolist()})"
            matrix[:, rows:] *= full_scale(dtype)
            self.check(pipeline, picture, cv2.transform(picture, matrix), 1)

    def test_each_colormap_is_within_5_of_opencv(self):
        for name in COLORMAPS:
            theirs = cv2.applyColorMap(ACROSS[:1], getattr(cv2, f"COLORMAP_{name.upper()}"))
            self.check(f"colormap({name})", ACROSS[:1], theirs[..., ::-1], 5)

    def test_in_range_equals_opencv(self):
        cases = [(np.uint8, (45, 0, 120), (210, 150, 255)), (np.uint8, (9, 9, 9), (3, 200, 200))]
        cases += [(np.uint16, (3855, 0, 9000), (61680, 40000, 65535))]
        cases += [(np.float32, (0.25, 0, 0.125), (1, 0.5, 0.75))]
        for dtype, low, high in cases:
            theirs = cv2.inRange(colors(dtype), low, high) / 255 * full_scale(dtype)
            self.check(f"in_range({list(low)}, {list(high)})", colors(dtype), theirs)


class Channels(OperatorTest):
    def test_channel_and_swizzle_equal_indexing(self):
        for dtype in SAMPLES:
            picture = noise(dtype, (19, 37, 4))
            constants = np.full((19, 37, 2), [0, full_scale(dtype)], dtype)
            sources = np.dstack([picture, constants])
            for name in ("g", "alpha"):
                self.check(f"channel({name})", picture, picture[..., "rgba".index(name[0])])
            for pattern in ("b", "ga", "b0r", "abg1"):
                theirs = sources[..., ["rgba01".index(letter) for letter in pattern]]
                self.check(f"swizzle({pattern})", picture, theirs.squeeze())


class Normalize(OperatorTest):
    CASES = (([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]), ([0.5], [0.5]), ([0], [1]))
    # The 16-bit floats overflow with the first, and f16 is subnormal with the second.
    EXTREMES = (([0.5], [0.000005]), ([0.5], [30000]))

    def tensors(self, cases):
        """With the arithmetic of torchvision's ToTensor and Normalize."""
        for picture, (mean, std) in itertools.product((mixed(), mixed(np.float32)), cases):
            v = picture.astype(np.float32) / np.float32(full_scale(picture.dtype))
            tensor = ((v - np.float32(mean)) / np.float32(std)).transpose(2, 0, 1)
            yield picture, f"{mean}, {std}", tensor

    def test_f32_has_numpys_bits(self):
        for picture, arguments, tensor in self.tensors(self.CASES):
            ours = run(f"normalize({arguments})", picture)
            self.within(0, ours.view(np.uint32), tensor.view(np.uint32), arguments)

    def test_f16_is_rounded_from_it(self):
        for picture, arguments, tensor in self.tensors(self.CASES[:1] + self.EXTREMES):
            with np.errstate(over="ignore"):
                theirs = tensor.astype(np.float16)
            ours = run(f"normalize({arguments}, f16)", picture)
            self.within(0, ours.view(np.uint16), theirs.view(np.uint16), arguments)

    def test_bf16_is_rounded_from_it(self):
        for picture, arguments, tensor in self.tensors(self.CASES):
            fraction, exponent = np.frexp(tensor)
            theirs = np.ldexp(np.rint(fraction * 256), exponent - 8)
            self.check(f"normalize({arguments}, bf16)", picture, theirs)


class Sources(OperatorTest):
    def test_gradient_is_linspace_rounded(self):
        for dtype, length in itertools.product((np.uint8, np.uint16), (1, 11, 1001)):
            full = full_scale(dtype)
            first, last = [0, full, 17], [full, 3, 200]
            ramp = np.linspace(first, last, length)
            for size, direction, exact in (
                (f"{length}, 1", "horizontal", ramp[None]),
                (f"1, {length}", "vertical", ramp[:, None]),
            ):
                pipeline = (
                    f"gradient({size}, {first}, {last}, {direction}, sample={SAMPLES[dtype]})"
                )
                self.check(pipeline, None, exact, 0.5 + 1e-6 * full)

    def test_gradient_runs_to_the_corners(self):
        y, x, _ = np.indices((19, 37, 3))
        ramps = {"diagonal": (x + y) / 54, "radial": np.hypot(x - 18, y - 9) / np.hypot(18, 9)}
        for direction, ramp in ramps.items():
            self.check(f"gradient(37, 19, direction={direction}, sample=f32)", None, ramp, 1e-6)

    def test_canvas_and_checkerboard_are_as_described(self):
        self.check("canvas(5, 3, #ff800040)", None, np.full((3, 5, 4), [255, 128, 0, 64]))
        y, x, _ = np.indices((19, 37, 3))
        self.check("checkerboard(37, 19, 7)", None, (x // 7 + y // 7) % 2 * 255)

    def test_noise_is_uniform_and_the_same_at_every_size(self):
        large = run("noise(320, 240, 7)")
        self.check("noise(37, 19, 7)", None, large[:19, :37])
        # 900 are expected in each, with a standard deviation of 30.
        self.within(150, np.bincount(large.ravel()), np.full(256, 900))


if __name__ == "__main__":
    unittest.main()
