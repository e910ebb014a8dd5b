"""Synthetic signatures, whose strangers can be drawn afresh."""

import numpy as np

from vfr.arrays import unit
from vfr.openset.templates import Templates

SIZE = 128
COMMON, BLUR, KNOWN_KIND, NEW_KIND = np.eye(SIZE, dtype=np.float32)[:4]


def identities(rng, count, known_kind=0, new_kind=0):
    """People at large, or of a kind that the calibration has seen or has not."""
    own = unit(rng.standard_normal((count, SIZE), np.float32))
    return unit(own + known_kind * KNOWN_KIND + new_kind * NEW_KIND)


def samples(rng, people, quality=0.95):
    """All faces share one direction, and poor ones another and a narrow kind of noise."""
    quality = np.broadcast_to(np.float32(quality), len(people))
    noise = identities(rng, len(people)) * (np.arange(SIZE) >= 48) * (1.3 - quality[:, None])
    signatures = unit(people * quality[:, None] + noise + 0.4 * COMMON + 0.5 * (1 - quality[:, None]) * BLUR)
    return templates(signatures, quality)


def templates(signatures, quality=1):
    rows = np.arange(len(signatures))
    return Templates.pool(np.float32(signatures), np.full(len(rows), quality, np.float32), rows)


def at_similarity(rng, signature, similarity):
    """A unit vector with this cosine to a unit vector."""
    (other,) = identities(rng, 1)
    other = unit(other - (other @ signature) * signature)
    return similarity * signature + (1 - similarity**2) ** 0.5 * other
