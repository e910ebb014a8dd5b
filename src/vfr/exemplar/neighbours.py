"""Distances between rows, nearest neighbours, and how a row is rebuilt from its neighbours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vfr.arrays import Indices

Matrix = NDArray[np.floating[Any]]


def square_norms(rows: Matrix) -> Matrix:
    norms: Matrix = np.einsum("ij,ij->i", rows, rows)
    return norms


def square_distances(rows: Matrix, others: Matrix | None = None) -> Matrix:
    """From each of `rows` to each of `others`, or to each other, through BLAS."""
    # Centring keeps the subtraction below from cancelling.
    centre = (rows if others is None else others).mean(axis=0)
    left = rows - centre
    right = left if others is None else others - centre
    squares: Matrix = left @ right.T
    squares *= -2
    squares += square_norms(left)[:, None]
    squares += square_norms(right)
    if others is None:
        np.fill_diagonal(squares, 0)
    return np.maximum(squares, 0, out=squares)


def smallest(squares: Matrix, count: int) -> Indices:
    """The columns of each row's `count` smallest entries, in no order."""
    return np.argpartition(squares, count - 1, axis=1)[:, :count]
