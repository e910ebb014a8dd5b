"""Searching a frame for redaction, where a missed face costs more than time does."""

from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum
from itertools import product
from math import ceil, sqrt

from vfr.detection.base import Detector
from vfr.detection.confirm import check_crowd
from vfr.detection.geometry import containment, same_face, side, square
from vfr.detection.roll import at_other_rolls, levelled
from vfr.detection.search import tight_crop
from vfr.detection.windows import QUARTER_TURN, Window, quarter_turns
from vfr.media.frame import Frame
from vfr.types import Box, Detection

# Below this score, a candidate counts only if `Detector.near` sees something there too.
_LIKELY = 0.45
# Tiles overlap by this share, so that a face too small for the search of the whole frame is whole in one.
_SHARED = 0.2
# The smallest face that is sought, as a share of the frame's short side: quickly, and in a turned copy.
_SMALL, _SMALL_TURNED = 1 / 14, 1 / 20


class Effort(IntEnum):
    """How much of a search a frame gets. Each includes those before it."""

    NONE = 0
    QUICK = 1
    """For upright faces that are not small."""
    UPRIGHT = 2
    """For upright faces, in a copy of about half the size."""
    TURNED = 3
    """For faces at every quarter turn that are not small."""
    FULL = 4
    """For upright faces, at the detector's full resolution."""
    DIAGONAL = 5
    """For small turned faces too, and for large ones at the turns between the quarters."""
    ALL = 6
    """The full resolution at every quarter turn, and a larger copy between them."""


_DIAGONAL_SIDES = {Effort.DIAGONAL: 384, Effort.ALL: 1024}  # the most pixels across that copy


def search_frame(detector: Detector, frame: Frame, effort: Effort) -> list[Detection]:
    """Whatever may be a face, scored by a closer look at it. What that does not bear out scores 0.

    Raises `CrowdError` if there are too many faces.
    """
    found: list[Detection] = []
    settled: list[Box] = []
    candidates = list(_candidates(detector, frame, effort)) if effort else []
    for candidate in candidates:
        if any(_holds(box, candidate.box) for box in settled):
            continue
        if face := _closer_look(detector, frame, candidate, effort):
            found.append(face)
            if face.score >= detector.thresholds.sure:
                settled.append(face.box)
                check_crowd(len(settled))
    if effort >= Effort.DIAGONAL and not settled:
        found += _filling(detector, frame, candidates)
    return _one_for_each_face(found, detector.thresholds.sure)


def _filling(detector: Detector, frame: Frame, candidates: list[Detection]) -> list[Detection]:
    """The face of a picture that holds little else. There is room for only one, so a lower score will do."""
    thresholds, half = detector.thresholds, min(frame.width, frame.height) / 2
    large = [face for face in candidates if side(face.box) > half and face.score >= thresholds.weak]
    faces = tight_crop(detector, frame, candidates) or large
    return [replace(face, score=max(face.score, thresholds.exact)) for face in faces]


def _closer_look(detector: Detector, frame: Frame, candidate: Detection, effort: Effort) -> Detection | None:
    """The best detection of a candidate in windows around it. Other rolls are tried at a greater `effort`."""
    thresholds, box, roll = detector.thresholds, candidate.box, candidate.roll
    # An upside-down face can score well as an upright one, with landmarks that make nonsense of it.
    other_rolls = effort > Effort.UPRIGHT and not detector.frontal_only
    enough = thresholds.upright if other_rolls else thresholds.sure
    quick = detector.near(frame, box, roll)
    if quick and quick.score >= enough:
        return quick
    if not quick and candidate.score < _LIKELY:
        return None
    faces, score = [quick], max(candidate.score, quick.score if quick else 0)
    small = side(box) < min(frame.width, frame.height) * _SMALL
    if score >= thresholds.odd and (small or effort > Effort.QUICK):
        faces.append(levelled(detector, frame, (quick or candidate).box, roll))
        # A turned search has tried its candidate's roll, unless that was half right.
        untried = not roll or score >= thresholds.possible or effort is Effort.ALL
        if other_rolls and untried and not any(face and face.score >= enough for face in faces):
            faces.append(at_other_rolls(detector, frame, box, roll))
    rated = (_rated(detector, frame, face) for face in faces if face)
    return max(rated, key=lambda face: face.score, default=replace(candidate, score=0))


