"""Searching a frame for faces: upright and, more sparingly, at every other roll."""

from collections.abc import Iterable

from vfr.detection.base import Detector
from vfr.detection.confirm import confirmed
from vfr.detection.geometry import prominence, side, square
from vfr.detection.windows import quarter_turns
from vfr.media.frame import Frame
from vfr.types import Box, Detection

# The smallest face that a quick search seeks, as a share of the short side: of a new picture, and of a later
# frame. A turned search also takes the people of one shot to be of like sizes.
_OF_A_PICTURE, _OF_A_FRAME, _OF_THE_LARGEST = 1 / 40, 1 / 14, 1 / 2
_TIGHT = 0.75  # the size of a face that fills a picture, as a share of its side


def find_faces(detector: Detector, frame: Frame) -> list[tuple[float, Detection]]:
    """The confirmed faces of a still picture, as `(prominence, face)`, the most prominent first."""
    found = new_faces(detector, frame, None, [], every_roll=True)
    ranked = ((prominence(face.box, frame.width, frame.height), face) for face in found)
    return sorted(ranked, key=lambda pair: -pair[0])


def new_faces(
    detector: Detector,
    frame: Frame,
    regions: list[Box] | None,
    taken: list[Box],
    rolls: Iterable[float] = (),
    *,
    every_roll: bool,
    thorough: bool = True,
) -> list[Detection]:
    """The confirmed faces in the `regions` that changed, or in all of a new picture, but those `taken`.

    It searches upright and at the `rolls` that faces are known to have. With `every_roll` it also searches
    all of the frame at the other quarter turns, for larger faces only. Unless it is `thorough`, all its
    searches are for those.
    """
    if detector.frontal_only or detector.given:
        return confirmed(detector, frame, detector.search(frame, regions), taken) if regions != [] else []
    faces: list[Detection] = []

    def known() -> list[Box]:
        return taken + [face.box for face in faces]

    def search(quarters: int, where: list[Box] | None, smallest: float = 0) -> list[Detection]:
        candidates = (
            [] if where == [] else detector.search(frame, where, quarters=quarters, smallest=smallest)
        )
        faces.extend(confirmed(detector, frame, candidates, known()))
        return candidates

    large = min(frame.width, frame.height) * (_OF_A_PICTURE if regions is None else _OF_A_FRAME)
    upright = search(0, regions, 0 if thorough else large)
    searched = {0, *map(quarter_turns, rolls)}
    for quarters in sorted(searched - {0}):
        search(quarters, regions, 0 if thorough else large)

    everywhere: list[Box] | None = None if regions is None else [(0, 0, frame.width, frame.height)]
    for quarters in sorted({1, 2, 3} - searched) if every_roll else ():
        largest = max(map(side, known()), default=0)
        search(quarters, everywhere, max(largest * _OF_THE_LARGEST, large))
    # One turned face suggests a turned camera, and so more faces like it, of any size.
    for quarters in sorted({quarter_turns(face.roll) for face in faces} - searched):
        search(quarters, everywhere)
    return tight_crop(detector, frame, upright) if regions is None and not known() else faces


def tight_crop(detector: Detector, frame: Frame, candidates: list[Detection]) -> list[Detection]:
    """The face of a picture that holds little else. Its edges can hide it from a search, or from a window."""
    whole, size = (0, 0, frame.width, frame.height), _TIGHT * min(frame.width, frame.height)
    guess = Detection.from_box(square(whole, size / side(whole)), 1)
    # Such a picture has room for only one false face, which its sample shows up. So a low score will do.
    filling = (face for face in candidates if side(face.box) >= _TIGHT * max(frame.width, frame.height))
    return confirmed(detector, frame, [guess], []) or [
        face for face in filling if face.score >= detector.thresholds.odd
    ]
