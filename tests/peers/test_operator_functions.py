"""The steps that apply the user's own function, lut and map, against their peers."""

import itertools
import pathlib
import tempfile
import unittest

from operator_support import (
    ACROSS,
    Image,
    ImageFilter,
    OperatorTest,
    colors,
    cv2,
    noise,
    np,
    run,
)

COUNT = 8192


def entries(count):
    return np.random.default_rng(count).random((count, 3)).round(6)


def through_curves(table, rgb):
    knots = np.linspace(0, 1, len(table))
    return np.dstack([np.interp(rgb[..., c], knots, table[:, c]) for c in range(3)])


def through_tetrahedra(table, rgb):
    """Walks to the cell's far corner, along the axis of the largest fraction first."""
    size = round(len(table) ** (1 / 3))
    strides = np.array([1, size, size * size])
    place = np.clip(rgb.astype(float), 0, 1) * (size - 1)
    corner = np.minimum(place.astype(int), size - 2)
    index = corner @ strides
    result = table[index]
    for axis in np.moveaxis(np.argsort(corner - place), 2, 0):
        fraction = np.take_along_axis(place - corner, axis[..., None], 2)
        result += fraction * (table[index + strides[axis]] - table[index])
        index += strides[axis]
    return result


class Lut(OperatorTest):
    def cube(self, header, *tables):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = pathlib.Path(folder.name, "test.cube")
        np.savetxt(path, np.vstack(tables), "%.6f", header=header, comments="")
        return f"'{path}'"

    def test_256_entries_equal_opencv(self):
        for table in (noise(shape=256), np.uint8([0, 255] * 128)):
            self.check(f"lut({table.tolist()})", ACROSS, cv2.LUT(ACROSS, table))

    def test_a_shorter_list_is_interpolated(self):
        for dtype, full in ((np.uint8, 255), (np.uint16, 65535), (np.float32, 1)):
            exact = np.interp(colors(dtype), np.linspace(0, full, 4), [0, 0.2, 0.8, 0.4]) * full
            self.check_rounded("lut([0, 20%, 80%, 40%])", colors(dtype), exact)

    def test_curves_are_interpolated_and_take_their_ends_outside(self):
        picture = colors(np.float32) * 1.5 - 0.25
        for size in (2, 33):
            cube = self.cube(f"LUT_1D_SIZE {size}", entries(size))
            self.check(f"lut({cube})", picture, through_curves(entries(size), picture), 1e-5)

    def test_a_trilinear_lattice_is_within_1_of_pillow(self):
        for size in (2, 5, 17, 33):
            table = entries(size**3)
            theirs = Image.fromarray(colors()).filter(ImageFilter.Color3DLUT(size, table))
            cube = self.cube(f"LUT_3D_SIZE {size}", table)
            self.check(f"lut({cube}, interpolation=trilinear)", colors(), theirs, 1)

    def test_a_lattice_is_tetrahedral_by_default(self):
        picture = np.vstack([colors(np.float32), noise(np.float32) * 2 - 0.5])
        for size in (2, 5, 18):
            table = entries(size**3)
            pipeline = f"lut({self.cube(f'LUT_3D_SIZE {size}', table)})"
            self.check(pipeline, picture, through_tetrahedra(table, picture), 1e-5)
            self.check_rounded(pipeline, colors(), through_tetrahedra(table, colors() / 255) * 255)

    def test_a_domain_scales_each_channel(self):
        picture = colors(np.float32) * 4 - 1
        shares = (picture - [-0.5, 0, 0.25]) / [2.5, 1, 0.5]
        domain = "DOMAIN_MIN -0.5 0 0.25\nDOMAIN_MAX 2 1 0.75"
        table = entries(27)
        for size, peer in (("1D_SIZE 27", through_curves), ("3D_SIZE 3", through_tetrahedra)):
            cube = self.cube(f"LUT_{size}\n{domain}", table)
            self.check(f"lut({cube})", picture, peer(table, shares), 1e-5)

    def test_a_shaper_comes_before_the_lattice_and_each_has_its_range(self):
        picture = colors(np.float32) * 5 - 0.5
        shaper, lattice = np.sort(entries(16), 0) * 2, entries(125)
        header = "LUT_1D_SIZE 16\nLUT_1D_INPUT_RANGE 0 4\nLUT_3D_SIZE 5\nLUT_3D_INPUT_RANGE 0 2"
        exact = through_tetrahedra(lattice, through_curves(shaper, picture / 4) / 2)
        self.check(f"lut({self.cube(header, shaper, lattice)})", picture, exact, 1e-5)

    def test_nan_takes_the_start_and_infinities_the_ends(self):
        picture = np.float32([[[np.nan] * 3, [-np.inf] * 3, [np.inf] * 3]])
        for header in ("LUT_1D_SIZE 8", "LUT_3D_SIZE 2"):
            cube = self.cube(header, entries(8))
            self.check(f"lut({cube})", picture, entries(8)[None, [0, 0, -1]], 1e-7)


def even(limit, seed=0):
    return np.random.default_rng(seed).uniform(-limit, limit, COUNT)


def wide(limit, seed=0):
    """Returns numbers of both signs, and of every magnitude from 1 / limit to limit."""
    return limit ** even(1, seed) * np.sign(even(1, seed + 100))


def spread(limit, seed=0):
    """Returns numbers of every magnitude, with more near 0, and some whole numbers and halves."""
    halves = np.round(even(6, seed + 200)) / 2
    return np.concatenate([wide(limit, seed), even(10, seed), halves])


