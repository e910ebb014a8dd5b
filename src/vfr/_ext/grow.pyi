import numpy as np
from numpy.typing import NDArray

from vfr.arrays import Floats, Indices, Pixels

def match(
    points: NDArray[np.int32],
    descriptors: Floats,
    joined: Pixels,
    set_points: NDArray[np.int32],
    set_descriptors: Floats,
    set_joined: Pixels,
    starts: Indices,
    reach: int,
    stiffness: float,
    out: Floats,
) -> None: ...
