"""Photo formats, orientations and damage."""

import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps

from support.video import scene
from vfr.errors import MediaError
from vfr.media.photo import read_photo
from vfr.media.sources import kind, open_source

CLEAN = scene(5)
PHOTO = Image.fromarray(CLEAN)


def error(path, expected=CLEAN):
    frame = read_photo(path)
    assert (frame.height, frame.width) == expected.shape[:2]
    return np.abs(frame.rgb(None, (frame.width, frame.height)).astype(int) - expected).mean()


def save(image, path, **settings):
    if path.suffix == ".heic":
        pillow_heif.from_pillow(image).save(path, quality=95, **settings)
    else:
        image.save(path, quality=95, **settings)
    return path


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "heic"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientations(tmp_path, orientation, suffix):
    tagged = PHOTO.copy()
    tagged.getexif()[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)
    stored = Image.fromarray(np.asarray(ImageOps.exif_transpose(tagged)))
    (exif := Image.Exif())[0x0112] = orientation
    assert error(save(stored, tmp_path / f"a.{suffix}", exif=exif.tobytes())) < 3


@pytest.mark.parametrize(
    ("mode", "suffix", "within"),
    [
        *[("RGB", suffix, 3) for suffix in ("bmp", "ppm", "jp2", "avif", "gif")],
        ("CMYK", "jpg", 2),
        ("CMYK", "tiff", 0.1),
        ("RGBA", "png", 0.1),
        ("P", "png", 6),
    ],
)
def test_colour_modes(tmp_path, mode, suffix, within):
    path = save(PHOTO.quantize() if mode == "P" else PHOTO.convert(mode), tmp_path / f"a.{suffix}")
    assert kind(path) == "photo"
    assert error(path) < (6 if suffix == "gif" else within)


@pytest.mark.parametrize(
    ("dtype", "white", "suffix"),
    [
        ("u1", 255, "pgm"),
        ("u2", 65535, "pgm"),
        ("u2", 65535, "png"),
        (">u2", 65535, "tiff"),
        ("f4", 1, "tiff"),
    ],
)
def test_grey_of_any_depth(tmp_path, dtype, white, suffix):
    Image.fromarray((CLEAN[..., 0] * (white / 255)).astype(dtype)).save(path := tmp_path / f"a.{suffix}")
    assert error(path, CLEAN[..., :1]) < 0.1


def test_transparency_shows_white(tmp_path):
    cut_out, expected = np.dstack([CLEAN, np.full((96, 160), 255, np.uint8)]), CLEAN.copy()
    cut_out[:, :50, 3], expected[:, :50] = 0, 255
    assert error(save(Image.fromarray(cut_out), tmp_path / "a.png"), expected) == 0


def test_a_wrong_suffix_and_broken_metadata_do_no_harm(tmp_path, recwarn):
    PHOTO.save(path := tmp_path / "a.mp4", "JPEG", quality=95, exif=b"Exif\0\0II*\0\x08\0\0\0\xff\xffbroken")
    with open_source(path, start=5) as photo:
        assert [frame.time for frame in photo.frames(0.1)] == [photo.duration] == [photo.reached] == [0]
    assert error(path) < 2
    assert not recwarn.list


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "heic", "ppm", "bmp"])
@pytest.mark.parametrize("fraction", [0.01, 0.7])
def test_a_cut_off_photo_is_an_error(tmp_path, suffix, fraction):
    data = save(PHOTO, path := tmp_path / f"a.{suffix}").read_bytes()
    path.write_bytes(data[: int(len(data) * fraction)])
    with pytest.raises(MediaError, match=rf"a\.{suffix}: (cannot read this|not a) photo[^\n]*$"):
        read_photo(path)


def test_heic_without_its_extra(tmp_path, monkeypatch):
    path = save(PHOTO, tmp_path / "a.heic")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(MediaError, match=r"vfr\[heic\]"):
        read_photo(path)


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side, recwarn):
    png = bytearray(save(PHOTO, tmp_path / "a.png").read_bytes())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    with pytest.raises(MediaError, match="over the limit of 160 megapixels"):
        read_photo(tmp_path / "a.png")
    assert not recwarn.list


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
def test_fifty_megapixels_in_modest_memory(tmp_path):
    PHOTO.resize((8640, 5760), Image.Resampling.NEAREST).save(path := tmp_path / "a.jpg")
    script = (
        "import re, sys; from vfr.media.photo import read_photo; read_photo(sys.argv[1]);"
        r"print(re.search(r'VmHWM:\s*(\d+)', open('/proc/self/status').read())[1])"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script, path])) < 200_000
    frame = read_photo(path)
    assert (frame.width, frame.height) == (8640, 5760)
    assert np.abs(frame.rgb((0, 0, 4320, 5760), (80, 96)).astype(int) - CLEAN[:, :80]).mean() < 2


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_without_its_end_marker_is_read_only_if_it_is_whole(tmp_path, progressive):
    data = save(PHOTO, path := tmp_path / "a.jpg", progressive=progressive).read_bytes()
    path.write_bytes(data[:-2])
    assert error(path) < 2
    for missing in (40, 300, len(data) // 2):
        path.write_bytes(data[:-missing])
        with pytest.raises(MediaError, match="cannot read this photo"):
            read_photo(path)


def test_too_many_pages_are_refused(tmp_path):
    page = Image.new("L", (4, 4))
    page.save(tmp_path / "a.tif", save_all=True, append_images=[page] * 200)
    with pytest.raises(MediaError, match="over the limit of 200 pages"):
        read_photo(tmp_path / "a.tif")


def test_the_200_megapixels_of_a_phone_are_read(tmp_path):
    Image.new("L", (16320, 12240), 90).save(tmp_path / "a.jpg")
    limit, frame = Image.MAX_IMAGE_PIXELS, read_photo(tmp_path / "a.jpg")
    assert (frame.width, frame.height, frame.grey(None, (1, 1)).item()) == (16320, 12240, 90)
    assert limit == Image.MAX_IMAGE_PIXELS
