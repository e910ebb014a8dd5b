"""The YuNet face detector (Wu, Peng and Yu, 2023), which is the default."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, log, prod

import cv2
import numpy as np

from vfr.arrays import Floats, Indices
from vfr.detection.alignment import landmark_error
from vfr.detection.base import ScoreThresholds, closest, distinct
from vfr.detection.geometry import centre, is_close_up, same_face, side, square
from vfr.detection.windows import QUARTER_TURN, Window
from vfr.media.frame import Frame
from vfr.models.files import YUNET
from vfr.models.sessions import load
from vfr.types import Box, Detection

# A search shrinks the frame to this scale. A face 20 px wide then scores low, and `near` has to confirm it.
_SEARCH_SCALE = 0.56
# A frame is not shrunk below this many pixels: in a video's changed regions, and in a full search.
_LIGHT, _FULL = 256 * 256, 1280 * 720
# A face above this size, in searched pixels, is taken from the coarse search in preference to the fine one.
_LARGEST_FACE = 160
_SMALL_FRAME = 240  # A quick search with fewer pixels on the short side is coarse enough by itself.
_COARSE_SIDE = 128  # the most pixels on the frame's short side in the coarse search
# The least scores of a candidate: for a face under `_LARGEST_HINT` searched pixels, and for any other.
_HINT, _LIKELY = 0.12, 0.45
_LARGEST_HINT = 20
_SMALLEST_FACE = 16  # searched pixels that a face needs to be found reliably
_PROFILE = 5  # the `landmark_error` from which a face is far from frontal
# The windows in which `near` looks, each as its side in pixels and in face sizes.
_WINDOW, _EXACT_WINDOW = (64, 1.9), (128, 1.7)


class YuNet:
    """A `Detector` that runs the YuNet network, which gives a box, five landmarks and a score."""

    thresholds = ScoreThresholds(
        sure=0.85, possible=0.75, exact=0.8, weak=0.7, odd=0.55, upright=0.91, turned=0.87
    )
    frontal_only, uses_network, given = False, True, False
    full_resolution = 1920, 1080

    def __init__(self, device: str = "cpu") -> None:
        self._network = load(YUNET, "detector", device)

    def search(
        self, frame: Frame, regions: Sequence[Box] | None = None, *, quarters: int = 0, smallest: float = 0
    ) -> list[Detection]:
        width, height = frame.width, frame.height
        affordable = ((_LIGHT if regions else _FULL) / (width * height)) ** 0.5
        most = (prod(self.full_resolution) / (width * height)) ** 0.5
        scale = min(max(affordable, _SEARCH_SCALE), most, _SMALLEST_FACE / max(smallest, _SMALLEST_FACE))
        shortest = min(width, height)
        large, regions = min(_LARGEST_FACE / scale, shortest * 0.6), regions or [(0, 0, width, height)]
        faces = []
        for region in regions:
            for face in self._detect(frame, _window(region, scale, quarters), _HINT):
                if face.score > _LIKELY or side(face.box) * scale < _LARGEST_HINT:
                    faces.append(face)
        coarse_enough = smallest > _SMALLEST_FACE and shortest * scale < _SMALL_FRAME
        if coarse_enough or all(side(region) < large for region in regions):
            return distinct(faces)
        # That search splits a large face into several boxes, cuts one that reaches out of its region, and
        # misses one that fills the frame. A coarse search of the whole frame, with a border, finds these. Its
        # large faces suppress the fragments, whatever their scores.
        border, shrink = shortest / 8, min(_COARSE_SIDE / shortest, scale / 2)
        bordered = -border, -border, width + border, height + border
        coarse = self._detect(frame, _window(bordered, shrink, quarters))
        whole = distinct(face for face in coarse if side(face.box) > large)
        return whole + distinct(
            face for face in faces + coarse if not any(same_face(face.box, one.box) for one in whole)
        )

    def near(self, frame: Frame, box: Box, roll: float = 0, *, exact: bool = False) -> Detection | None:
        # With little of the head around it, a face needs the larger window.
        close_up = is_close_up(box, frame.width, frame.height)
        pixels, sizes = _EXACT_WINDOW if exact or close_up else _WINDOW
        window = Window(square(box, sizes), (pixels, pixels), roll, subject=0.5)
        face = closest(self._detect(frame, window), box)
        if not (exact and face and landmark_error(face.landmarks) > _PROFILE):
            return face
        # The network places a profile's landmarks loosely, and errs otherwise on its mirror image.
        second = closest(self._detect(frame, window, mirrored=True), face.box)
        return replace(face, landmarks=(face.landmarks + second.landmarks) / 2) if second else face

    def _detect(
        self, frame: Frame, window: Window, least: float = _LIKELY, *, mirrored: bool = False
    ) -> list[Detection]:
        """Run the network on a window, for the faces that score above `least`."""
        width, height = window.size
        # The network takes sides that are multiples of its largest stride.
        padded = ceil(height / 32) * 32, ceil(width / 32) * 32
        bgr = np.empty((1, 3, *padded), np.float32)
        bgr[..., height:, :] = bgr[..., width:] = 0
        for channel, plane in enumerate(cv2.split(window.picture(frame, blank=True))):
            bgr[0, 2 - channel, :height, :width] = plane[:, ::-1] if mirrored else plane
        output = self._network(bgr)[0]
        # The score is the geometric mean of two sigmoids, so each must exceed the square of `least`.
        # Testing that on the logits spares an exponential for almost every anchor.
        likely = np.flatnonzero(np.minimum(output[0], output[1]) > -log(least**-2 - 1))
        if not likely.size:
            return []
        odds = 1 + np.exp(-output[:2, likely])
        scores = (odds[0] * odds[1]) ** -0.5
        likely, scores = likely[scores > least], scores[scores > least]
        if not likely.size:
            return []

        # Each anchor predicts, in strides, the box's centre, the log of its size, and five landmarks.
        pairs, anchors = output[2:, likely].T.reshape(-1, 7, 2), _anchors(*padded, likely)
        half = np.exp(pairs[:, 1]) / 2
        pairs[:, 1] = pairs[:, 0] + half
        pairs[:, 0] -= half
        points = (pairs + anchors[:, None, :2]) * anchors[:, None, 2:]
        if mirrored:
            # Left and right change places: the box's edges, the eyes and the corners of the mouth.
            points[:, 2:] = points[:, [3, 2, 4, 6, 5]]
            points[:, :2, 0] = points[:, [1, 0], 0]
            points[..., 0] = width - points[..., 0]
        return _merged(points, scores, window)


def _window(region: Box, scale: float, quarters: int) -> Window:
    """The window that shows all of a region at this scale, turned by so many quarters."""
    (x, y), width, height = centre(region), region[2] - region[0], region[3] - region[1]
    if quarters % 2:
        width, height = height, width
        region = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    return Window(
        region, (max(round(width * scale), 1), max(round(height * scale), 1)), quarters * QUARTER_TURN
    )


def _anchors(height: int, width: int, numbers: Indices) -> Floats:
    """The column, row and stride of these anchors, which are numbered row by row through three grids."""
    rows = []
    for number in numbers.tolist():
        stride = 8
        while number >= (count := (height // stride) * (width // stride)):
            number, stride = number - count, stride * 2
        rows.append((number % (width // stride), number // (width // stride), stride))
    return np.array(rows, np.float32)


def _merged(points: Floats, scores: Floats, window: Window) -> list[Detection]:
    """Merge the anchors that see one face into a detection.

    Their mean, weighted steeply by score, is steadier than the best of them alone. `points` has seven `(x,
    y)` an anchor: two corners of the box, then the landmarks.
    """
    centres, sizes = points[:, 0] + points[:, 1], points[:, 1] - points[:, 0]
    faces = []
    while scores[best := scores.argmax()] > 0:
        gap = np.abs(centres - centres[best]) + np.abs(sizes - sizes[best])
        weights = np.where((gap < 0.8 * sizes[best]).all(axis=1), scores, 0)
        scores, score = scores - weights, float(scores[best])
        weights **= 8
        mean = (weights @ points.reshape(-1, 14) / weights.sum()).reshape(7, 2)
        faces.append(window.in_frame(tuple(mean[:2].ravel().tolist()), mean[2:], score))
    return faces
