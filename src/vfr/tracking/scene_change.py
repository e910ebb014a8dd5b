"""Detecting that much of the picture has changed at once, as at a cut or a flash."""

from collections import deque

import numpy as np

from vfr.arrays import Pixels
from vfr.media.frame import Frame
from vfr.tracking.patches import changed_cells

_THUMBNAIL = 16, 12  # width and height, in pixels
_LEAST_SHARE = 0.3  # of the thumbnail's pixels, that must change


class SceneChangeDetector:
    """Flags the frames that may start a new shot, by comparing a grey thumbnail with the last frame's.

    In a pan much changes all the time, and at a cut it does so suddenly. So the change must also stand out
    from that of the `memory` frames before it.
    """

    def __init__(self, memory: int) -> None:
        self._thumbnail: Pixels | None = None
        self._recent: deque[float] = deque(maxlen=memory)

    def changed(self, frame: Frame) -> bool:
        """Take in the next frame, and say whether it may start a shot."""
        before, self._thumbnail = self._thumbnail, frame.grey(None, _THUMBNAIL)
        if before is None:
            return False
        share = np.count_nonzero(changed_cells(before, self._thumbnail)) / before.size
        usual = max(self._recent, default=0)
        self._recent.append(share)
        return bool(share > max(_LEAST_SHARE, 0.1 + 1.5 * usual))
