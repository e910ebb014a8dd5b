"""Turning a face's track into a region that covers it in every frame, and moves smoothly."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vfr.arrays import Doubles
from vfr.redaction.cuts import Cuts
from vfr.redaction.linking import Track
from vfr.types import Box

# A face stays hidden for this long, and for at least this many frames, before and after its track.
_HOLD, _HOLD_FRAMES = 0.25, 2
_GROWTH = 0.3  # face sizes that a box gains on each side, for each second of that from a detection
_SLOWED = 0.5  # the least share of its speed that a lost face is taken to keep
_SMOOTHING = 0.12  # seconds to either side
_TOLERANCE = 0.03  # face sizes by which the boxes between two key frames may be off
_OUTWARDS = np.array([-1, -1, 1, 1])


def key_frames(track: Track, cuts: Cuts, within: range) -> tuple[tuple[float, Box], ...]:
    """The key frames of a track's region, which stays `within` these frames."""
    frames = range(_held(track, cuts, within, -1), _held(track, cuts, within, 1) + 1)
    times = np.array(cuts.times[frames.start : frames.stop])
    boxes = _smoothed(times, _boxes_at(times, times[track.frames - frames.start], track))
    # Whole pixels and milliseconds are easier to edit.
    boxes = np.ceil(boxes * _OUTWARDS) * _OUTWARDS
    return tuple(
        (round(float(times[at]), 3), tuple(boxes[at].astype(int).tolist())) for at in _corners(times, boxes)
    )


def _held(track: Track, cuts: Cuts, within: range, step: int) -> int:
    """The last frame, in this direction from the track, in which its face may still be there undetected."""
    end = 0 if step < 0 else -1
    frame, box = int(track.frames[end]), track.boxes[end].tolist()
    limit = cuts.times[frame] + step * _HOLD
    last = bisect_left(cuts.times, limit) if step < 0 else bisect_right(cuts.times, limit) - 1
    for _ in range(max(abs(last - frame), _HOLD_FRAMES)):
        if frame + step not in within or cuts.at(max(frame, frame + step), box):
            break
        frame += step
    return frame


def _boxes_at(times: Doubles, seen: Doubles, track: Track) -> Doubles:
    """The face's box at each time, larger where its place is less certain. `seen` are the track's times."""
    boxes = track.boxes.astype(np.float64)
    middles, halves = (boxes[:, 2:] + boxes[:, :2]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    # A weak detection is often of a part of the face, or of more than the head.
    sure = track.rows["followed"]
    if sure.any():
        halves = _interpolated(seen, seen[sure], halves[sure])
    middle, half = _interpolated(times, seen, middles), _interpolated(times, seen, halves)
    after = np.searchsorted(seen, times).clip(max=len(seen) - 1)
    unseen = np.minimum(np.abs(seen[after] - times), np.abs(times - seen[(after - 1).clip(0)])).clip(
        max=_HOLD
    )
    half = half * (1 + 2 * _GROWTH * unseen[:, None])
    # Beyond its ends the face goes on as it was moving, though it may slow down.
    ends = times.clip(seen[0], seen[-1])
    shift = middle - _interpolated(ends - (times - ends).clip(-_HOLD, _HOLD), seen, middles)
    slow, fast = middle + _SLOWED * shift, middle + shift
    return np.hstack([np.minimum(slow, fast) - half, np.maximum(slow, fast) + half])


def _interpolated(times: Doubles, known: Doubles, rows: Doubles) -> Doubles:
    return np.column_stack([np.interp(times, known, column) for column in rows.T])


def _smoothed(times: Doubles, boxes: Doubles) -> Doubles:
    """Boxes that move smoothly, and each hold the given one: a running mean, and the margin that it needs."""
    reach = round(_SMOOTHING / np.median(np.diff(times))) if len(times) > 1 else 0

    def windows(rows: Doubles) -> Doubles:
        return sliding_window_view(np.pad(rows, ((reach, reach), (0, 0)), "edge"), 2 * reach + 1, axis=0)

    edges = boxes * _OUTWARDS
    steady = windows(edges).mean(axis=2)
    margin = windows(windows(edges - steady).max(axis=2)).mean(axis=2)
    return np.asarray((steady + margin) * _OUTWARDS)


def _corners(times: Doubles, boxes: Doubles) -> list[int]:
    """The fewest rows between which the others can be interpolated, as Douglas and Peucker find them."""
    allowed = np.maximum(_TOLERANCE * (boxes[:, 2:] - boxes[:, :2]).mean(axis=1), 1)

    def splits(first: int, last: int) -> Iterator[tuple[int, int]]:
        ends, span = [first, last], slice(first, last + 1)
        errors = np.abs(_interpolated(times[span], times[ends], boxes[ends]) - boxes[span]).max(axis=1)
        if (excess := errors / allowed[span]).max() > 1:
            yield from pairwise((first, first + int(excess.argmax()), last))

    corners: set[int] = set()
    spans = [(0, len(times) - 1)]
    while spans:
        corners.update(span := spans.pop())
        spans += splits(*span)
    return sorted(corners)
