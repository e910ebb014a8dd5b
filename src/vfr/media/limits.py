"""The largest pictures that are read."""

from vfr.errors import MediaError

VIDEO_PIXELS = 80_000_000  # 8K is 33 million
PHOTO_PIXELS = 160_000_000


def check_pixels(name: str, width: int, height: int, limit: int) -> None:
    if width * height > limit:
        raise MediaError(
            f"{name}: {width}×{height} is over the limit of {limit // 10**6} megapixels; scale it down first"
        )
