"""Which faces are on screen together, and so are different people."""

from collections.abc import Sequence

import numpy as np

from vfr.arrays import Indices

Span = tuple[float, float]
"""The start and end of a face's time on screen."""
SLACK = 0.1
"""The seconds to within which starts and ends are known."""


def overlapping(spans: Sequence[Span]) -> Indices:
    """The pairs of rows whose `(start, end)` share time, as `(n, 2)`. All the faces of a photo do."""
    pairs: list[tuple[int, int]] = []
    showing: list[int] = []
    for row in sorted(range(len(spans)), key=spans.__getitem__):
        # A photo's faces end at 0.
        showing = [
            other for other in showing if spans[other][1] > spans[row][0] + SLACK or not spans[other][1]
        ]
        pairs += [(other, row) for other in showing]
        showing.append(row)
    return np.array(pairs, np.intp).reshape(-1, 2)


def companions(spans: Sequence[Span]) -> list[list[int]]:
    """For each row, the other rows that share its time."""
    together: list[list[int]] = [[] for _ in spans]
    for a, b in overlapping(spans).tolist():
        together[a].append(b)
        together[b].append(a)
    return together
