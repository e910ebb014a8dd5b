"""Input past a stated limit is refused within a cap on memory and time; odd arrays are read rightly."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import vfr
from support.portraits import HOPPER, scene
from support.processes import capped

PICTURE = scene((HOPPER, 64, 48, 48), size=(128, 96))

TOO_LARGE = """
import sys, numpy as np, vfr
gallery = vfr.Gallery(sys.argv[1])
print(list(vfr.identify(gallery, sys.argv[2], on_error=print)))
small, boxes = np.zeros((99, 99), np.uint8), [(0, 0, 9, 9)] * 501
for frame, faces in (np.broadcast_to(np.uint8(0), (10**5, 10**5, 3)), None), (small, boxes):
    try:
        vfr.Stream(gallery).update(frame, 0, faces)
    except vfr.UsageError as error:
        print(error)
"""


def test_too_many_pixels_or_faces(path, tmp_path):
    for name in ("a.png", "b.jpg"):
        Image.fromarray(PICTURE).save(tmp_path / name)
    png, jpeg = (bytearray((tmp_path / name).read_bytes()) for name in ("a.png", "b.jpg"))
    png[16:24] = struct.pack(">II", 60_000, 60_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 60_000, 60_000)
    (tmp_path / "a.png").write_bytes(png)
    (tmp_path / "b.jpg").write_bytes(jpeg)
    (tmp_path / "c.mkv").write_bytes(b"YUV4MPEG2 W12000 H12000 F25:1 C420\nFRAME\n" + bytes(100))
    limits = "160 megapixels", "400 megapixels", "80 megapixels", "[]", "160 megapixels", "500 faces"
    for line, limit in zip(capped(TOO_LARGE, path, tmp_path).splitlines(), limits, strict=True):
        assert limit in line


def read_only(picture):
    return np.frombuffer(picture.tobytes(), np.uint8).reshape(picture.shape)


@pytest.mark.parametrize(
    "form",
    [
        lambda picture: picture[..., ::-1].copy()[..., ::-1],
        lambda picture: picture.repeat(2, 1)[::-1].copy()[::-1, ::2],
        np.asfortranarray,
        read_only,
        lambda picture: np.dstack([picture, np.zeros_like(picture[..., 0])]),
        lambda picture: picture / 255,
        lambda picture: picture.astype(">u2") * 257,
        Image.fromarray,
    ],
)
def test_an_array_in_any_form_gives_the_same_faces(path, form):
    (face,) = vfr.Stream(path).update(form(PICTURE), 0)
    assert [face] == vfr.Stream(path).update(PICTURE, 0)
    assert face.name == "a"


@pytest.mark.parametrize(
    "frame", [PICTURE * 1.0, PICTURE * np.nan, PICTURE.transpose(2, 0, 1), PICTURE[:0], None, [[1], [1, 2]]]
)
def test_an_array_that_could_be_misread_is_refused(path, frame):
    with pytest.raises(vfr.UsageError, match="frame"):
        vfr.Stream(path).update(frame, 0)


CROWD = """
import sys, vfr
gallery = vfr.Gallery(method="exemplar", detector="yunet")
print(*(one.source for one in vfr.identify(gallery, sys.argv[1:], on_error=print)))
"""


def test_a_crowd_past_the_limit_fails_alone(networks, tmp_path):
    Image.fromarray(np.tile(scene((HOPPER, 24, 24, 28), size=(48, 48)), (20, 30, 1))).save(tmp_path / "a.png")
    Image.fromarray(PICTURE).save(tmp_path / "b.png")
    error, source = capped(CROWD, tmp_path / "a.png", tmp_path / "b.png").splitlines()
    assert error.startswith(f"{tmp_path / 'a.png'}: more than 500 faces")
    assert source == str(tmp_path / "b.png")
