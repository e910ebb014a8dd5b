"""Linking a whole video's detections into tracks, and deciding which tracks are faces."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vfr.arrays import Doubles, Floats, Indices
from vfr.detection.base import ScoreThresholds
from vfr.redaction.cuts import Cuts
from vfr.redaction.detections import Rows
from vfr.redaction.verification import Verdict

# Seconds that are bridged: between any detections, between a face and what may be one, and between faces.
_SHORT_GAP, _BRIEF_GAP, _LONG_GAP = 0.2, 1.0, 3.0
_UNSUPPORTED = 0.5  # seconds without a detection, after which a weak one does not lengthen a track
# How far a face may move, in face sizes: at once, and in addition for each second unseen, up to the most.
_REACH, _SPEED, _MOST_REACH = 0.7, 2.0, 1.7
_WEAK_REACH = 0.5  # the share of that which a weak detection gets
_LIKE_SIZE = 2  # the factor by which its size may seem to change
_LIKELY_SHARE = 1 / 3  # of its checks, that a face must exceed
# Failing that, it needs this many fair scores, and this share of them: for a small face, and for a large one.
_OFTEN, _SHARES = 8, (1 / 3, 2 / 3)
_SMALL_TO_LARGE = 1 / 20, 1 / 8  # face sizes, as shares of the picture's short side


@dataclass(frozen=True)
class Track:
    """Detections that follow each other in one place, in one shot."""

    frames: Indices
    places: Indices
    """The place of each detection among those of its frame."""
    rows: Rows

    @property
    def boxes(self) -> Floats:
        return self.rows["box"]

    def __getitem__(self, part: slice) -> Track:
        return Track(self.frames[part], self.places[part], self.rows[part])


class _Pieces(NamedTuple):
    """Parts of tracks: the frame and the box at both ends of each."""

    firsts: Indices
    lasts: Indices
    first_boxes: Floats
    last_boxes: Floats
    reach: Doubles
    """The share of the usual reach within which each can continue another."""


def link(frames: Sequence[Rows], cuts: Cuts, thresholds: ScoreThresholds) -> list[Track]:
    """Link the rows of `Detections.frames`, across short gaps."""
    counts = [len(rows) for rows in frames]
    table, indices = np.concatenate(frames), np.repeat(range(len(frames)), counts)
    places = np.arange(len(table)) - np.repeat(np.cumsum(counts) - counts, counts)
    # What is weak must lie close, or a track whose face is missed once would stray to something beside it.
    reach = np.where(table["score"] >= thresholds.exact, 1, _WEAK_REACH)
    chains = _chains(_Pieces(indices, indices, table["box"], table["box"], reach), cuts, _SHORT_GAP)
    return [Track(indices[own], places[own], table[own]) for own in chains]


def faces_among(
    tracks: Sequence[Track], cuts: Cuts, thresholds: ScoreThresholds
) -> tuple[list[Track], list[Track]]:
    """The tracks of faces, joined across the seconds in which they were hidden; and the near misses.

    One that mostly scores fairly counts as a face if it soon follows a face in its place, or leads to one.
    """
    faces: list[Track] = []
    possible: list[Track] = []
    for track in tracks:
        if _is_face(track, cuts, thresholds):
            faces.append(_trimmed(track, cuts))
        elif _typical_score(track) >= thresholds.weak:
            possible.append(_trimmed(track, cuts))
    # Faces are joined first, or something beside a hidden face could draw its mask away.
    faces = [_joined(faces, chain) for chain in _successions(faces, cuts, _LONG_GAP)]
    both = faces + possible
    chains = _successions(both, cuts, _BRIEF_GAP)
    linked = {one for chain in chains if min(chain) < len(faces) for one in chain}
    others = [track for one, track in enumerate(both) if one not in linked]
    return [both[one] for one in sorted(linked)], others


def _typical_score(track: Track) -> float:
    scores = track.rows["score"]
    return float(np.median(scores[scores > 0])) if scores.any() else 0


def _successions(tracks: Sequence[Track], cuts: Cuts, longest: float) -> list[list[int]]:
    """The places of the tracks that follow each other, across gaps of up to `longest` seconds."""
    if not tracks:
        return []
    ends = zip(*((t.frames[0], t.frames[-1], t.boxes[0], t.boxes[-1]) for t in tracks), strict=True)
    firsts, lasts, first_boxes, last_boxes = map(np.array, ends)
    return _chains(_Pieces(firsts, lasts, first_boxes, last_boxes, np.ones(len(tracks))), cuts, longest)


def _joined(tracks: Sequence[Track], places: list[int]) -> Track:
    parts = zip(*((tracks[one].frames, tracks[one].places, tracks[one].rows) for one in places), strict=True)
    return Track(*map(np.concatenate, parts))


def _is_face(track: Track, cuts: Cuts, thresholds: ScoreThresholds) -> bool:
    """Whether a track is certainly a face at some point, or else seems to be one again and again.

    A small face scores lower, and its mask spoils little, so it needs less. A photo has only one score.
    """
    verdicts, scores = track.rows["verdict"], track.rows["score"]
    likely = np.count_nonzero(verdicts == Verdict.LIKELY)
    if verdicts.max() == Verdict.CERTAIN or likely > _LIKELY_SHARE * np.count_nonzero(verdicts):
        return True
    size = np.median(_sizes(track.boxes)) / min(cuts.size(int(track.frames[0])))
    fair = np.interp(size, _SMALL_TO_LARGE, (thresholds.odd, thresholds.weak))
    good = np.interp(size, _SMALL_TO_LARGE, (thresholds.weak, thresholds.exact))
    share = np.interp(size, _SMALL_TO_LARGE, _SHARES)
    often = max(min(_OFTEN, len(cuts.times)), share * np.count_nonzero(scores))
    return bool(scores.max() >= good and np.count_nonzero(scores >= fair) >= often)


def _trimmed(track: Track, cuts: Cuts) -> Track:
    """A face's track without its unsupported ends, where its box may have slid off the face."""
    followed = track.rows["followed"] | (track.rows["verdict"] >= Verdict.LIKELY)
    supported = np.flatnonzero(followed | (track.rows["score"] > 0))
    times = np.array([cuts.times[frame] for frame in track.frames[supported]])
    breaks = np.flatnonzero((np.diff(times) > _UNSUPPORTED) & (np.diff(supported) > 1)) + 1
    stretches = np.split(supported, breaks)
    sure = [stretch for stretch in stretches if followed[stretch].any()] or stretches
    return track[sure[0][0] : sure[-1][-1] + 1]


def _chains(ends: _Pieces, cuts: Cuts, longest: float) -> list[list[int]]:
    """Chain pieces across gaps of up to `longest` seconds.

    Each piece continues the nearest chain within reach, and a chain that was just seen comes first.
    """
    firsts, lasts, first_boxes, last_boxes, reach = ends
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
        costs = _costs(last_boxes[tails], first_boxes[pieces], gaps, reach[pieces])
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


def _costs(before: Floats, after: Floats, gaps: Doubles, shares: Doubles) -> Doubles:
    """How unlikely each box `after` (columns) is to continue each box `before`. Infinite if out of reach."""
    old, new = _sizes(before), _sizes(after)
    shifts = (before[:, None, :2] + before[:, None, 2:] - after[:, :2] - after[:, 2:]) / 2
    distance = np.hypot(shifts[..., 0], shifts[..., 1]) / np.maximum(old[:, None], new)
    growth = np.abs(np.log(old[:, None] / new))
    reach = np.minimum(_REACH + _SPEED * gaps, _MOST_REACH)[:, None] * shares
    possible = (distance < reach) & (growth < np.log(_LIKE_SIZE))
    return np.where(possible, distance + growth + _SPEED * gaps[:, None], np.inf)
