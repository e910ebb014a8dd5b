"""Principal components with NumPy alone."""

from typing import NamedTuple

import numpy as np

from vfr.arrays import Floats


class Components(NamedTuple):
    mean: Floats
    axes: Floats
    """Orthonormal rows, strongest first; fewer than were asked for if the data span fewer."""
    deviations: Floats


def principal_components(rows: Floats, most: int) -> Components:
    mean = rows.mean(axis=0)
    centred = (rows - mean).astype(np.float64)
    wide = len(rows) < rows.shape[1]
    squares, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = np.flatnonzero(squares > max(1e-8 * squares[-1], 1e-8))[::-1][:most]
    axes = vectors[:, kept].T @ centred / np.sqrt(squares[kept, None]) if wide else vectors[:, kept].T
    deviations = np.sqrt(squares[kept] / len(rows))
    return Components(mean, np.ascontiguousarray(axes, np.float32), deviations.astype(np.float32))
