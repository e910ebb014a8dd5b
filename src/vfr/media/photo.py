"""Reads photos with Pillow, including the pages of a TIFF and the pictures of a HEIC."""

import io
import mmap
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, JpegImagePlugin, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from vfr.arrays import Pixels
from vfr.errors import MediaError
from vfr.media.files import Source, check_file, is_raw, photo_format, reason
from vfr.media.frame import UPRIGHT, Frame, Orientation, planes_of, to_bytes
from vfr.media.limits import FULL_SIZE_PIXELS, JPEG_PIXELS, PAGES, PHOTO_PIXELS, check_pixels
from vfr.media.raw import open_raw, read_raw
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
_PREVIEW_OR_MASK = 0b101  # bits of a TIFF page's NewSubfileType
_STRIP_PIXELS = 100_000  # converted at a time; few enough to stay in the CPU's cache
_WARNINGS_LOCK = threading.Lock()  # warning filters, and Pillow's limit, belong to the whole process


class Photo(Reader):
    """A photo as a source of one frame. `page` picks, from 1, a page of a TIFF or a picture of a HEIC."""

    def __init__(self, path: Source, page: int = 1) -> None:
        self.name, self.duration = os.fspath(path), 0.0
        frame, self.streams = _read(self.name, page)
        self._frames = [frame]

    def frames(self, interval: float = 0.0) -> Iterator[Frame]:
        return iter(self._frames)

    def close(self) -> None:
        self._frames = []


def read_photo(path: Source) -> Frame:
    """A photo as a viewer shows it: upright, and on white where it is transparent."""
    return _read(os.fspath(path), 1)[0]


def check_header(name: str) -> None:
    """Raise the reason, if its header shows one, why this photo cannot be read."""
    with open_raw(name) if is_raw(name) and _needs_libraw(name) else open_image(name):
        pass


def is_animated(name: str, *, if_damaged: bool) -> bool:
    """Whether a picture has several frames. `if_damaged` is the answer for one that Pillow cannot read."""
    try:
        with open_image(name) as image:
            return bool(getattr(image, "is_animated", False))
    except MediaError:
        return if_damaged


@contextmanager
def open_image(name: str) -> Iterator[Image.Image]:
    """The file in Pillow. Whatever goes wrong while it is open becomes a `MediaError`."""
    check_file(name)
    try:
        with Path(name).open("rb") as file, _open(file, name) as image:
            yield image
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


def _read(name: str, page: int) -> tuple[Frame, int]:
    """One of the file's pages, from 1, and how many it has."""
    check_file(name)
    if is_raw(name) and _needs_libraw(name):
        return read_raw(name), 1
    with open_image(name) as image:
        if pages := _pages(image, name):
            image.seek(pages[page - 1])
            try:
                return to_frame(image, name), len(pages)
            except OSError as error:
                if image.format == "JPEG" and (frame := _without_end_marker(name, error)):
                    return frame, 1
                raise
        if picture := _behind_preview(image, name):
            with picture:
                return to_frame(picture, name, _orientation(image)), 1
    return read_raw(name), 1


def _needs_libraw(name: str) -> bool:
    """Whether Pillow would find at most a preview in a file that is named as a raw photo."""
    with suppress(MediaError), open_image(name) as image:
        return image.format == "TIFF" and not _behind_preview(image, name)
    return True


def _pages(image: Image.Image, name: str) -> list[int]:
    """Pillow's frame numbers of a file's pictures, the main one first.

    Only TIFF and HEIC have several: a JPEG's further pictures are previews and depth maps. The list is
    empty for a TIFF whose real picture is in a sub-directory (SubIFD) behind a preview.
    """
    if image.format == "HEIF":
        return sorted(range(getattr(image, "n_frames", 1)), key=lambda place: place != image.tell())
    if not isinstance(image, TiffImageFile):
        return [0]
    pages = []
    # Counting ends at a page that Pillow cannot make out, such as some programs' private data.
    with suppress(Exception), _quietly():
        for place in range(2 * PAGES + 1):
            image.seek(place)
            if not _is_preview(image):
                pages.append(place)
    if len(pages) > PAGES:
        raise MediaError(f"{name}: over the limit of {PAGES} pages; split it first")
    image.seek(0)
    # If the file has nothing but a preview, the preview is the picture.
    return pages or [0] * (ExifTags.Base.SubIFDs not in image.tag_v2)


