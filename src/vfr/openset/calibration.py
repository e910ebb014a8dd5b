"""The statistics of one method's faces, which turn a similarity into a z-score among strangers at large.

The similarity of two strangers' templates is taken to be normal. Its mean is their density, plus a linear
function of the `evidence` terms, and its log standard deviation is another such function. A z-score is a
similarity in standard deviations above that mean.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import cache, cached_property
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vfr.arrays import Floats, unit
from vfr.errors import ModelError
from vfr.openset.templates import Templates
from vfr.types import LEAST_QUALITY

TERMS = 5
"""The coefficients of each linear model: a constant, and one for each `evidence` term."""
MOST_AXES = 64
_MOST_CENTRES = 256  # that a stored calibration may have
# A face has collapsed once it is this far along the way from the origin to `Calibration.collapse`.
_COLLAPSED = 0.6


def evidence(a: Templates, b: Templates) -> tuple[Floats, ...]:
    """The four terms that shift the scores of a pair of strangers, from their templates' quality and count.

    They measure that either face is poor, that both are, that the templates average several samples, and
    that even the better face is poor.
    """
    poor_a, poor_b = 1 - a.quality, 1 - b.quality
    return poor_a + poor_b, poor_a * poor_b, 2 - a.count**-1 - b.count**-1, np.minimum(poor_a, poor_b)


def membership(signatures: Floats, centres: Floats, log_shares: Floats, precision: Floats) -> Floats:
    """The probability that each signature comes from each of a mixture's spherical Gaussians."""
    odds = precision * (signatures @ centres.T - np.square(centres).sum(axis=1) / 2) + log_shares
    odds = np.exp(odds - odds.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Calibration:
    """The distribution of strangers' similarities, for one method and detector."""

    axes: Floats
    """Orthonormal directions that tell little of identity: the mean face, and how one person's faces vary."""
    kept: Floats
    """The share of a signature along each axis that is kept."""
    mean: Floats
    """The `TERMS` coefficients of the mean of strangers' similarities, beyond their density."""
    log_spread: Floats
    """Those of the logarithm of their standard deviation."""
    centres: Floats
    """The means of a Gaussian mixture of centred signatures: where faces are dense."""
    log_shares: Floats
    """The logarithm of each centre's share of the faces."""
    precision: Floats
    """One number: the inverse of those Gaussians' variance."""
    collapse: Floats
    """The mean of faces of whose identity nothing is left, or zeros."""

    @staticmethod
    @cache
    def shipped(method: str, detector: str) -> Calibration:
        """The calibration that comes with vfr for this method and detector."""
        path = resources.files("vfr.openset") / "constants" / f"{method}-{detector}.npz"
        if not path.is_file():
            raise ModelError(
                f"{path.name} is missing; tools/fit_calibration.py fits it for a new method or detector"
            )
        with path.open("rb") as file:
            return Calibration.from_arrays(np.load(file))

    @classmethod
    def of_axes(cls, axes: Floats) -> Calibration:
        """A calibration that projects out these axes, and whose other parts have no effect."""
        count, size = axes.shape
        shapes = count, TERMS, TERMS, (1, size), 1, 1, size
        return cls(axes, *(np.zeros(shape, np.float32) for shape in shapes))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, ArrayLike]) -> Calibration:
        """The inverse of `arrays`. The arrays come from a file, so implausible ones raise `ValueError`."""
        parts = {key: np.asarray(array, np.float32) for key, array in arrays.items()}
        count, size = parts["axes"].shape
        if parts.keys() == {"axes", "mean", "log_spread"}:
            # As vfr 0.1 stored it in a gallery: without the last term, and without the other parts.
            longer = {key: np.pad(parts[key], (0, 1)) for key in ("mean", "log_spread")}
            parts = cls.of_axes(parts["axes"]).arrays() | longer
        centres = parts["log_shares"].size
        shapes = (count, size), (count,), (TERMS,), (TERMS,), (centres, size), (centres,), (1,), (size,)
        values = [parts[field.name] for field in fields(cls)]
        shaped = 0 < count <= MOST_AXES and 0 < centres <= _MOST_CENTRES
        bounded = all(
            (np.abs(part) < (1e5 if key == "precision" else 20)).all() for key, part in parts.items()
        )
        if not (shaped and bounded and shapes == tuple(value.shape for value in values)):
            raise ValueError("its calibration is malformed")
        return cls(*values)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return asdict(self)

    @cached_property
    def digest(self) -> str:
        """The same for equal calibrations."""
        return hashlib.sha256(b"".join(array.tobytes() for array in self.arrays().values())).hexdigest()

    def centred(self, templates: Templates) -> Templates:
        """The templates, ready to compare.

        Their signatures are shrunk along `axes` and of unit length, so that a dot product is a similarity.
        They have their density and, if they have collapsed, the least quality.
        """
        nuisance: Floats = (templates.signatures @ self.axes.T * (1 - self.kept)) @ self.axes
        signatures = unit(templates.signatures - nuisance)
        typical = membership(signatures, self.centres, self.log_shares, self.precision) @ self.centres
        collapsed = signatures @ self.collapse > _COLLAPSED * (self.collapse @ self.collapse)
        quality = np.where(collapsed, np.float32(LEAST_QUALITY), templates.quality)
        return Templates(signatures, quality, templates.count, np.einsum("ij,ij->i", signatures, typical))

    def z_score(self, similarity: Floats, a: Templates, b: Templates) -> Floats:
        """How many standard deviations each similarity lies above that of strangers like `a` and `b`.

        The templates' columns broadcast against `similarity`.
        """
        mean, log_spread = self.mean[0] + (a.density + b.density) / 2, self.log_spread[0]
        for term, shift, stretch in zip(evidence(a, b), self.mean[1:], self.log_spread[1:], strict=True):
            mean, log_spread = mean + shift * term, log_spread + stretch * term
        z_score: Floats = (similarity - mean) * np.exp(-log_spread)
        return z_score

    def compare(self, a: Templates, b: Templates) -> Floats:
        """The z-score of each centred template in `a` (rows) against each in `b` (columns)."""
        return self.z_score(a.signatures @ b.signatures.T, a[:, None], b)

    def compare_rows(self, a: Templates, b: Templates) -> Floats:
        """The z-score of each centred template in `a` against the one in the same row of `b`."""
        return self.z_score(np.einsum("ij,ij->i", a.signatures, b.signatures), a, b)
