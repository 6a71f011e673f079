"""The steps that change tone, combine pictures or measure them, against what their docs claim."""

import itertools
import math
import unittest

from operator_support import (
    ACROSS,
    DOWN,
    SAMPLES,
    Image,
    ImageEnhance,
    ImageOps,
    OperatorTest,
    by_channel,
    cv2,
    full_scale,
    measure,
    mixed,
    noise,
    np,
    pictures,
    run,
    smooth,
)

MODES = ("binary", "binary_inv", "trunc", "tozero", "tozero_inv")


def thresholded(picture, level, mode, flags=0):
    flags |= getattr(cv2, f"THRESH_{mode.upper()}")
    return by_channel(
        lambda v: cv2.threshold(v, level, full_scale(picture.dtype), flags)[1], picture
    )


def with_alpha(seed, shape=(67, 101, 4)):
    picture = noise(shape=shape, seed=seed)
    picture[:8, :, 3] = 0
    picture[8:16, :, 3] = 255
    picture[:, :8, 3] %= 4
    return picture


class Tone(OperatorTest):
    def test_brightness_is_within_1_of_pillow(self):
        for factor in (0, 0.3, 1.2, 7.7):
            theirs = ImageEnhance.Brightness(Image.fromarray(ACROSS)).enhance(factor)
            self.check(f"brightness({factor})", ACROSS, theirs, 1)
        deep = mixed(np.uint16)
        self.check_rounded("brightness(1.2, offset=-900)", deep, deep * 1.2 - 900)

    def test_contrast_about_the_rounded_mean_gray_is_within_1_of_pillow(self):
        for picture, factor in itertools.product(pictures(), (0.4, 1.5, 9.3)):
            image = Image.fromarray(picture)
            pivot = math.floor(np.mean(image.convert("L")) + 0.5)
            theirs = ImageEnhance.Contrast(image).enhance(factor)
            self.check(f"contrast({factor}, pivot={pivot})", picture, theirs, 1)

    def test_gamma_is_the_power_within_1e_5_of_itself_and_keeps_the_sign(self):
        v = np.vstack([np.geomspace(1e-30, 1e30, 20001), -np.linspace(0, 1, 20001)])
        v = v.astype(np.float32)
        for g in (0.001, 0.01, 0.1, 0.45, 1, 2.2, 1000):
            with np.errstate(over="ignore"):
                exact = np.sign(v) * abs(v.astype(float)) ** (1 / g)
            normal = (v == 0) | ((abs(exact) > 1e-37) & (abs(exact) < 1e38))
            ours = run(f"gamma({g})", v)
            # The exponent is a float, so the error grows with the result's logarithm.
            share = np.where((abs(exact) > 1e-15) & (abs(exact) < 1e15), 1e-5, 2e-5)
            self.within((share * abs(exact))[normal], ours[normal], exact[normal], f"gamma({g})")
        for picture in (ACROSS, mixed(np.uint16)):
            full = full_scale(picture.dtype)
            self.check_rounded("gamma(2.2)", picture, (picture / full) ** (1 / 2.2) * full)

    def test_levels_is_gimps_formula(self):
        cases = [(10, 90, 1.2, 0, 100), (0, 100, 0.4, 20, 60), (80, 20, 1, 100, 0)]
        for dtype, case in itertools.product((np.uint8, np.uint16, np.float32), cases):
            picture = mixed(dtype)
            black, white, _, low, high = np.array(case) / 100 * full_scale(dtype)
            t = np.clip((picture.astype(float) - black) / (white - black), 0, 1)
            pipeline = "levels({}%, {}%, {}, out_black={}%, out_white={}%)".format(*case)
            self.check_rounded(pipeline, picture, low + (high - low) * t ** (1 / case[2]))

    def test_clamp_equals_clip_but_that_nan_becomes_low(self):
        for dtype in (np.uint8, np.uint16, np.int16):
            self.check("clamp(20, 200)", mixed(dtype), np.clip(mixed(dtype), 20, 200))
        v = np.array([[np.nan, -np.inf, 0.1, 0.5, 0.9, np.inf]], np.float32)
        self.check("clamp(0.25, 0.75)", v, [[0.25, 0.25, 0.25, 0.5, 0.75, 0.75]])

    def test_posterize_by_bits_equals_pillow(self):
        for bits in range(1, 9):
            theirs = ImageOps.posterize(Image.fromarray(ACROSS), bits)
            self.check(f"posterize(bits={bits})", ACROSS, theirs)

    def test_posterize_by_levels_takes_the_nearest(self):
        deep = np.arange(65536, dtype=np.uint16).reshape(256, 256)
        for picture, levels in itertools.product((ACROSS, deep), (2, 4, 7, 100, 256)):
            full, gaps = int(full_scale(picture.dtype)), levels - 1
            nearest = (2 * picture.astype(np.int64) * gaps + full) // (2 * full)
            self.check_rounded(f"posterize({levels})", picture, nearest * full / gaps)
        # With more levels, a value within 0.01 of halfway between two may go to either.
        for levels in (1000, 4096):
            spacing = 65535 / (levels - 1)
            taken = np.rint(run(f"posterize({levels})", deep) / spacing) * spacing
            self.within(spacing / 2 + 0.01, taken, deep, f"posterize({levels})")

    def test_solarize_equals_pillow(self):
        for level in (0, 1, 99.5, 128, 255):
            theirs = ImageOps.solarize(Image.fromarray(ACROSS), level)
            self.check(f"solarize({level})", ACROSS, theirs)
        self.check("solarize", ACROSS, ImageOps.solarize(Image.fromarray(ACROSS)))

    def test_threshold_equals_opencv_in_every_mode(self):
        cases = [(np.uint8, 0), (np.uint8, 127.5), (np.uint8, 255), (np.uint16, 30801)]
        cases += [(np.int16, -100.5), (np.float32, 0.1)]
        for (dtype, level), mode in itertools.product(cases, MODES):
            picture = mixed(dtype)
            picture[0, :3, 0] = level - 1e-3, level, min(level + 1, full_scale(dtype))
            self.check(f"threshold({level}, {mode})", picture, thresholded(picture, level, mode))


