"""Linking a whole video's detections into tracks, and deciding which tracks are faces."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vfr.arrays import Doubles, Floats, Indices
from vfr.detection.base import ScoreThresholds
from vfr.redaction.cuts import Cuts
from vfr.redaction.detections import VERIFIED

_SHORT_GAP, _LONG_GAP = 0.2, 3.0  # seconds that are bridged between any detections, and between faces
_UNSUPPORTED = 0.5  # seconds without a detection, after which a weak one does not lengthen a track
# How far a face may move, in face sizes: at once, and in addition for each second unseen, up to the most.
_REACH, _SPEED, _MOST_REACH = 0.7, 2.0, 1.7
_LIKE_SIZE = 2  # the factor by which its size may seem to change
_OFTEN, _MOSTLY = 8, 1 / 3  # good scores that show a face without verification: their number, and their share
_SMALL_TO_LARGE = 1 / 20, 1 / 8  # face sizes, as shares of the picture's short side


@dataclass(frozen=True)
class Track:
    """Detections that follow each other in one place, in one shot."""

    frames: Indices
    rows: Indices
    """The place of each detection among those of its frame."""
    boxes: Floats
    scores: Floats

    def __getitem__(self, part: slice) -> "Track":
        return Track(self.frames[part], self.rows[part], self.boxes[part], self.scores[part])


def link(frames: Sequence[Floats], cuts: Cuts) -> list[Track]:
    """Link the rows of `Detections.frames`, across short gaps."""
    counts = [len(rows) for rows in frames]
    table, indices = np.concatenate([np.empty((0, 5), "f4"), *frames]), np.repeat(range(len(frames)), counts)
    places = np.arange(len(table)) - np.repeat(np.cumsum(counts) - counts, counts)
    chains = _chains(indices, indices, table[:, :4], table[:, :4], cuts, _SHORT_GAP)
    return [Track(indices[own], places[own], table[own, :4], table[own, 4]) for own in chains]


def bridged(tracks: Sequence[Track], cuts: Cuts) -> list[Track]:
    """Join the tracks between which a face was hidden, or turned away, for a few seconds."""
    if not tracks:
        return []
    ends = zip(*((t.frames[0], t.frames[-1], t.boxes[0], t.boxes[-1]) for t in tracks), strict=True)
    firsts, lasts, first_boxes, last_boxes = map(np.array, ends)
    return [
        Track(*(np.concatenate([getattr(tracks[one], part) for one in own]) for part in vars(tracks[0])))
        for own in _chains(firsts, lasts, first_boxes, last_boxes, cuts, _LONG_GAP)
    ]


def is_face(track: Track, cuts: Cuts, thresholds: ScoreThresholds) -> bool:
    """Whether a track was verified as a face at some point, or else scores well again and again.

    A small face scores lower, and its mask spoils little, so it needs less. A photo has only one score.
    """
    size = np.median(_sizes(track.boxes)) / min(cuts.size(int(track.frames[0])))
    good = np.count_nonzero(
        track.scores >= np.interp(size, _SMALL_TO_LARGE, (thresholds.odd, thresholds.exact))
    )
    best = track.scores.max()
    return bool(
        best == VERIFIED
        or (
            best >= thresholds.weak and good >= max(min(_OFTEN, len(cuts.times)), _MOSTLY * len(track.scores))
        )
    )


def trimmed(track: Track, cuts: Cuts) -> Track:
    """A face's track without its unsupported ends, where its box may have slid off the face."""
    supported = np.flatnonzero(track.scores)
    times = np.array([cuts.times[frame] for frame in track.frames[supported]])
    breaks = np.flatnonzero((np.diff(times) > _UNSUPPORTED) & (np.diff(supported) > 1)) + 1
    stretches = np.split(supported, breaks)
    sure = [stretch for stretch in stretches if track.scores[stretch].max() == VERIFIED] or stretches
    return track[sure[0][0] : sure[-1][-1] + 1]


def _chains(
    firsts: Indices, lasts: Indices, first_boxes: Floats, last_boxes: Floats, cuts: Cuts, longest: float
) -> list[list[int]]:
    """Chain pieces, given the frame and box at both ends of each, across gaps of up to `longest` seconds.

    Each piece continues the nearest chain within reach, and a chain that was just seen comes first.
    """
    times, starting = np.array(cuts.times), defaultdict(list)
    for piece, first in enumerate(firsts.tolist()):
        starting[first].append(piece)
    chains: list[list[int]] = []
    active: list[list[int]] = []
    for frame, pieces in sorted(starting.items()):
        # The time for which a face went unseen: none, if it was in the frame before.
        before = times[max(frame - 1, 0)]
        active = [chain for chain in active if before - times[lasts[chain[-1]]] <= longest]
        ended = [chain for chain in active if lasts[chain[-1]] < frame]
        tails = [chain[-1] for chain in ended]
        gaps = times[frame] - times[lasts[tails]]
        costs = _costs(last_boxes[tails], first_boxes[pieces], gaps)
        free_chains, free_pieces = set(range(len(ended))), set(range(len(pieces)))
        pairs = np.argwhere(costs < np.inf)
        for row, column in pairs[np.argsort(costs[costs < np.inf], kind="stable")].tolist():
            tail = tails[row]
            free = row in free_chains and column in free_pieces
            if free and not cuts.between(lasts[tail], frame, last_boxes[tail].tolist()):
                ended[row].append(pieces[column])
                free_chains.remove(row)
                free_pieces.remove(column)
        new = [[pieces[column]] for column in sorted(free_pieces)]
        chains += new
        active += new
    return chains


def _sizes(boxes: Floats) -> Floats:
    return np.asarray(np.sqrt(np.prod(boxes[:, 2:] - boxes[:, :2], axis=1).clip(1)))


def _costs(before: Floats, after: Floats, gaps: Doubles) -> Doubles:
    """How unlikely each box `after` (columns) is to continue each box `before`. Infinite if out of reach."""
    old, new = _sizes(before), _sizes(after)
    shifts = (before[:, None, :2] + before[:, None, 2:] - after[:, :2] - after[:, 2:]) / 2
    distance = np.hypot(shifts[..., 0], shifts[..., 1]) / np.maximum(old[:, None], new)
    growth = np.abs(np.log(old[:, None] / new))
    reach = np.minimum(_REACH + _SPEED * gaps, _MOST_REACH)[:, None]
    possible = (distance < reach) & (growth < np.log(_LIKE_SIZE))
    return np.where(possible, distance + growth + _SPEED * gaps[:, None], np.inf)
