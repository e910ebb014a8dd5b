"""What videos, streams and photos have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

from vfr.media.frame import Frame


class Reader(ABC):
    """An open source of frames, and a context manager that closes it."""

    name: str  # for messages: never with a password
    duration: float | None = None  # seconds, of the whole source
    frame_rate: float = 0.0
    reached: float = 0.0  # after reading: when the last frame ends, skipped ones included

    @abstractmethod
    def frames(self, interval: float = 0.0) -> Iterator[Frame]:
        """Every frame, or about one for each `interval` seconds."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
