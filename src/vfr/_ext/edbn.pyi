from vfr.arrays import Doubles, Floats, Indices

def gather(
    products: Floats,
    exemplar_norms: Floats,
    prominence: Floats,
    starts: Indices,
    frame_norms: Floats,
    reach: float,
    weights: Floats,
    power: int,
    evidence: Floats,
    totals: Doubles,
) -> None: ...
