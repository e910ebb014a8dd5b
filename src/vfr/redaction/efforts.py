"""How much of a search each frame of a video gets."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from math import inf

from vfr.detection.exhaustive import Effort
from vfr.media.frame import Frame
from vfr.redaction.cuts import Cuts
from vfr.tracking.scene_change import SceneChangeDetector

# The most seconds between two frames that get this effort. The tracker looks back further than that.
_EVERY = {Effort.FULL: 1.0, Effort.TURNED: 0.5, Effort.UPRIGHT: 0.17}


def efforts(frames: Iterable[Frame], cuts: Cuts) -> Iterator[tuple[Frame, Effort]]:
    """Each frame with its effort, which is greater at both ends of a shot. Adds the frames to `cuts`.

    A frame in which nothing is new needs no search: the tracker carries its faces.
    """
    scene, last = SceneChangeDetector(memory=3), dict.fromkeys(_EVERY, -inf)
    starts = ((frame, scene.changed(frame) or not index) for index, frame in enumerate(frames))
    for (frame, starts_shot), (following, ends_shot) in pairwise(chain(starts, [(None, True)])):
        assert frame is not None
        is_new = cuts.add(frame)
        until = inf if following is None or ends_shot else following.time
        due = (effort for effort, seconds in _EVERY.items() if until > last[effort] + seconds + 1e-3)
        effort = next(due, Effort.QUICK if is_new else Effort.NONE)
        if starts_shot:
            effort = Effort.ALL if following is None else Effort.DIAGONAL
        last |= {lesser: frame.time for lesser in last if lesser <= effort}
        yield frame, effort
