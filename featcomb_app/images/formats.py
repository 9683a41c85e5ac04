"""The image formats that are read, known by their first bytes, and the names that image files have."""

import re

SIGNATURE_LENGTH = 64

# The groups are named as Pillow names the formats.
_SIGNATURE = re.compile(
    rb"(?P<JPEG>\xff\xd8\xff)"
    rb"|(?P<PNG>\x89PNG\r\n\x1a\n)"
    rb"|(?P<TIFF>II[*+]\0|MM\0[*+])"
    rb"|(?P<BMP>BM.{13}\0\0\0)"
    rb"|(?P<WEBP>RIFF.{4}WEBP)"
    rb"|(?P<GIF>GIF8[79]a)"
    rb"|(?P<AVIF>.{4}ftyp(?:.{4}){0,8}avi[fs])"
    rb"|(?P<HEIF>.{4}ftyp(?:he[iv][cxms]|mif1|msf1))"
    rb"|(?P<PPM>P[1-6f]\s+(?:#|\d+\s+\d))",
    re.DOTALL,
)

#: Most of these are TIFF files, whose first picture is a small preview and not the photo.
CAMERA_RAW_SUFFIXES = (".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".srw")

#: Files with these names count as images, so that one which can't be read is reported.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".avif"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".pfm", ".heic", ".heif"),
    *(".dcm", ".exr", ".jp2", ".jxl", ".psd", ".tga"),
    *CAMERA_RAW_SUFFIXES,
)


def format_of(first_bytes: bytes) -> str | None:
    match = _SIGNATURE.match(first_bytes)
    return match.lastgroup if match else None
