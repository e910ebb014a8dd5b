"""Photos and clips with real faces, which need no outside data."""

from PIL import Image

from portraits import COLLINS, HOPPER, backdrop, portrait, scene
from support.video import write_video

__all__ = ["COLLINS", "HOPPER", "backdrop", "portrait", "scene", "write_clip", "write_people", "write_photo"]


def write_photo(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path, quality=95)
    return path


def write_people(folder, names=(HOPPER, COLLINS)):
    """A folder with one subfolder and one photo a person."""
    for name in names:
        write_photo(folder / name / "1.jpg", portrait(name))
    return folder


def write_clip(path, picture_at, seconds, rate=24, **settings):
    """`picture_at(time)` gives each frame, usually by `scene`."""
    return write_video(
        path, (picture_at(index / rate) for index in range(round(seconds * rate))), rate=rate, **settings
    )
