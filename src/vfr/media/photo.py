"""Photos, read with Pillow."""

import os
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageOps

from vfr.errors import MediaError
from vfr.media.files import Source, check_file, reason
from vfr.media.frame import Frame
from vfr.media.reader import Reader


def read_photo(path: Source) -> Frame:
    name = os.fspath(path)
    check_file(name)
    try:
        with Image.open(name) as image:
            return Frame.from_array(np.asarray(ImageOps.exif_transpose(image).convert("RGB")))
    except OSError as error:
        raise MediaError(f"{name}: cannot read this photo ({reason(error)})") from None


class Photo(Reader):
    """A photo as a source of one frame."""

    def __init__(self, path: Source) -> None:
        self.name, self.duration = os.fspath(path), 0.0
        self._frames = [read_photo(path)]

    def frames(self, interval: float = 0.0) -> Iterator[Frame]:
        return iter(self._frames)

    def close(self) -> None:
        self._frames = []


def is_animated(name: str) -> bool:
    try:
        with Image.open(name) as image:
            return bool(getattr(image, "is_animated", False))
    except Exception:
        return True
