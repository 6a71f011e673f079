"""A picture keeps its appearance, whether or not the output can hold its colour profile."""

import io
import struct
import unittest

from pictures import ADOBE_PRIMARIES, Image, PictureTest, np, profile, saved, with_chunk

ADOBE = profile(2.2, ADOBE_PRIMARIES)
STORED = (60, 160, 70)
SHOWN = (0, 161, 60)


def flat(color):
    return np.full((8, 8, len(color)), color, np.uint8).squeeze()


class Colors(PictureTest):
    def setUp(self):
        super().setUp()
        self.write("adobe.png", saved(flat(STORED), "png", icc_profile=ADOBE))
        self.write("srgb.png", saved(flat(SHOWN), "png"))
        self.write(
            "linear.png", with_chunk(saved(flat([55]), "png"), b"gAMA", struct.pack(">I", 100000))
        )
        self.write("gray.png", saved(flat([55]), "png", icc_profile=profile(1)))

    def check(self, words, name, color, own_profile=None):
        self.quietly("run", *words, "-o", name)
        np.testing.assert_allclose(self.pixels(name)[0, 0], color, atol=1.5, err_msg=str(words))
        if not name.endswith(".npy"):
            found = Image.open(io.BytesIO(self.read(name))).info.get("icc_profile")
            self.assertEqual(found or None, own_profile, words)

    def test_a_profile_travels_with_the_stored_values(self):
        for end in ("png", "jpg", "tif", "webp"):
            self.check(["flip", "adobe.png"], f"b.{end}", STORED, ADOBE)
        self.check(["copy", "adobe.png"], "b.npy", STORED)
        self.check(["copy", "linear.png"], "b.png", 55)

    def test_colours_become_srgb_where_it_cannot(self):
        for name in ("b.ppm", "b.tga"):
            self.check(["copy", "adobe.png"], name, SHOWN)
        for option in ("--strip", "--srgb"):
            self.check(["copy", "adobe.png", option], "b.png", SHOWN)
        self.check(["copy", "adobe.png", "--srgb"], "b.npy", SHOWN)
        self.check(["gray", "adobe.png"], "b.png", 101)
        self.check(["copy", "gray.png"], "b.webp", (128, 128, 128))
        self.check(["copy", "linear.png"], "b.jpg", 128)
        raw = self.pixfuse("run", "copy", "adobe.png", "--raw-out", "rgb24").stdout
        np.testing.assert_allclose(list(raw[:3]), SHOWN, atol=1)

    def test_a_second_picture_is_converted_to_the_firsts_colours(self):
        self.check(["composite($b)", "srgb.png", "--with", "b=adobe.png"], "b.png", SHOWN)
        self.write("red.png", saved(flat((255, 0, 0)), "png"))
        self.check(
            ["composite($b)", "adobe.png", "--with", "b=red.png"], "b.png", (219, 0, 0), ADOBE
        )
        words = ["difference($b) | max", "srgb.png", "--with", "b=adobe.png"]
        self.assertLessEqual(max(map(float, self.pixfuse("run", *words).stdout.split())), 1)

    def test_a_cameras_adobe_rgb_gets_a_profile_in_other_formats(self):
        self.write("a.jpg", saved(flat(STORED), "jpeg", quality=100))
        self.tag("a.jpg", "-EXIF:ColorSpace#=65535", "-InteropIndex#=R03")
        self.check(["copy", "a.jpg"], "b.ppm", SHOWN)
        self.quietly("convert", "a.jpg", "b.png")
        self.assertIn(b"iCCP", self.read("b.png"))
        self.check(["copy", "b.png"], "b.ppm", SHOWN)

    def test_a_matte_is_numbers_whatever_its_profile(self):
        self.check(["mask($m)", "srgb.png", "--with", "m=gray.png"], "b.png", (*SHOWN, 55))

    def test_a_profile_goes_when_it_no_longer_describes_the_values(self):
        for step in ("to_linear | convert(u8)", "colormap(viridis)", "to_hsv", "to_lab"):
            self.quietly("run", step, "adobe.png", "-o", "b.tif")
            self.assertNotIn(ADOBE, self.read("b.tif"))
        self.check(["to_linear | convert(u8)", "linear.png"], "b.png", 55)
        self.assertNotIn(b"gAMA", self.read("b.png"))


if __name__ == "__main__":
    unittest.main()
