"""The command against Pillow, ImageMagick and NumPy: each reads what the other writes."""

import io
import os
import shutil
import subprocess
import sys
import unittest

SKIPPED = 77

try:
    import numpy as np
    from PIL import Image, ImageCms
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(SKIPPED)
if shutil.which("convert") is None:
    print("skipped: no ImageMagick")
    sys.exit(SKIPPED)


def run(words, data):
    result = subprocess.run(words, input=data, capture_output=True, check=False)
    assert result.returncode == 0, (words, result.stderr)
    return result


def pixfuse(data, file_format, *options):
    return run(
        [os.environ["PIXFUSE"], "convert", "-", "-", "--format", file_format, *options], data
    )


def written(array, file_format, *options):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return pixfuse(buffer.getvalue(), file_format, *options).stdout


def rgba(array):
    """Returns the array as 16-bit RGBA."""
    array = np.atleast_3d(array).astype(int) * (257 if array.dtype == np.uint8 else 1)
    channels = array.shape[2]
    alpha = array[..., -1] if channels % 2 == 0 else np.full(array.shape[:2], 65535)
    return np.dstack([array[..., [0, 1, 2] if channels > 2 else [0, 0, 0]], alpha])


def read_by_pixfuse(data):
    return np.load(io.BytesIO(pixfuse(data, "npy").stdout))


def read_by_pillow(data):
    return rgba(np.asarray(Image.open(io.BytesIO(data)).convert("RGBA")))


def read_by_magick(data, file_format, shape):
    options = ["-auto-orient", "-depth", "16", "-endian", "LSB", "rgba:-"]
    raw = run(["convert", f"{file_format}:-", *options], data).stdout
    return np.frombuffer(raw, "<u2").reshape(*shape[:2], 4).astype(int)


def saved_by_pillow(picture, file_format, **options):
    buffer = io.BytesIO()
    picture.save(buffer, file_format, **options)
    return buffer.getvalue()


def noise(channels, dtype=np.uint8):
    shape = (19, 37) if channels == 1 else (19, 37, channels)
    return np.random.default_rng(channels).integers(1, np.iinfo(dtype).max, shape, dtype)


