from vfr.arrays import Floats, Pixels

def sample(
    planes: tuple[Pixels, ...],
    depth: int,
    x0: float,
    y0: float,
    x1: float,
    y1: float,
    matrix: Floats,
    out: Pixels,
) -> None: ...
