"""Which of its original's metadata a new file gets, and that all of that metadata is true."""

import base64
import io
import unittest

from pictures import Image, PictureTest, PngImagePlugin, saved, scene, with_segment, with_xmp, xmp

FORMATS = {"jpg": "jpeg", "png": "png", "tif": "tiff", "webp": "webp"}
PUBLIC = {
    "EXIF:Copyright": "Free for all",
    "EXIF:Artist": "A model",
    "EXIF:ImageDescription": "A slope",
    "EXIF:DateTimeOriginal": "2001:02:03 04:05:06",
    "EXIF:ISO": 400,
    "EXIF:XPTitle": "Ramps",
    "XMP:Rights": "Some reserved",
    "XMP:Description": "Three ramps",
}
PRIVATE = [
    "EXIF:SerialNumber",
    "EXIF:LensSerialNumber",
    "EXIF:OwnerName",
    "GPS:GPSAreaInformation",
    "XMP-aux:SerialNumber",
    "XMP-aux:OwnerName",
    "XMP-exifEX:LensSerialNumber",
    "XMP-photoshop:City",
    "XMP-iptcCore:Location",
    "XMP-iptcExt:LocationCreatedCity",
    "IPTC:City",
    "IPTC:Sub-location",
]
PREVIEW = saved(scene()[::-1], "jpeg", quality=70)
# Some of the preview's compressed bytes, which no other picture here has.
TRACE = PREVIEW[-60:-20]


class Privacy(PictureTest):
    def test_a_new_file_has_the_credits_and_nothing_private(self):
        for source, file_format in FORMATS.items():
            self.write(f"a.{source}", saved(scene(), file_format))
            self.tag(
                f"a.{source}",
                *[f"-{key}={value}" for key, value in PUBLIC.items()],
                *[f"-{key}=secret" for key in PRIVATE],
                "-GPSLatitude=59.9",
                "-XMP:GPSLongitude=10.7",
            )
            for target in FORMATS:
                with self.subTest(f"{source} to {target}"):
                    self.quietly("convert", f"a.{source}", f"b.{target}")
                    tags = self.tags(f"b.{target}")
                    self.assertEqual({key: tags.get(key) for key in PUBLIC}, PUBLIC)
                    self.assertEqual(
                        [k for k, v in tags.items() if "GPS" in k or v == "secret"], []
                    )
                    self.assertNotIn(b"secret", self.read(f"b.{target}"))
            self.quietly("convert", f"a.{source}", f"b.{source}", "--keep-metadata")
            secrets = [
                {k for k, v in self.tags(f"{name}.{source}").items() if "GPS" in k or v == "secret"}
                for name in "ab"
            ]
            self.assertEqual(secrets[1], secrets[0])

    def test_iptc_keeps_its_credits(self):
        for end in ("jpg", "tif"):
            self.write(f"a.{end}", saved(scene(), FORMATS[end]))
            self.tag(f"a.{end}", "-IPTC:CopyrightNotice=Free for all", "-IPTC:City=secret")
            self.quietly("convert", f"a.{end}", f"b.{end}")
            self.assertEqual(self.tags(f"b.{end}")["IPTC:CopyrightNotice"], "Free for all")
            self.quietly("convert", f"a.{end}", "b.png")
            self.assertEqual(self.tags("b.png")["EXIF:Copyright"], "Free for all")

    def test_xmp_of_several_segments_is_filtered_like_the_rest(self):
        self.write("a.jpg", saved(scene(), "jpeg"))
        story = "A long story. " * 6000 + "The end."
        self.tag("a.jpg", f"-XMP:Description={story}", "-XMP:Creator=A model", "-XMP:City=secret")
        for source, target in (("a.jpg", "b.jpg"), ("b.jpg", "c.jpg"), ("c.jpg", "d.png")):
            self.quietly("convert", source, target)
            tags = self.tags(target)
            self.assertEqual((tags["XMP:Description"], tags["XMP:Creator"]), (story, "A model"))
            self.assertNotIn(b"secret", self.read(target))
        self.assertEqual(len(self.read("c.jpg")), len(self.read("b.jpg")), "it must not grow")

    def test_a_pngs_text_is_filtered_too(self):
        text = PngImagePlugin.PngInfo()
        for key in ("photoshop:City", "exif:GPSLatitude", "Location"):
            text.add_text(key, "secret")
        text.add_text("xmp", xmp('exif:GPSLatitude="secret"').decode())
        for name in ("webp", "gif", "bmp", "tiff"):
            text.add_text(f"as {name}", base64.b64encode(saved(scene(), name)).decode())
        text.add_text("Title", "Ramps")
        self.write("a.png", saved(scene(), "png", pnginfo=text))
        self.quietly("run", "crop(0, 0, 8, 8)", "a.png", "-o", "b.png")
        self.assertEqual(Image.open(io.BytesIO(self.read("b.png"))).text, {"Title": "Ramps"})

    def test_no_preview_outlives_a_crop(self):
        exif = Image.Exif()
        exif[0x8769] = {0x927C: b"Maker\0" + PREVIEW}
        text = base64.encodebytes(PREVIEW).decode().replace("\n", "&#xA;")
        packet = xmp(
            'xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:g="http://ns.adobe.com/xap/1.0/g/img/"',
            '<xmp:Thumbnails><rdf:Alt><rdf:li rdf:parseType="Resource">'
            f"<g:image>{text}</g:image></rdf:li></rdf:Alt></xmp:Thumbnails>",
        )
        resource = b"8BIM\4\x0c\0\0" + (28 + len(PREVIEW)).to_bytes(4) + bytes(28) + PREVIEW
        file = with_xmp(saved(scene(), "jpeg", exif=exif), packet)
        file = with_segment(file, 0xED, b"Photoshop 3.0\0" + resource + bytes(len(PREVIEW) % 2))
        file = with_segment(file, 0xE0, b"JFXX\0\x10" + PREVIEW)
        self.write("a.jpg", file)
        self.write("preview.jpg", PREVIEW)
        self.tag("a.jpg", "-ThumbnailImage<=preview.jpg")
        self.assertEqual(self.read("a.jpg").count(TRACE), 4)
        routes = [
            (f"b.{end}", ["-o", f"b.{end}", *more])
            for end in FORMATS
            for more in ([], ["--keep-metadata"])
        ]
        for name, words in [*routes, ("a.jpg", ["--in-place"])]:
            with self.subTest(" ".join(words)):
                self.quietly("run", "crop(0, 0, 8, 8)", "a.jpg", *words)
                self.assertNotIn(TRACE, self.read(name))
                self.assertNotIn(text[:40].encode(), self.read(name))