class WhatWeWrite(unittest.TestCase):
    def test_pillow_and_imagemagick_read_it_back_with_alpha(self):
        for file_format in ("png", "tiff", "webp", "bmp", "tga", "pam", "pnm"):
            for channels in (1, 3) if file_format == "pnm" else (1, 2, 3, 4):
                for effort in "05":
                    with self.subTest(f"{file_format} {channels} {effort}"):
                        array = noise(channels)
                        data = written(array, file_format, "--effort", effort)
                        np.testing.assert_equal(
                            read_by_magick(data, file_format, array.shape), rgba(array)
                        )
                        if file_format != "pam":
                            np.testing.assert_equal(read_by_pillow(data), rgba(array))

    def test_deep_samples_keep_their_depth(self):
        for file_format in ("png", "tiff", "pam"):
            array = noise(4, np.uint16)
            np.testing.assert_equal(
                read_by_magick(
                    written(array, file_format, "--channels", "rgba"), file_format, array.shape
                ),
                array,
            )
        floats = (noise(1) / 255).astype(np.float32)
        np.testing.assert_equal(np.asarray(Image.open(io.BytesIO(written(floats, "tiff")))), floats)
        np.testing.assert_equal(
            read_by_magick(written(floats, "pfm"), "pfm", floats.shape), rgba(noise(1))
        )

    def test_a_jpeg_has_the_quality_and_subsampling_asked_for(self):
        for subsampling in ("4:4:4", "4:2:2", "4:2:0"):
            ours = written(noise(3), "jpeg", "--quality", "61", "--subsampling", subsampling)
            theirs = saved_by_pillow(
                Image.fromarray(noise(3)), "jpeg", quality=61, subsampling=subsampling
            )
            np.testing.assert_equal(read_by_pillow(ours), read_by_pillow(theirs))

    def test_a_png_at_the_top_effort_is_no_larger_than_pillows(self):
        y, x = np.mgrid[:200, :300]
        smooth = (
            100
            + 60 * np.sin(x / 30) * np.cos(y / 20)
            + np.random.default_rng(1).normal(0, 2, x.shape)
        )
        for array in (smooth, (x // 16 + y // 16) % 2 * 255, np.zeros((1080, 1920))):
            pixels = array.astype(np.uint8)
            self.assertLessEqual(
                len(written(pixels, "png", "--effort", "9")),
                len(saved_by_pillow(Image.fromarray(pixels), "png")),
            )


class WhatTheyWrite(unittest.TestCase):
    def test_pillows_files_are_read_as_it_reads_them(self):
        cases = [
            ("png", "1 L LA P RGB RGBA", {}),
            ("bmp", "1 L P RGB", {}),
            ("tga", "1 L LA P RGB RGBA", {}),
            ("tga", "L LA P RGB RGBA", {"rle": True, "orientation": 1}),
            ("ppm", "1 L RGB", {}),
            ("jpeg", "L RGB CMYK", {"progressive": True}),
            ("webp", "RGB RGBA", {}),
            ("tiff", "1 L LA P RGB RGBA CMYK", {}),
            ("tiff", "L P RGBA", {"compression": "tiff_lzw"}),
            ("tiff", "L RGB YCbCr", {"compression": "jpeg"}),
            ("tiff", "1", {"compression": "group4"}),
        ]
        source = Image.fromarray(noise(4))
        for file_format, modes, options in cases:
            for mode in modes.split():
                with self.subTest(f"{file_format} {mode} {options}"):
                    picture = (source if mode.endswith("A") else source.convert("RGB")).convert(
                        mode
                    )
                    data = saved_by_pillow(picture, file_format, **options)
                    np.testing.assert_equal(rgba(read_by_pixfuse(data)), read_by_pillow(data))

    def test_imagemagicks_files_are_read_as_it_reads_them(self):
        cases = [
            ("bmp", ""),
            ("bmp2", "-alpha off -colors 9"),
            ("bmp3", "-alpha off -colors 200 -compress RLE"),
            ("png", "-interlace PNG -depth 16"),
            ("png8", ""),
            ("tga", "-compress RLE"),
            ("pam", "-depth 16"),
            ("ppm", "-compress None"),
            ("tiff", "-depth 16 -compress Zip -define tiff:endian=msb -interlace Plane"),
            ("tiff64", "-define tiff:tile-geometry=16x16"),
            ("tiff", "-orient RightTop -crop 19x19+0+0 +repage"),
        ]
        source = written(noise(4), "pam")
        for file_format, options in cases:
            with self.subTest(f"{file_format} {options}"):
                data = run(
                    ["convert", "pam:-", *options.split(), f"{file_format}:-"], source
                ).stdout
                ours = rgba(read_by_pixfuse(data))
                np.testing.assert_equal(ours, read_by_magick(data, file_format, ours.shape))

    def test_numpys_arrays_keep_their_values(self):
        for dtype in ("u1", ">u2", "<i2", "<i4", "<u8", "<f2", ">f4", "<f8"):
            for order in "CF":
                array = noise(3).astype(dtype, order=order)
                np.testing.assert_equal(np.load(io.BytesIO(written(array, "npy"))), array)

    def test_more_frames_get_one_warning_and_the_first_is_read(self):
        frames = [Image.new("RGB", (8, 8), color) for color in ("white", "black")]
        for file_format in ("png", "webp", "mpo"):
            with self.subTest(file_format):
                data = saved_by_pillow(
                    frames[0], file_format, save_all=True, append_images=frames[1:], lossless=True
                )
                self.assertEqual(pixfuse(data, "npy").stderr.count(b"warning"), 1)
                self.assertEqual(read_by_pixfuse(data).min(), 255)


class Metadata(unittest.TestCase):
    def test_pillow_finds_it_in_each_format_unless_it_is_stripped(self):
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        exif = Image.Exif()
        exif.update(
            {0x10F: "Box", 0x112: 6, 0x8769: {0x9003: "2001:02:03 04:05:06"}, 0x8825: {1: "N"}}
        )
        photo = saved_by_pillow(
            Image.fromarray(noise(3)), "jpeg", icc_profile=profile, exif=exif, dpi=(300, 300)
        )
        for file_format in ("png", "jpeg", "tiff", "webp"):
            with self.subTest(file_format):
                picture = Image.open(
                    io.BytesIO(pixfuse(photo, file_format, "--keep-metadata").stdout)
                )
                found = picture.getexif()
                self.assertEqual(picture.size, (19, 37))
                self.assertEqual(picture.info["icc_profile"], profile)
                self.assertEqual((found[0x10F], found.get(0x112, 1)), ("Box", 1))
                self.assertEqual(found.get_ifd(0x8769)[0x9003], "2001:02:03 04:05:06")
                self.assertEqual(found.get_ifd(0x8825)[1], "N")
                self.assertEqual(
                    round(float(found[0x11A] if file_format == "webp" else picture.info["dpi"][0])),
                    300,
                )

                stripped = Image.open(io.BytesIO(pixfuse(photo, file_format, "--strip").stdout))
                self.assertFalse(stripped.info.get("icc_profile") or stripped.getexif().get(0x10F))


if __name__ == "__main__":
    unittest.main()
