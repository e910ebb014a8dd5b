"""Prefetching: runs an iterator of frames on a background thread, with a bounded queue."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from vfr.media.frame import Frame

# The queue's bounds. The consumer's work comes in bursts, at shot cuts, and a shorter queue would leave a
# core idle after each.
_MOST_FRAMES = 32
_MOST_PIXELS = 36_000_000  # 54 MB of ordinary video: seventeen 1080p frames, or four at 4K


def queue_length(frame: Frame) -> int:
    """How many frames of this size may wait in a queue."""
    return min(max(_MOST_PIXELS // (frame.width * frame.height), 1), _MOST_FRAMES)


def prefetch[Item](items: Iterator[Item], frame_of: Callable[[Item], Frame | None]) -> Generator[Item]:
    """Yield the same items and raise the same errors as `items`, which is advanced on another thread.

    `frame_of(item)` gives the frame that an item holds, whose size bounds the queue. The thread ends when
    this generator ends or is closed.
    """
    pool = ThreadPoolExecutor(1, "vfr-prefetch")
    try:
        queue: deque[Future[Item | None]] = deque([pool.submit(next, items, None)])
        while item := queue.popleft().result():
            frame = frame_of(item)
            room = queue_length(frame) if frame else 1
            queue.extend(pool.submit(next, items, None) for _ in range(room - len(queue)))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)
