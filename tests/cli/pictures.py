"""Files as cameras, editors and microscopes save them, made with Pillow, tifffile and ExifTool."""

import io
import json
import shutil
import struct
import subprocess
import sys
import zlib

from command import CommandTest

SKIPPED = 77

try:
    import numpy as np
    import tifffile
    from PIL import Image, PngImagePlugin
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(SKIPPED)
if shutil.which("exiftool") is None:
    print("skipped: no ExifTool")
    sys.exit(SKIPPED)

__all__ = ["Image", "PngImagePlugin", "np", "tifffile"]

ADOBE_PRIMARIES = [
    (0.60974, 0.31111, 0.01947),
    (0.20528, 0.62567, 0.06087),
    (0.14919, 0.06322, 0.74457),
]


def scene(width=48, height=32):
    y, x = np.indices((height, width))
    return np.dstack([x * 5, y * 7, (x + y) * 3]).astype(np.uint8)


def saved(picture, file_format, **options):
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def tiff(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def with_segment(jpeg, marker, data):
    return jpeg[:2] + struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data + jpeg[2:]


def with_chunk(png, kind, data):
    chunk = struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
    return png[:33] + chunk + png[33:]


def xmp(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {attributes}>{elements}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def with_xmp(jpeg, packet):
    return with_segment(jpeg, 0xE1, b"http://ns.adobe.com/xap/1.0/\0" + packet)


def profile(gamma, primaries=None):
    """An ICC profile of version 2, for gray unless it has primaries."""

    def xyz(values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(v * 65536) for v in values))

    white = xyz((0.9642, 1, 0.8249))
    curve = b"curv\0\0\0\0" + struct.pack(">IHxx", 1, round(gamma * 256))
    tags = {b"wtpt": white, b"kTRC": curve}
    if primaries:
        tags = {b"wtpt": white}
        for letter, primary in zip((b"r", b"g", b"b"), primaries, strict=True):
            tags |= {letter + b"XYZ": xyz(primary), letter + b"TRC": curve}
    table, body = struct.pack(">I", len(tags)), b""
    start = 132 + 12 * len(tags)
    for name, data in tags.items():
        table += name + struct.pack(">II", start + len(body), len(data))
        body += data
    space = b"RGB " if primaries else b"GRAY"
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x", start + len(body), 0x02100000, b"mntr", space, b"XYZ ", b"acsp"
    )
    return (header + white[8:]).ljust(128, b"\0") + table + body


class PictureTest(CommandTest):
    def exiftool(self, *words):
        command = ["exiftool", "-q", "-m", *words]
        return subprocess.run(command, cwd=self.folder, capture_output=True, check=True).stdout

    def tag(self, name, *assignments):
        self.exiftool("-overwrite_original", *assignments, name)

    def tags(self, name):
        """Returns a file's tags by "Group:Name", except those that ExifTool derives itself."""
        found = json.loads(self.exiftool("-json", "-a", "-G0", "-n", "-u", name))[0]
        own = ("File:File", "File:Directory", "Composite:", "ExifTool:", "SourceFile")
        return {key: value for key, value in found.items() if not key.startswith(own)}

    def pixels(self, name, *options):
        file = self.pixfuse("convert", name, "-", "--format", "npy", *options).stdout
        return np.load(io.BytesIO(file))

    def quietly(self, *words):
        self.assertEqual(self.pixfuse(*words).stderr.decode(), "")
