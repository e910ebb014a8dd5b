import numpy as np
from numpy.typing import NDArray

from vfr.arrays import Floats, Pixels

def label(padded: Pixels, bins: Pixels, out: Pixels) -> None: ...
def count(labels: Pixels, points: NDArray[np.int32], window: int, out: Floats) -> None: ...
