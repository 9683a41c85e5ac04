"""The image formats that are read, known by their first bytes, and the names that image files have."""

import logging
import re
import warnings

SIGNATURE_LENGTH = 64
FORMAT_NAMES = "JPEG, PNG, TIFF, BMP, WebP, GIF, AVIF, PNM, JPEG 2000, JPEG XL or HEIC"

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
    rb"|(?P<JPEG2000>\0\0\0\x0cjP  \r\n|\xff\x4f\xff\x51)"
    rb"|(?P<JPEGXL>\0\0\0\x0cJXL \r\n|\xff\x0a)"
    rb"|(?P<PPM>P[1-6f]\s+(?:#|\d+\s+\d))",
    re.DOTALL,
)

#: Most of these are TIFF files, whose first picture is a small preview and not the photo.
CAMERA_RAW_SUFFIXES = (".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".srw")

#: Files with these names count as images, so that one which can't be read is reported.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".avif"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".pfm", ".heic", ".heif"),
    *(".jp2", ".j2k", ".j2c", ".jpf", ".jpx", ".jxl", ".jls", ".btf", ".tf8", ".lsm"),
    *(".dcm", ".exr", ".psd", ".tga"),
    *CAMERA_RAW_SUFFIXES,
)


def format_of(first_bytes: bytes) -> str | None:
    match = _SIGNATURE.match(first_bytes)
    return match.lastgroup if match else None


def silence_decoders() -> None:
    """For a program that owns its process. The decoders' remarks name no file, and would clutter ours."""
    warnings.filterwarnings("ignore", module=r"PIL\.")
    for name in ("tifffile", "imagecodecs"):
        logging.getLogger(name).disabled = True
