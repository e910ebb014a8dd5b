"""Whether a model that was read from a gallery file fits that gallery, before any kernel sees it."""

import numpy as np

from vfr.pipeline.toolkit import Toolkit
from vfr.store.gallery import Contents

# Each method's arrays, with a letter for each axis. See `sizes` below for those that are fixed.
_SHAPES = {
    "exemplar": {"mean": "s", "axes": "sk", "exemplars": "nk"},
    "graph": {
        "mean": "v",
        "eigenfaces": "kv",
        "deviations": "k",
        "fisher": "v",
        "projection": "bd",
        "mixtures": "pct",
    },
}
_MOST_AXES = 1024


def is_sound(toolkit: Toolkit, contents: Contents) -> bool:
    fitted, shapes = contents.fitted, _SHAPES.get(toolkit.recipe.method, {})
    if fitted.keys() != shapes.keys():
        return False
    sizes: dict[str, int] = dict(zip("nv", contents.exemplars.vectors.shape, strict=True))
    sizes |= {"p": len(contents.names), "s": toolkit.calibration.axes.shape[1]}
    if toolkit.recipe.method == "graph":
        from vfr.graph.lbp import BINS
        from vfr.graph.settings import Settings

        dimensions = Settings.n_dimensions
        sizes |= {"b": BINS, "d": dimensions, "c": Settings.n_components, "t": 1 + 2 * (dimensions + 2)}
        counts = fitted["mixtures"].ravel()[:: sizes["t"]]
        if not ((fitted["deviations"] > 1e-6).all() and (counts >= 0).all()):
            return False
    for name, letters in shapes.items():
        array = fitted[name]
        if array.dtype != np.float32 or array.ndim != len(letters):
            return False
        if any(sizes.setdefault(axis, size) != size for axis, size in zip(letters, array.shape, strict=True)):
            return False
    return 0 < sizes.get("k", 1) <= _MOST_AXES
