import io
import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
from PIL import Image

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images import opening
from featcomb_app.images.decode import decode, decode_to_shape, upright_size
from featcomb_app.images.opening import BGR, Channels, is_one_image, settled
from featcomb_app.images.view import View
from tests.images.samples import COLOUR, GRAY, VIEW, difference, encoded, smooth, turned, upright

PNG = encoded(COLOUR, "PNG")
needs_pipes = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, **options).stdout


@pytest.mark.parametrize("format_name", ["PNG", "TIFF", "JPEG"])
def test_bytes_and_streams_equal_the_file(tmp_path, format_name):
    (path := tmp_path / "image").write_bytes(content := encoded(smooth(300, 400), format_name))
    just_written = io.BytesIO()
    just_written.write(content)
    with path.open("rb") as file:
        for source in (content, bytearray(content), memoryview(content), file, file, just_written):
            assert is_one_image(source) and difference(source, path) == 0
        assert not file.closed


@needs_pipes
def test_a_pipe_is_settled_once_and_read_many_times(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[PNG], daemon=True).start()
    assert pickle.loads(pickle.dumps(settled(pipe))) == PNG
    for other in (tmp_path, tmp_path / "missing.png", COLOUR, PNG):
        assert settled(other) is other


@needs_pipes
def test_standard_input_is_read_by_its_path():
    code = "from featcomb_app.images.decode import upright_size; print(upright_size('/dev/stdin'))"
    assert python(code, input=encoded(COLOUR, "TIFF")).strip() == b"(45, 70)"


def test_bad_streams_have_their_cause(monkeypatch):
    monkeypatch.setattr(opening, "MAX_STREAM_BYTES", len(PNG) - 1)
    (closed := io.BytesIO(PNG)).close()
    causes = {io.BytesIO(PNG): "limit", io.StringIO("a"): "binary mode", closed: "closed", b"": "empty"}
    for source, cause in causes.items():
        with pytest.raises(UnreadableImageError, match=cause):
            decode(source, VIEW)


def test_bgr_arrays_equal_their_rgb_twins():
    with_alpha = np.dstack([COLOUR, GRAY])
    for bgr, rgb in ((COLOUR[..., ::-1], COLOUR), (with_alpha[..., [2, 1, 0, 3]], with_alpha), (GRAY, GRAY)):
        assert difference(BGR(bgr), rgb) == 0


def test_one_image_is_told_from_several():
    stack = np.zeros((20, 20, 6))
    assert all(
        map(is_one_image, ("a.png", GRAY, COLOUR, BGR(COLOUR), Channels(stack), Image.new("L", (2, 2))))
    )
    assert not any(map(is_one_image, ([GRAY], iter([]), stack, COLOUR[None])))
    assert is_one_image(stack, channels=6)


@pytest.mark.parametrize("orientation", [1, 6, 7])
def test_any_region_comes_upright_at_full_resolution(orientation):
    content, expected = encoded(COLOUR, "PNG", exif=turned(orientation)), upright(COLOUR, orientation)
    pixels, shape = decode_to_shape(content, crop=(3, 5, 30, 20), view=View(32, (0, 0, 9, 9)))
    assert shape == (20, 30) and np.array_equal(pixels, expected[5:25, 3:33])
    assert upright_size(encoded(COLOUR, "JPEG", exif=turned(orientation))) == expected.shape[:2]


def test_everyday_files_change_no_settings_and_import_no_other_decoder(tmp_path):
    for name, format_name in (("a", "PNG"), ("b", "JPEG")):
        (tmp_path / name).write_bytes(encoded(COLOUR, format_name))
    python(f"""
import cv2, logging, sys, warnings, PIL.Image
logger = logging.getLogger("tifffile")
settings = lambda: (warnings.filters[:], cv2.utils.logging.getLogLevel(), logger.handlers[:])
before = settings()
from featcomb_app.images.decode import upright_size
for name in "ab":
    upright_size({str(tmp_path)!r} + "/" + name)
assert settings() == before and not sys.modules.keys() & {{"tifffile", "imagecodecs"}}
""")
