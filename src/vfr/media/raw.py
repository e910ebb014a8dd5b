"""Reads cameras' raw photos with LibRaw."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from vfr.errors import MediaError
from vfr.media.frame import Frame, planes_of
from vfr.media.limits import FULL_SIZE_PIXELS, PHOTO_PIXELS, check_pixels

if TYPE_CHECKING:
    from rawpy import RawPy


@contextmanager
def open_raw(name: str) -> Iterator[RawPy]:
    """Open a raw photo and read its header. LibRaw's errors become a `MediaError`."""
    try:
        import rawpy
    except ImportError:
        raise MediaError(f"{name}: raw photos need an extra: pip install 'vfr[raw]'") from None
    try:
        with rawpy.RawPy() as raw:
            raw.open_file(name)
            yield raw
    except rawpy.LibRawError, UnicodeError:
        raise MediaError(f"{name}: damaged, or a raw format that LibRaw does not know") from None


def read_raw(name: str) -> Frame:
    """The photo upright, in the camera's white balance."""
    with open_raw(name) as raw:
        from rawpy import DemosaicAlgorithm
        from threadpoolctl import threadpool_limits

        width, height = raw.sizes.width, raw.sizes.height
        check_pixels(name, width, height, PHOTO_PIXELS)
        halved = width * height > FULL_SIZE_PIXELS
        # LibRaw's own threads would exceed the user's count, and hang a process that is forked later.
        with threadpool_limits(1, "openmp"):
            pixels = raw.postprocess(
                demosaic_algorithm=DemosaicAlgorithm.LINEAR, half_size=halved, use_camera_wb=True
            )
    # The scale is measured, since LibRaw halves only a Bayer mosaic, which a phone's raw photo may not be.
    scale = round(max(width, height) / max(pixels.shape))
    return Frame(planes_of(pixels), scale * pixels.shape[1], scale * pixels.shape[0])
