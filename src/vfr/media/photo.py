"""Photos, read with Pillow."""

import os
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, JpegImagePlugin, UnidentifiedImageError

from vfr.arrays import Pixels
from vfr.errors import MediaError
from vfr.media.files import Source, check_file, photo_format, reason
from vfr.media.frame import UPRIGHT, Frame, Orientation, planes_of, to_bytes
from vfr.media.limits import JPEG_PIXELS, PHOTO_PIXELS, check_pixels
from vfr.media.reader import Reader

_EXIF_ORIENTATIONS = {
    2: Orientation(flip_x=True),
    3: Orientation(flip_x=True, flip_y=True),
    4: Orientation(flip_y=True),
    5: Orientation(swap=True),
    6: Orientation(swap=True, flip_x=True),
    7: Orientation(swap=True, flip_x=True, flip_y=True),
    8: Orientation(swap=True, flip_y=True),
}
_FULL_JPEG_PIXELS = 32_000_000  # a larger JPEG is decoded at a half or a quarter of its size
_STRIP_PIXELS = 100_000  # fits the cache
_WARNINGS_LOCK = threading.Lock()  # warning filters belong to the whole process


class Photo(Reader):
    """A photo as a source of one frame."""

    def __init__(self, path: Source) -> None:
        self.name, self.duration = os.fspath(path), 0.0
        self._frames = [read_photo(path)]

    def frames(self, interval: float = 0.0) -> Iterator[Frame]:
        return iter(self._frames)

    def close(self) -> None:
        self._frames = []


def read_photo(path: Source) -> Frame:
    """A photo as a viewer shows it: upright, and on white where it is transparent."""
    name = os.fspath(path)
    check_file(name)
    try:
        with Path(name).open("rb") as file, _open(file, name) as image:
            return _to_frame(image, name)
    except MediaError:
        raise
    except Image.DecompressionBombError:
        raise MediaError(
            f"{name}: over the limit of {PHOTO_PIXELS // 10**6} megapixels; scale it down first"
        ) from None
    except UnidentifiedImageError:
        raise MediaError(f"{name}: cannot read this photo (its header is damaged)") from None
    except Exception as error:  # Pillow's decoders raise many kinds for damaged files
        raise MediaError(f"{name}: cannot read this photo ({reason(error) or 'it is damaged'})") from None


def is_still(name: str) -> bool:
    """Whether a GIF holds one whole picture and no more."""
    try:
        with Path(name).open("rb") as file, _open(file, name) as image:
            return not getattr(image, "is_animated", False)
    except Exception:
        return False


def _open(file: BinaryIO, name: str) -> Image.Image:
    # Only the format that the bytes announce: some of Pillow's other readers run outside programs.
    found = photo_format(file.read(32))
    file.seek(0)
    if found is None:
        raise MediaError(f"{name}: not a photo in a format that can be read")
    if found == "HEIF":
        try:
            from pillow_heif import HeifImageFile
        except ImportError:
            raise MediaError(f"{name}: HEIC photos need an extra: pip install 'vfr[heic]'") from None
        heic: Image.Image = HeifImageFile(file)  # type: ignore[no-untyped-call]
        return heic
    with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):  # of size, and of broken metadata
        # `Image.open` would refuse the 200 megapixels of some phones.
        return JpegImagePlugin.JpegImageFile(file) if found == "JPEG" else Image.open(file, formats=[found])


def _to_frame(image: Image.Image, name: str) -> Frame:
    width, height = image.size
    check_pixels(name, width, height, JPEG_PIXELS if image.format == "JPEG" else PHOTO_PIXELS)
    if image.format == "JPEG" and width * height > _FULL_JPEG_PIXELS:
        shrink = 2 if width * height <= 4 * _FULL_JPEG_PIXELS else 4
        image.draft(None, (width // shrink, height // shrink))
    image.load()
    orientation = _orientation(image)  # after loading, which turns a TIFF upright by itself
    if orientation.swap:
        width, height = height, width
    return Frame(planes_of(_pixels(image)), width, height, 0.0, orientation)


def _orientation(image: Image.Image) -> Orientation:
    try:
        with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):
            return _EXIF_ORIENTATIONS.get(image.getexif().get(ExifTags.Base.Orientation, 1), UPRIGHT)
    except Exception:  # viewers show a photo whose metadata is broken
        return UPRIGHT


def _pixels(image: Image.Image) -> Pixels:
    if image.mode[0] in "IF":  # Pillow's own conversion would clip these at 255
        deep = np.asarray(image)
        if deep.dtype.kind == "i" and deep.min() >= 0 and deep.max() < 2**16:
            deep = deep.astype(np.uint16)
        return to_bytes(deep)[..., None]
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    pixels = np.empty((image.height, image.width, len(mode)), np.uint8)
    # In strips, as each conversion of the whole would be another copy.
    rows = max(_STRIP_PIXELS // image.width, 1)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        if strip.has_transparency_data:
            strip = Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip.convert("RGBA"))
        pixels[top : top + rows] = np.atleast_3d(
            np.asarray(strip if strip.mode == mode else strip.convert(mode))
        )
    return pixels
