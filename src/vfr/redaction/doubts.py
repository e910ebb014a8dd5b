"""Finding the times at which a redaction may be wrong, for a person to check."""

from collections.abc import Iterable, Iterator

import numpy as np

from vfr.detection.base import ScoreThresholds
from vfr.detection.geometry import edge_distance, side
from vfr.redaction.cuts import Cuts
from vfr.redaction.linking import Track
from vfr.redaction.regions import Doubt
from vfr.redaction.verification import Verdict

_LONG = 0.5  # seconds; a shorter gap is covered by the masks on either side of it
_NEAR_A_CUT = 2  # frames
_JOINED = 1.0  # seconds between two doubts of one kind that are checked in one go

FAILED = "a face that may stay visible is hidden, as it was not recognised"


def of_hidden(track: Track, cuts: Cuts, within: range) -> Iterator[Doubt]:
    """Where a face's track has gaps, or begins or ends for no plain reason.

    Outside the frames `within`, the face is meant to be visible.
    """
    times = np.array([cuts.times[frame] for frame in track.frames])
    for gap in np.flatnonzero(np.diff(times) > _LONG):
        if track.frames[gap + 1] - track.frames[gap] > 1:
            yield Doubt(times[gap], times[gap + 1], "a face was not seen, and its mask was bridged")
    if within.start == 0 and not _is_explained(track, 0, cuts):
        yield Doubt(times[0], times[0], "a face was first found here, and may show before")
    if within.stop == len(cuts.times) and not _is_explained(track, -1, cuts):
        yield Doubt(times[-1], times[-1], "a face was lost here, and may show after")


def of_rejected(track: Track, cuts: Cuts, thresholds: ScoreThresholds) -> Iterator[Doubt]:
    """A track that was taken for no face, if that was a close call."""
    scores = track.rows["score"]
    if Verdict.LIKELY in track.rows["verdict"] or np.count_nonzero(scores >= thresholds.exact) > 1:
        span = cuts.times[track.frames[0]], cuts.times[track.frames[-1]]
        yield Doubt(*span, "something like a face was left visible")


def joined(doubts: Iterable[Doubt]) -> list[Doubt]:
    """The doubts in order of time, with those of one kind that nearly touch as one."""
    result: list[Doubt] = []
    for start, end, reason in sorted(doubts, key=lambda doubt: (doubt.reason, doubt.start)):
        if result and result[-1].reason == reason and start <= result[-1].end + _JOINED:
            earlier = result.pop()
            start, end = earlier.start, max(earlier.end, end)
        result.append(Doubt(round(float(start), 3), round(float(end), 3), reason))
    return sorted(result)


def _is_explained(track: Track, end: int, cuts: Cuts) -> bool:
    """Whether an end of a track lies at a cut, at an end of the video, or at the edge of the picture."""
    frame, box = int(track.frames[end]), track.boxes[end].tolist()
    first, last = sorted((frame, frame + (_NEAR_A_CUT if end else -_NEAR_A_CUT)))
    at_edge = edge_distance(box, *cuts.size(frame)) < side(box) * 0.6
    return at_edge or first < 0 or last >= len(cuts.times) or cuts.between(first, last, box)
