from vfr.arrays import Doubles, Indices

def diameter(columns: Doubles, radii: Doubles, scratch: Doubles) -> float: ...
def link(
    spatial: Doubles,
    precomputed: bool,
    times: Doubles,
    videos: Doubles,
    factors: Doubles,
    spatial_weight: float,
    temporal_weight: float,
    stand_in: float,
    rows: Doubles,
    pairs: Indices,
    costs: Doubles,
) -> None: ...
