"""Gathering what may be a face in each frame, from a search, a tracker and the caller's appearances."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from math import cos, sin
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vfr.detection.base import Detector
from vfr.detection.geometry import containment, is_one_face, moved, overlap, side
from vfr.features.neural import NeuralFeatures
from vfr.media.frame import Frame
from vfr.redaction.verification import Verdict, Verifier
from vfr.tracking.track import TrackUpdate
from vfr.tracking.tracker import Tracker
from vfr.types import Box, Detection

ROW = np.dtype([("box", "f4", 4), ("score", "f4"), ("verdict", "u1"), ("followed", "?")])
"""A detection as it is kept. Its box is centred on the head.

A score of 0 stands for a place alone, with no evidence of a face. One that a tracker `followed` is a steady
box on the same thing as its neighbours in time, whatever its score.
"""
Rows = NDArray[Any]

_ON_A_HEAD = 0.25  # the share of the smaller box that two have in common
_TO_THE_HEAD = 0.06  # The middle of a head lies above that of its face, by this share of the face's size.


@dataclass
class _Entry:
    """A detection of the latest frame, before it becomes a `ROW`."""

    face: Detection
    verdict: Verdict = Verdict.UNCHECKED
    followed: bool = False

    def row(self) -> tuple[Box, float, int, bool]:
        up, roll = _TO_THE_HEAD * side(self.face.box), self.face.roll
        return (
            moved(self.face.box, up * sin(roll), -up * cos(roll)),
            self.face.score,
            self.verdict,
            self.followed,
        )


class Detections:
    """All that may be a face in a video. `frames` has an array of `ROW` for each frame.

    Most frames get at most a quick search, which misses small, turned and partly hidden faces. A `Tracker`
    therefore follows each likely face from where it was found, both forwards and backwards.
    """

    def __init__(self, detector: Detector, embedder: NeuralFeatures | None) -> None:
        self.frames: list[Rows] = []
        self._times: list[float] = []
        self._good, self._sure = detector.thresholds.exact, detector.thresholds.sure
        self._verifier, self._tracker = Verifier(detector, embedder), Tracker(detector, live=True)
        # The tracker's tracks that are certain to be faces, each with its box unless it is lost.
        self._certain: dict[int, Box | None] = {}

    def add(self, frame: Frame, found: list[Detection], known: list[Box]) -> list[Detection]:
        """Take in the next frame, with what its search `found` and the boxes that are `known` to be faces.

        Returns one detection for each of the frame's rows.
        """
        verdicts = self._verifier.verdicts(frame, found, [*known, *filter(None, self._certain.values())])
        entries = list(map(_Entry, found, verdicts, strict=True))
        likely = [entry.face for entry in entries if entry.verdict >= Verdict.LIKELY]
        for update in self._tracker.update(frame, found=likely):
            self._follow(frame, update, entries)
        for box in known:
            entry = _entry_of(entries, Detection.from_box(box, 0))
            entry.verdict, entry.followed = Verdict.CERTAIN, True
        heads = [entry.face.box for entry in entries if entry.followed]
        for entry in entries:
            # What is weak and lies on a head is its hair or its ear.
            weak = not entry.followed and entry.face.score < self._good
            if weak and any(containment(entry.face.box, head) > _ON_A_HEAD for head in heads):
                entry.face = replace(entry.face, score=0)
        self._times.append(frame.time)
        self.frames.append(np.array([entry.row() for entry in entries], ROW))
        return [entry.face for entry in entries]

    def _follow(self, frame: Frame, update: TrackUpdate, entries: list[_Entry]) -> None:
        """Add a track's boxes: in this frame, and in earlier ones that it was followed back through."""
        seen_in, latest = update.latest
        was_certain = update.track in self._certain
        if was_certain:
            self._certain[update.track] = None
        if update.box:
            entry = _entry_of(entries, followed := replace(latest, box=update.box, score=0))
            entry.followed |= seen_in is frame
            if entry.face.score < self._good:
                # The box of a weak detection is seldom the better one.
                entry.face = replace(followed, score=entry.face.score)
            if seen_in is frame and (was_certain or entry.verdict is Verdict.CERTAIN):
                self._certain[update.track] = update.box
                # A lost face that the tracker finds again may be too small for this frame's search.
                if latest.score >= self._sure:
                    entry.verdict = Verdict.CERTAIN
        if update.over:
            self._certain.pop(update.track, None)
        for time, box in update.path:
            if time < frame.time:
                index = bisect_left(self._times, time)
                rows = self.frames[index]
                if same := [row for row, other in enumerate(rows["box"].tolist()) if is_one_face(box, other)]:
                    rows["followed"][same[0]] = True
                else:
                    earlier = _Entry(replace(latest, box=box, score=0), followed=True)
                    self.frames[index] = np.append(rows, np.array([earlier.row()], ROW))


def _entry_of(entries: list[_Entry], face: Detection) -> _Entry:
    """The entry of a face, which is added if there is none."""
    if same := [entry for entry in entries if is_one_face(entry.face.box, face.box)]:
        return max(same, key=lambda entry: overlap(entry.face.box, face.box))
    entries.append(_Entry(face))
    return entries[-1]
