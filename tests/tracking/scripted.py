"""Made-up footage for tracking: textured squares for faces, and a detector and encoder that read the script.

A script is a function from a time in seconds to a `Scene`.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from vfr.detection.base import ScoreThresholds, closest
from vfr.detection.geometry import containment, overlap
from vfr.media.frame import Frame
from vfr.types import Detection, FaceSample

WIDTH, HEIGHT, SIDE = 320, 144, 48
RATE = 12
STEP = 1 / RATE
ANN, BOB, CAT = PEOPLE = range(3)


class Face(NamedTuple):
    """One face in one frame. A `fade` of 1 has turned it wholly into the person `into`."""

    person: int
    x: float = 60
    y: float = 48
    score: float = 0.95
    detectable: bool = True
    into: int = BOB
    fade: float = 0

    @property
    def box(self):
        x, y = round(self.x), round(self.y)
        return x, y, x + SIDE, y + SIDE

    @property
    def shows(self):
        return self.into if self.fade > 0.5 else self.person


class Scene(NamedTuple):
    """Faces, the last in front, in a room of one brightness. `false` ones fool only the search."""

    faces: list[Face]
    room: int = 60
    false: tuple[Face, ...] = ()


@cache
def texture(seed, width=SIDE, height=SIDE, grain=6):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // grain, width // grain), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def frames(script, seconds):
    for time in (index / RATE for index in range(round(seconds * RATE))):
        scene = script(time)
        pixels = texture(99, WIDTH, HEIGHT) // 16 + np.uint8(scene.room)
        for face in scene.faces:
            x0, y0, x1, y1 = face.box
            own, other = texture(face.person), texture(face.into)
            pixels[y0:y1, x0:x1] = cv2.addWeighted(own, 1 - face.fade, other, face.fade, 0)
        yield Frame.from_array(pixels, time)


def _detections(faces):
    return [Detection.from_box(face.box, face.score) for face in faces]


class ScriptedDetector:
    """Finds the script's faces, unless they are mostly behind another, and notes when it was asked."""

    thresholds = ScoreThresholds(sure=0.85, possible=0.75, exact=0.8, weak=0.7)
    frontal_only = uses_network = given = False
    full_resolution = WIDTH, HEIGHT

    def __init__(self, script):
        self.script, self.searches, self.turned_searches, self.checks = script, [], [], []

    def visible(self, time):
        faces = self.script(time).faces
        return [
            face
            for place, face in enumerate(faces)
            if face.detectable and all(overlap(face.box, front.box) < 0.3 for front in faces[place + 1 :])
        ]

    def search(self, frame, regions=None, *, quarters=0, smallest=0):
        if quarters:
            self.turned_searches.append(frame.time)
            return []
        self.searches.append(frame.time)
        faces = [*self.visible(frame.time), *self.script(frame.time).false]
        regions = regions or [(0, 0, WIDTH, HEIGHT)]
        return _detections(face for face in faces if any(containment(face.box, one) > 0.9 for one in regions))

    def near(self, frame, box, roll=0, *, exact=False):
        self.checks.append(frame.time)
        return closest(_detections(self.visible(frame.time)), box)


def sample(time, person=ANN, quality=0.8):
    """A sample whose vector is the person's number, and whose picture is its time."""
    return FaceSample(time, quality, np.float32([person]), repr(time).encode(), np.zeros((5, 2), np.float32))


class ScriptedEncoder:
    """Samples whoever the script puts at a detection, and notes each call's time and mirroring."""

    def __init__(self, script, quality=lambda time: 0.8, has_embeddings=True):
        self.script, self.quality, self.has_embeddings = script, quality, has_embeddings
        self.times, self.mirrored = [], []

    def sample(self, frame, face, *, mirrored=False):
        self.times.append(frame.time)
        self.mirrored.append(mirrored)
        there = max(reversed(self.script(frame.time).faces), key=lambda one: overlap(one.box, face.box))
        return sample(frame.time, there.shows, self.quality(frame.time))


def z_scores(one, others):
    return np.float32([10 if other.vector == one.vector else 0 for other in others])