def _is_preview(page: TiffImageFile) -> bool:
    return bool(page.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & _PREVIEW_OR_MASK)


class _MappedFile(mmap.mmap):
    """A memory map that says, as a `BytesIO` does, that it has no descriptor. Pillow asks for one."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation("fileno")


def _behind_preview(image: Image.Image, name: str) -> Image.Image | None:
    """The whole picture of a TIFF that puts a preview first, as DNG does, if Pillow can decode it."""
    if not (isinstance(image, TiffImageFile) and _is_preview(image)):
        return None
    offsets = image.tag_v2.get(ExifTags.Base.SubIFDs, ())
    for offset in np.atleast_1d(offsets).tolist()[:PAGES]:
        # Pillow's own reader of SubIFDs decodes them all, in any format, before their size can be checked.
        # So Pillow gets a copy-on-write view of the file, whose header is patched to point at this one.
        with Path(name).open("rb") as file:
            view: Any = _MappedFile(file.fileno(), 0, access=mmap.ACCESS_COPY)
        view[4:8] = offset.to_bytes(4, "little" if view[:2] == b"II" else "big")
        with suppress(UnidentifiedImageError):
            if isinstance(picture := _open(view, name), TiffImageFile) and not _is_preview(picture):
                return picture
    return None


def _without_end_marker(name: str, error: OSError) -> Frame | None:
    """Read a JPEG that lacks only its two-byte end marker, as some cameras write it. None for any other.

    With the marker appended, libjpeg also accepts a file that is cut off, and makes up the rest. The two
    are told apart by filler bytes before the marker, which change the picture only if data is missing.
    """
    if isinstance(error, MediaError):
        return None
    content = Path(name).read_bytes()
    images = [_open(io.BytesIO(content + filler + b"\xff\xd9"), name) for filler in (b"", b"\x5a\xa5" * 32)]
    frame, _ = (to_frame(image, name) for image in images)
    return frame if images[0].tobytes() == images[1].tobytes() else None


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence Pillow's warnings about large pictures and broken metadata."""
    with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):
        yield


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
    with _quietly():
        return _open_jpeg(file) if found == "JPEG" else Image.open(file, formats=[found])


def _open_jpeg(file: BinaryIO) -> Image.Image:
    """Read a JPEG's header without Pillow's size limit, which would refuse the 200 megapixels of some phones.

    `to_frame` applies vfr's own before it decodes anything.
    """
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        return JpegImagePlugin.JpegImageFile(file)
    finally:
        Image.MAX_IMAGE_PIXELS = limit


def to_frame(image: Image.Image, name: str, turned: Orientation = UPRIGHT) -> Frame:
    """The image's current picture as a `Frame`. `turned` applies unless it has an orientation of its own."""
    width, height = image.size
    check_pixels(name, width, height, JPEG_PIXELS if image.format == "JPEG" else PHOTO_PIXELS)
    if image.format == "JPEG" and width * height > FULL_SIZE_PIXELS:
        shrink = 2 if width * height <= 4 * FULL_SIZE_PIXELS else 4
        image.draft(None, (width // shrink, height // shrink))
    image.load()
    orientation = _orientation(image)  # after loading, which turns a TIFF upright by itself
    orientation = turned if orientation == UPRIGHT else orientation
    if orientation.swap:
        width, height = height, width
    return Frame(planes_of(_pixels(image)), width, height, 0.0, orientation)


def _orientation(image: Image.Image) -> Orientation:
    try:
        with _quietly():
            return _EXIF_ORIENTATIONS.get(image.getexif().get(ExifTags.Base.Orientation, 1), UPRIGHT)
    except Exception:  # viewers show a photo whose metadata is broken
        return UPRIGHT


def _pixels(image: Image.Image) -> Pixels:
    """The image as 8-bit grey or RGB, on white where it is transparent."""
    if image.mode[0] in "IF":  # integer and float modes, which Pillow's conversion would clip at 255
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
        strip = strip if strip.mode == mode else strip.convert(mode)
        pixels[top : top + rows] = np.atleast_3d(np.asarray(strip))
    return pixels
