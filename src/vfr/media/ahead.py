"""Reading frames ahead of their consumer, on one thread."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from vfr.media.frame import Frame

_MOST_FRAMES = 16
_MOST_PIXELS = 20_000_000  # 30 MB of ordinary video: nine 1080p frames, or two at 4K


def read_ahead(frames: Iterator[Frame]) -> Generator[Frame, None, None]:
    """The same frames and errors. Once this generator ends or is closed, so has its thread."""
    pool = ThreadPoolExecutor(1, "vfr-decode")
    try:
        coming: deque[Future[Frame | None]] = deque([pool.submit(next, frames, None)])
        while frame := coming.popleft().result():
            room = min(max(_MOST_PIXELS // (frame.width * frame.height), 1), _MOST_FRAMES)
            coming.extend(pool.submit(next, frames, None) for _ in range(room - len(coming)))
            yield frame
    finally:
        pool.shutdown(cancel_futures=True)
