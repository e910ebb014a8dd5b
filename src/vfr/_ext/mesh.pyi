import numpy as np
from numpy.typing import NDArray

from vfr.arrays import Floats, Pixels

def connect(
    points: NDArray[np.int32], descriptors: Floats, edge_length: int, order: NDArray[np.int32], joined: Pixels
) -> None: ...
