"""Templates: all the samples of one track or one person, averaged into one vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vfr.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Templates:
    """Many templates, one in each row of four arrays. Indexing selects rows."""

    signatures: Floats
    """The weighted mean of its samples' signatures, which are unit vectors that depend on no gallery."""
    quality: Floats
    """The weighted mean of their qualities."""
    count: Floats
    """How many samples it averages."""
    density: Floats
    """Its mean similarity to strangers of its own kind. It is 0 until a calibration has centred it."""

    @classmethod
    def pool(
        cls, signatures: Floats, quality: Floats, owners: Indices, weights: Floats | None = None
    ) -> Templates:
        """Average each owner's samples into a template, weighted by quality unless `weights` are given.

        `owners` must be sorted. The averages are not normalised; `Calibration.centred` does that.
        """
        weights = quality if weights is None else weights
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        count = np.diff(firsts, append=len(owners)).astype(np.float32)
        if len(firsts) == len(owners):
            return cls(signatures, quality, count, np.zeros_like(count))
        totals = np.add.reduceat(weights, firsts)
        pooled = np.add.reduceat(signatures * weights[:, None], firsts) / totals[:, None]
        mean_quality = np.add.reduceat(quality * weights, firsts) / totals
        return cls(np.asarray(pooled, "f4"), np.asarray(mean_quality, "f4"), count, np.zeros_like(count))

    @classmethod
    def join(cls, parts: Sequence[Templates]) -> Templates:
        """The rows of all the parts, in order."""
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.quality)

    def __getitem__(self, rows: Any) -> Templates:
        return Templates(self.signatures[rows], self.quality[rows], self.count[rows], self.density[rows])