class Map(OperatorTest):
    def agrees(self, expression, peer, *arguments):
        """Checks to 1e-5, relative or absolute, against the peer in doubles. Inputs are r, g, b."""
        picture = np.dstack([*arguments, *[arguments[0]] * (3 - len(arguments))]).astype(np.float32)
        with np.errstate(all="ignore"):
            exact = np.float32(peer(*picture[0].T.astype(float)[: len(arguments)]))
        ours = run(f"map(r={expression})", picture)[0, :, 0]
        self.within(1e-5 * np.maximum(abs(exact), 1), ours, exact, expression)

    def test_functions_of_one_argument_agree_with_numpy_at_every_size(self):
        same = "abs ceil floor trunc sign sqrt exp exp2 log log2 log10 tanh degrees radians"
        peers = {name: getattr(np, name) for name in f"{same} isinf isnan".split()}
        peers |= {
            "atan": np.arctan,
            "fract": lambda v: v - np.floor(v),
            "inversesqrt": lambda v: 1 / np.sqrt(v),
            "round": lambda v: np.floor(v + 0.5),
            "saturate": lambda v: np.clip(v, 0, 1),
            "-": np.negative,
            "!": np.logical_not,
        }
        v = np.concatenate([spread(1e38), even(130), [1e-42, np.inf, -np.inf]])
        for name, peer in peers.items():
            self.agrees(f"{name}(r)", peer, v if name == "sign" else np.append(v, np.nan))

    def test_trigonometry_agrees_with_numpy(self):
        for name in ("sin", "cos"):
            self.agrees(f"{name}(r)", getattr(np, name), spread(1e10))
        self.agrees("tan(r)", np.tan, np.append(spread(1e6), np.arange(-9, 9) * np.pi / 2))
        v = np.concatenate([even(1.1), 1 - abs(wide(1e7)), [-1, 0, 1]])
        self.agrees("asin(r)", np.arcsin, v)
        self.agrees("acos(r)", np.arccos, v)
        # Adding 0 makes -0 into 0, whose sign atan2 ignores.
        for name in ("atan", "atan2"):
            self.agrees(f"{name}(r, g)", np.arctan2, spread(1e38) + 0, spread(1e38, 1) + 0)

    def test_operators_agree_with_numpy(self):
        peers = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
        peers |= {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
        peers |= {"==": np.equal, "!=": np.not_equal, "&&": np.logical_and, "||": np.logical_or}
        specials = np.array(list(itertools.product((0, 1, np.inf, np.nan), repeat=2)))
        a, b = (np.append(spread(1e38, seed), specials[:, seed]) for seed in (0, 1))
        for symbol, peer in peers.items():
            self.agrees(f"r {symbol} g", peer, a, b)

    def test_pow_agrees_with_numpy(self):
        self.agrees("pow(r, g)", np.power, spread(1e3) + 0, even(4, 1).repeat(3))
        self.agrees("pow(r, g)", np.power, spread(1e3) + 0, even(4, 1).round().repeat(3))
        self.agrees("pow(r, g)", np.power, abs(wide(1e38)), even(3, 1))

    def test_mod_agrees_with_numpy(self):
        for expression in ("mod(r, g)", "r % g"):
            self.agrees(expression, np.mod, even(10), even(10, 1))
            self.agrees(expression, np.mod, even(1e6).round(), even(300, 1).round())

    def test_mod_agrees_with_numpy_when_the_quotient_is_large(self):
        self.agrees("mod(r, g)", np.mod, even(4000), even(10, 1))

    def test_lengths_agree_with_numpy(self):
        a, b, c = (spread(1e19, seed) for seed in range(3))
        for name in ("hypot", "length"):
            self.agrees(f"{name}(r, g)", np.hypot, a, b)
            self.agrees(f"{name}(r, g, b)", lambda *v: np.linalg.norm(v, axis=0), a, b, c)

    def test_hypot_does_not_overflow_before_its_result_does(self):
        self.agrees("hypot(r, g)", np.hypot, wide(1e38), wide(1e38, 1))

    def test_choices_agree_with_numpy(self):
        peers = {
            "min(r, g, b)": lambda *v: np.min(v, 0),
            "max(r, g, b)": lambda *v: np.max(v, 0),
            "clamp(r, g, b)": np.clip,
            "select(r, g, b)": np.where,
            "r ? g : b": np.where,
            "step(r, g)": lambda edge, v, _: v >= edge,
        }
        for expression, peer in peers.items():
            self.agrees(expression, peer, *(spread(1e38, seed) for seed in range(3)))

    def test_blends_are_the_formulas_of_glsl(self):
        def smoothstep(low, high, v):
            t = np.clip((v - low) / (high - low), 0, 1)
            return t * t * (3 - 2 * t)

        self.agrees("smoothstep(r, g, b)", smoothstep, *(wide(1e30, seed) for seed in range(3)))
        for name, arguments in itertools.product(
            ("mix", "lerp"),
            (
                (even(10), even(10, 1), even(2, 2)),
                (abs(wide(1e30)), abs(wide(1e30, 1)), abs(even(1, 2))),
            ),
        ):
            self.agrees(f"{name}(r, g, b)", lambda a, b, t: a * (1 - t) + b * t, *arguments)

    def test_noise_is_uniform_from_0_up_to_1(self):
        for arguments in ("x, y", "x, y, 3"):
            ours = run(f"map(noise({arguments}))", np.zeros((300, 300), np.float32))
            # 900 are expected in each, with a standard deviation of 30.
            self.within(150, np.bincount((ours.ravel() * 100.0).astype(int)), np.full(100, 900))


if __name__ == "__main__":
    unittest.main()
