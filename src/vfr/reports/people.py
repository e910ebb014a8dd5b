"""Groups appearances by person, and gives each a screen time, portraits and a colour."""

import io
import zlib
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

from PIL import Image, ImageDraw

from vfr.detection.alignment import FaceCrop
from vfr.types import Appearance, FaceSample

_TRIM = 0.1  # the fraction of a stored crop's side that a portrait cuts from each edge


@dataclass
class PersonSeen:
    """One person's appearances, in the order in which they came."""

    appearances: list[Appearance]

    @cached_property
    def name(self) -> str | None:
        return next((one.name for one in self.appearances if one.name), None)

    @cached_property
    def screen_time(self) -> float:
        """Seconds on screen. Appearances that overlap in one source count once, and pictures not at all."""
        total, reached = 0.0, dict[str, float]()
        for one in sorted((one for one in self.appearances if not one.still), key=lambda one: one.start):
            before = max(reached.get(one.source, 0), one.start)
            reached[one.source] = max(before, one.end)
            total += reached[one.source] - before
        return total

    def sampled(self, count: int) -> list[Appearance]:
        """Up to `count` appearances with a picture: the best first, then an even spread of the others."""
        pictured = [one for one in self.appearances if one.thumbnail]
        if not (pictured and count):
            return []
        qualities = [one.best.quality if one.best else 0 for one in pictured]
        best = pictured.pop(qualities.index(max(qualities)))
        count = min(count - 1, len(pictured))
        return [best, *(pictured[place * len(pictured) // count] for place in range(count))]


def by_person(appearances: Iterable[Appearance], key: Callable[[Appearance], Hashable]) -> list[PersonSeen]:
    """Group the appearances by `key`, with the most screen time first."""
    groups: dict[Hashable, list[Appearance]] = {}
    for one in appearances:
        groups.setdefault(key(one), []).append(one)
    people = map(PersonSeen, groups.values())
    return sorted(people, key=lambda one: (-one.screen_time, -len(one.appearances)))


def portrait(sample: FaceSample, size: int) -> Image.Image:
    """A sample's face as a square of `size` pixels, or a placeholder if it has no picture."""
    if not sample.jpeg:
        blank = Image.new("RGB", (size, size), "#d5d9e0")
        ImageDraw.Draw(blank).text(
            (size / 2, size / 2), "no picture", "#5d6675", anchor="mm", font_size=size / 8
        )
        return blank
    picture = Image.fromarray(FaceCrop.of(sample).picture)
    width, height = picture.size
    box = width * _TRIM, height * _TRIM, width * (1 - _TRIM), height * (1 - _TRIM)
    return picture.resize((size, size), Image.Resampling.BICUBIC, box)


def portrait_jpeg(sample: FaceSample, size: int) -> bytes:
    portrait(sample, size).save(file := io.BytesIO(), "JPEG", quality=80, optimize=True)
    return file.getvalue()


def hue(name: str) -> int:
    """The hue of a person's colour, in degrees: the same in every report and video."""
    return zlib.crc32(name.encode(errors="replace")) % 360