def _rated(detector: Detector, frame: Frame, face: Detection) -> Detection:
    """A turned face scores what the worse of two windows gives it, since each roll was another chance."""
    if not quarter_turns(face.roll):
        return face
    again = (detector.near(frame, face.box, face.roll, exact=exact) for exact in (False, True))
    return replace(face, score=min(one.score if one else 0 for one in again))


def _one_for_each_face(found: list[Detection], sure: float) -> list[Detection]:
    """As `distinct`, but a `sure` face goes only if a better box holds most of it. An ear can score well."""
    chosen: list[Detection] = []
    for face in sorted(found, key=lambda face: -face.score):
        repeats = _holds if face.score >= sure else same_face
        if not any(repeats(other.box, face.box) for other in chosen):
            chosen.append(face)
    return chosen


def _holds(outer: Box, inner: Box) -> bool:
    """Whether most of the inner box lies in the outer."""
    return containment(outer, inner) * min(side(outer) / side(inner), 1) ** 2 >= 0.6


def _candidates(detector: Detector, frame: Frame, effort: Effort) -> Iterator[Detection]:
    whole, shortest = (0, 0, frame.width, frame.height), min(frame.width, frame.height)
    turns = range(1 if effort <= Effort.UPRIGHT or detector.frontal_only else 4)
    tiles = list(_tiles(detector, frame)) if effort >= Effort.FULL else []
    if effort is Effort.FULL and len(tiles) == 1:
        yield from detector.search(frame)
    else:
        yield from detector.search(frame, [whole], smallest=shortest * _SMALL * (effort is Effort.QUICK))
        for region in tiles:
            tile = Window(region, (round(region[2] - region[0]), round(region[3] - region[1])))
            yield from _within(detector, frame, tile, turns if effort is Effort.ALL else range(1))
    smallest = shortest * _SMALL_TURNED * (effort < Effort.DIAGONAL)
    for quarters in turns[1:]:
        yield from detector.search(frame, [whole], quarters=quarters, smallest=smallest)
    if effort >= Effort.DIAGONAL and not detector.frontal_only:
        across = (frame.width + frame.height) / sqrt(2)
        size = min(round(across), _DIAGONAL_SIDES[effort])
        diagonal = Window(square(whole, across / side(whole)), (size, size), QUARTER_TURN / 2)
        yield from _within(detector, frame, diagonal, turns)


def _within(detector: Detector, frame: Frame, window: Window, turns: range) -> Iterator[Detection]:
    """The candidates of a full search of a window, at each of these quarter turns."""
    picture = Frame.from_array(window.picture(frame, blank=True))
    for quarters in turns:
        for face in detector.search(picture, quarters=quarters):
            yield replace(window.in_frame(face.box, face.landmarks, face.score), roll=window.roll + face.roll)


def _tiles(detector: Detector, frame: Frame) -> Iterator[Box]:
    """Regions that cover the frame, and each of which the detector searches at its full resolution."""
    across, down = detector.full_resolution[:: 1 if frame.width >= frame.height else -1]
    for (x0, x1), (y0, y1) in product(_spans(frame.width, across), _spans(frame.height, down)):
        yield x0, y0, x1, y1


def _spans(length: int, longest: int) -> list[tuple[int, int]]:
    """Split a length into the fewest equal, overlapping `(start, end)` that are at most `longest`."""
    shared = round(longest * _SHARED)
    count = max(ceil((length - shared) / (longest - shared)), 1)
    step = (length - shared) / count
    return [(round(place * step), round((place + 1) * step) + shared) for place in range(count)]
