import numpy as np
from numpy.typing import NDArray

from vfr.arrays import Pixels

def spread(ranked: NDArray[np.int64], spacing: int, barred: Pixels, out: NDArray[np.int32]) -> int: ...
