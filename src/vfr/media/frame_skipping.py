"""Frame skipping: chooses, from timestamps alone, about one frame to decode and yield for each interval."""

from bisect import bisect
from collections.abc import Iterable, Iterator

# The longest gap that skipping may leave, in intervals. The 0.05 allows for rates such as 23.976, and for
# rounded timestamps.
_LONGEST_GAP = 2.05
_REMEMBERED = 64  # times of decoded frames; more than any codec reorders


class Skipper:
    """Decides which frames the decoder may skip, provided that no other frame refers to them.

    `interval` is the wanted time between frames, and `period` the video's own, both in seconds.
    """

    def __init__(self, interval: float, period: float) -> None:
        self._interval, self._period = interval, period
        self._decoded: list[float] = []  # sorted times of the frames that could not be skipped

    def may_skip(self, time: float, following: float) -> bool:
        """Whether the frame at `time` is not needed. Call in decoding order; `following` is the next time."""
        # Whether the decoder really skipped a frame is known only later, after a delay that depends on its
        # threads. For the same result with any thread count, only frames that it must decode bound a gap.
        decoded, index = self._decoded, bisect(self._decoded, time)
        if 0 < index < len(decoded) and self._period < 0.75 * self._interval:
            before, after = decoded[index - 1], decoded[index]
            if after - before <= _LONGEST_GAP * self._interval:
                return True
            if time < following <= before + 1.25 * self._interval:  # the next frame will do as well
                return True
        decoded.insert(index, time)
        del decoded[:-_REMEMBERED]
        return False


def thin[Item](timed: Iterable[tuple[float, Item]], interval: float) -> Iterator[tuple[float, Item]]:
    """Of (time, item) pairs, yield about one each `interval`: the nearest to when the next is due.

    The first and the last are always yielded.
    """
    due, held = None, None
    for entry in timed:
        if held is not None and due is not None and entry[0] - due >= due - held[0] - 0.05 * interval:
            due = held[0] + interval
            yield held
        held = entry
        if due is None or entry[0] >= due:
            due, held = entry[0] + interval, None
            yield entry
    if held is not None:
        yield held