class Truth(PictureTest):
    def test_dpi_follows_a_turn_and_a_resize(self):
        cases = {
            "rotate(90)": (100, 200),
            "transpose": (100, 200),
            "resize(24, 64)": (100, 200),
            "crop(0, 0, 5, 5)": (200, 100),
            "thumbnail(24)": (100, 50),
        }
        for end in ("png", "jpg", "tif"):
            self.write(f"a.{end}", saved(scene(), FORMATS[end], dpi=(200, 100)))
            for step, dpi in cases.items():
                self.quietly("run", step, f"a.{end}", "-o", f"b.{end}")
                found = Image.open(io.BytesIO(self.read(f"b.{end}"))).info["dpi"]
                self.assertEqual(tuple(round(float(value)) for value in found), dpi, (end, step))

    def test_sizes_and_resolution_agree_wherever_they_are_stated(self):
        self.write("a.jpg", saved(scene(), "jpeg", dpi=(200, 200)))
        self.tag(
            "a.jpg",
            "-EXIF:ExifImageWidth=48",
            "-XMP:ExifImageWidth=48",
            "-EXIF:XResolution=200",
            "-EXIF:YResolution=200",
            "-EXIF:ResolutionUnit=inches",
            "-XMP:XResolution=200",
            "-XMP:YResolution=200",
        )
        self.quietly("run", "resize(24, 16)", "a.jpg", "-o", "b.jpg")
        tags = self.tags("b.jpg")
        self.assertEqual({v for k, v in tags.items() if k.endswith("ImageWidth")}, {24})
        self.assertEqual({v for k, v in tags.items() if k.endswith("XResolution")}, {100})

    def test_no_gain_map_is_listed_that_is_not_there(self):
        packet = xmp('xmlns:h="http://ns.adobe.com/hdr-gain-map/1.0/" h:Version="1.0"')
        jpeg = with_xmp(saved(scene(), "jpeg"), packet)
        self.write("a.jpg", jpeg + jpeg)
        for options in ([], ["--keep-metadata"]):
            self.pixfuse("convert", "a.jpg", "b.jpg", *options)
            self.assertNotIn(b"Version", self.read("b.jpg"))


if __name__ == "__main__":
    unittest.main()