class Histograms(OperatorTest):
    def test_auto_contrast_is_within_1_of_pillow(self):
        for picture, cutoff in itertools.product(pictures(), (0, 1, 12.5, 49)):
            theirs = ImageOps.autocontrast(Image.fromarray(picture), cutoff)
            self.check(f"auto_contrast({cutoff}%)", picture, theirs, 1)
        flat = np.full((5, 7), 90, np.uint8)
        self.check("auto_contrast", flat, flat)

    def test_auto_contrast_cuts_a_whole_number_of_pixels_as_pillow_does(self):
        # In doubles, 100 × 0.29 is just under 29.
        picture = np.arange(100, dtype=np.uint8).reshape(10, 10)
        for cutoff in (7, 29):
            theirs = ImageOps.autocontrast(Image.fromarray(picture), cutoff)
            self.check(f"auto_contrast({cutoff}%)", picture, theirs, 1)

    def test_auto_contrast_stretches_floats_between_their_finite_extremes(self):
        v = noise(np.float32) * 700 - 300
        v[0, 0] = np.inf
        rest = v.reshape(-1, 3)[1:].astype(float)
        exact = np.minimum((v - rest.min(0)) / np.ptp(rest, axis=0), 1)
        self.check_rounded("auto_contrast", v, exact)

    def test_equalize_equals_opencv(self):
        flat = np.full((5, 7, 3), 90, np.uint8)
        for picture in (*pictures(), *pictures(shape=(7, 73, 3)), flat):
            self.check("equalize", picture, by_channel(cv2.equalizeHist, picture))

    def test_otsu_equals_opencv_in_every_mode(self):
        for dtype in (np.uint8, np.uint16):
            flat = np.full((5, 7, 3), 90, dtype)
            for picture, mode in [
                *itertools.product([*pictures(dtype), flat], ["binary", "trunc"]),
                *itertools.product([mixed(dtype)], MODES),
            ]:
                theirs = thresholded(picture, 0, mode, cv2.THRESH_OTSU)
                self.check(f"otsu({mode})", picture, theirs)
        self.check("threshold(otsu)", mixed(), thresholded(mixed(), 0, "binary", cv2.THRESH_OTSU))

    def test_otsu_takes_the_lower_of_two_levels_that_split_equally_well(self):
        # OpenCV may take either level, depending on its rounding.
        for dtype, count in itertools.product((np.uint8, np.uint16), (3, 71, 207, 249)):
            ramp = np.arange(count, dtype=dtype)[None]
            self.check("otsu", ramp, (ramp >= count // 2) * full_scale(dtype))

    def test_clahe_equals_opencv_whether_or_not_the_tiles_divide_the_sides(self):
        cases = [(64, 96, 2, 8), (67, 101, 2, 8), (64, 101, 40, 4), (67, 96, 0, 3)]
        cases += [(67, 101, 0.5, 1), (5, 3, 3.5, 7), (1, 33, 2, 2)]
        for dtype, (height, width, clip, tiles) in itertools.product((np.uint8, np.uint16), cases):
            # Channels are equalised apart, so each can be another kind of picture.
            picture = np.dstack(pictures(dtype, (height, width, 1)))
            theirs = by_channel(cv2.createCLAHE(clip, (tiles, tiles)).apply, picture)
            self.check(f"clahe({clip}, {tiles})", picture, theirs)


class Combining(OperatorTest):
    def test_add_subtract_and_difference_equal_opencv(self):
        steps = {"add": cv2.add, "subtract": cv2.subtract, "difference": cv2.absdiff}
        pairs = [(ACROSS, DOWN)] + [(noise(dtype), noise(dtype, seed=1)) for dtype in SAMPLES]
        for (name, peer), (a, b) in itertools.product(steps.items(), pairs):
            self.check(f"{name}($other)", a, peer(a, b), other=b)

    def test_multiply_equals_opencv_for_every_pair_of_8_bit_values(self):
        theirs = cv2.multiply(ACROSS, DOWN, scale=1 / 255)
        self.check("multiply($other)", ACROSS, theirs, other=DOWN)

    def test_divide_is_within_1_of_opencv(self):
        deep = noise(np.uint16)
        for a, b in ((ACROSS, DOWN), (deep, smooth(np.uint16)), (deep, noise(np.uint16, seed=1))):
            for text, scale in (("", full_scale(a.dtype)), (", 100", 100)):
                self.check(f"divide($other{text})", a, cv2.divide(a, b, scale=scale), 1, other=b)

    def test_divide_by_the_mean_undoes_a_flat_field_of_any_type(self):
        for dtype, flat_dtype, channels in itertools.product(SAMPLES, SAMPLES, (1, 3)):
            picture, flat = smooth(dtype), smooth(flat_dtype, (67, 101, channels), 0.2)
            exact = picture * flat.mean((0, 1), dtype=float) / flat
            self.check_rounded("divide($flat, mean)", picture, exact, flat=flat)

    def test_divide_by_0_follows_ieee_only_for_floats(self):
        picture = np.array([[1, 0, -1]], np.float32)
        self.check("divide($other)", picture, [[np.inf, np.nan, -np.inf]], other=0 * abs(picture))
        self.check("divide($other)", ACROSS, 0 * ACROSS, other=0 * ACROSS)

    def test_composite_at_an_anchor_has_its_margins_on_that_side(self):
        below = noise()
        for above in (noise(shape=(10, 21, 3), seed=1), noise(shape=(81, 121, 3), seed=1)):
            room_x, room_y = 101 - above.shape[1], 67 - above.shape[0]
            rows = {"top": 3, "": room_y // 2 + 3, "bottom": room_y - 3}
            columns = {"left": 5, "": room_x // 2 + 5, "right": room_x - 5}
            for (down, y), (across, x) in itertools.product(rows.items(), columns.items()):
                theirs = Image.fromarray(below)
                theirs.paste(Image.fromarray(above), (x, y))
                anchor = f"{down}_{across}".strip("_") or "center"
                self.check(f"composite($other, 5, 3, anchor={anchor})", below, theirs, other=above)

    def test_blend_is_within_1_of_opencv(self):
        pairs = [(ACROSS, DOWN), (noise(np.uint16), smooth(np.uint16))]
        for (a, b), amount in itertools.product(pairs, (0, 0.25, 0.5, 0.9, 1)):
            theirs = cv2.addWeighted(a, 1 - amount, b, amount, 0)
            self.check(f"blend($other, {amount})", a, theirs, 1, other=b)

    def test_composite_is_within_1_of_pillow(self):
        below, above = with_alpha(1), with_alpha(2, (45, 33, 4))
        for picture, (x, y) in itertools.product(
            (below, below[..., :3]), ((0, 0), (-5, -3), (80, 40), (200, 0))
        ):
            layer = Image.new("RGBA", (101, 67))
            layer.paste(Image.fromarray(above), (x, y))
            theirs = Image.alpha_composite(Image.fromarray(picture).convert("RGBA"), layer)
            theirs = np.asarray(theirs)[..., : picture.shape[2]]
            self.check(f"composite($other, {x}, {y})", picture, theirs, 1, other=above)

    def test_flatten_is_within_1_of_pillow(self):
        picture = np.dstack([ACROSS, 255 - ACROSS, ACROSS, DOWN])
        for color in ("white", "black", "#336699"):
            below = Image.new("RGBA", (256, 256), color)
            theirs = Image.alpha_composite(below, Image.fromarray(picture)).convert("RGB")
            self.check(f"flatten({color})", picture, theirs, 1)

    def test_mask_equals_pillows_putalpha_but_clears_what_it_hides(self):
        picture = noise(shape=(256, 256, 3))
        theirs = Image.fromarray(picture)
        theirs.putalpha(Image.fromarray(ACROSS))
        self.check("mask($other)", picture, theirs * (ACROSS[..., None] > 0), other=ACROSS)

    def test_merge_equals_opencv(self):
        for dtype in SAMPLES:
            r, g, b, a = cv2.split(noise(dtype, (19, 37, 4)))
            self.check("merge(g=$g, b=$b, a=$a)", r, cv2.merge([r, g, b, a]), g=g, b=b, a=a)

    def test_premultiply_equals_pillow(self):
        picture = np.dstack([ACROSS, ACROSS, ACROSS, DOWN])
        theirs = np.frombuffer(Image.fromarray(picture).convert("RGBa").tobytes(), np.uint8)
        self.check("premultiply", picture, theirs.reshape(picture.shape))

    def test_unpremultiply_is_rounded_exactly_and_within_1_of_pillow(self):
        color, alpha = ACROSS.astype(int), DOWN.astype(int)
        picture = np.dstack([ACROSS, ACROSS, ACROSS, DOWN])
        exact = np.minimum((510 * color + alpha) // np.maximum(2 * alpha, 1), 255) * (alpha > 0)
        self.check("unpremultiply", picture, np.dstack([exact, exact, exact, alpha]))
        # Pillow keeps the colour where alpha is 0.
        theirs = Image.frombytes("RGBa", (256, 255), picture[1:].tobytes()).convert("RGBA")
        self.check("unpremultiply", picture[1:], theirs, 1)


class Measuring(OperatorTest):
    def test_psnr_is_within_1e_5_of_opencv(self):
        for dtype in SAMPLES:
            a, b, c = pictures(dtype)
            near = b.copy()
            near[3, 5, 1] = c[3, 5, 1]
            for x, y in ((a, b), (b, c), (b, near), (a[..., 0].copy(), c[..., 0].copy())):
                theirs = cv2.PSNR(x, y, full_scale(dtype))
                self.within(1e-5, measure("psnr($other)", x, other=y), [theirs], SAMPLES[dtype])

    def test_psnr_of_equal_pictures_is_infinite(self):
        self.assertEqual(measure("psnr($other)", noise(), other=noise())[0], math.inf)


if __name__ == "__main__":
    unittest.main()
