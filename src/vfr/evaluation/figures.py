"""Both papers' figures. Each function draws on the axes that it is given, and returns them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from vfr.arrays import Pixels
from vfr.errors import UsageError
from vfr.evaluation.results import Result
from vfr.exemplar.embedding import EMBEDDINGS
from vfr.exemplar.sthac import elbow
from vfr.graph.graphs import Graph
from vfr.graph.settings import FACE_SHAPE
from vfr.reports.terminal import plain
from vfr.sequences import as_crops, resized, to_grey

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = "osD^vP*X"
_TILE = 64


def plot_embedding(ax: "Axes", vectors: ArrayLike, embedding: str = "lle") -> "Axes":
    """One video's frames in two dimensions of "pca", "isomap" or "lle", coloured by time."""
    frames = np.asarray(vectors, float)
    if embedding not in EMBEDDINGS or frames.ndim != 2 or len(frames) < 3:
        raise UsageError(f"give the vectors of three or more frames, and one of {', '.join(EMBEDDINGS)}")
    x, y = _plane(EMBEDDINGS[embedding](frames, 2))
    ax.plot(x, y, color="0.8", linewidth=0.6, zorder=1)
    dots = ax.scatter(x, y, c=np.arange(len(frames)), s=14, zorder=2)
    ax.figure.colorbar(dots, ax=ax, label="Frame")
    ax.set(title="Isomap" if embedding == "isomap" else embedding.upper(), xticks=[], yticks=[])
    return ax


def plot_residuals(ax: "Axes", residuals: ArrayLike, most: int = 30) -> "Axes":
    """A selector's `residuals_` against the number of clusters, and their elbow."""
    curve = np.asarray(residuals, float)
    best = elbow(curve)
    ax.plot(np.arange(len(curve[:most])) + 1, curve[:most], marker=".")
    ax.plot(best, curve[best - 1], "o", color="C3", fillstyle="none", markersize=11, label=f"Elbow: {best}")
    ax.set(xlabel="Clusters", ylabel="Residual", ylim=(0, None))
    ax.legend()
    return _whole_x(ax)


def plot_exemplars(ax: "Axes", exemplars: Mapping[str, ArrayLike]) -> "Axes":
    """A sheet with one row of crops a person."""
    rows = [resized(as_crops(crops, name), (_TILE, _TILE)) for name, crops in exemplars.items()]
    pitch = _TILE + 3
    sheet = np.full((len(rows) * pitch, max(map(len, rows)) * pitch, 3), 255, np.uint8)
    for down, crops in enumerate(rows):
        for across, crop in enumerate(crops):
            sheet[down * pitch :, across * pitch :][:_TILE, :_TILE] = np.atleast_3d(crop)
    ax.imshow(sheet)
    ax.set_yticks(np.arange(len(rows)) * pitch + _TILE / 2, list(map(_literal, exemplars)))
    ax.set(xticks=[], frame_on=False)
    ax.tick_params(length=0)
    return ax


def plot_features(ax: "Axes", points: ArrayLike, names: ArrayLike) -> "Axes":
    """The first two coordinates of projected faces, by person."""
    (x, y), owners = _plane(points), np.asarray(names)
    people = np.unique(owners).tolist()
    dots = [
        ax.scatter(x[owners == name], y[owners == name], s=24, marker=_MARKERS[i % len(_MARKERS)])
        for i, name in enumerate(people)
    ]
    ax.set(xlabel="First axis", ylabel="Second axis")
    return _legend(ax, dots, people)


def plot_posteriors(
    ax: "Axes", posteriors: ArrayLike, names: Sequence[str], truth: str | None = None, most: int = 7
) -> "Axes":
    """`[frame, person]` against the frame, for the people who were ever likeliest. `truth` is drawn heavy."""
    table = np.asarray(posteriors)
    shown = sorted(range(len(names)), key=lambda i: (names[i] != truth, -table[:, i].max()))[:most]
    frames, marker = np.arange(len(table)) + 1, "o" if len(table) == 1 else ""
    lines = [
        ax.plot(frames, table[:, i], marker=marker, lw=3 if names[i] == truth else 1.2)[0] for i in shown
    ]
    ax.set(xlabel="Frame", ylabel="Posterior", ylim=(-0.02, 1.02))
    return _legend(_whole_x(ax), lines, [names[i] for i in shown])


def plot_cmc(ax: "Axes", results: Sequence[Result], last: int = 20) -> "Axes":
    """Closed-set results' cumulative match curves."""
    lines = []
    for i, result in enumerate(results):
        curve = 100 * np.array(result["cmc"][:last])
        lines += ax.plot(np.arange(len(curve)) + 1, curve, marker=_MARKERS[i % len(_MARKERS)], markersize=4)
    ax.set(xlabel="Rank", ylabel="Probes within this rank (%)", ylim=(min(ax.get_ylim()[0], 90), 101))
    ax.grid(alpha=0.3)
    return _legend(_whole_x(ax), lines, _differences(results))


def plot_graph(ax: "Axes", crop: ArrayLike, graph: Graph, *, edges: bool = True) -> "Axes":
    """A crop, with the feature points of its graph and perhaps the edges."""
    from matplotlib.collections import LineCollection

    face: Pixels = to_grey(as_crops(np.asarray(crop)[None], "the crop"), FACE_SHAPE)[0]
    ax.imshow(face, cmap="gray", vmin=0, vmax=255)
    if edges:
        # The edges are thousands, so those of the first vertex stand out to show their reach.
        ends = graph.points[graph.edges]
        ax.add_collection(LineCollection(list(ends), colors="cyan", lw=0.3, alpha=0.12))
        ax.add_collection(LineCollection(list(ends[graph.edges[:, 0] == 0]), colors="yellow", lw=0.6))
    ax.scatter(graph.points[:, 0], graph.points[:, 1], s=9, color="red", zorder=3)
    ax.set_axis_off()
    return ax


def plot_open_set(ax: "Axes", results: Sequence[Result]) -> "Axes":
    """Right names against measured false names: a point for each requested rate, with a bar to its bound."""
    curves: dict[str, list[Result]] = {}
    for label, result in zip(_differences(results, "false_name_rate"), results, strict=True):
        curves.setdefault(label, []).append(result)
    lines = []
    for own in curves.values():
        keys = "false_name_rate", "false_names", "false_names_bound", "right_names"
        _, false, bound, right = np.array(sorted([r[key] for key in keys] for r in own), float).T
        lines += ax.plot(false, 100 * right, marker="o", clip_on=False)
        ax.hlines(100 * right, false, bound, color=lines[-1].get_color(), alpha=0.3)
    ax.set_xscale("symlog", linthresh=1e-3, linscale=0.5)
    ax.set(xlabel="Share of strangers named", ylabel="Right names (%)", xlim=(0, 1), ylim=(0, 100))
    ax.grid(alpha=0.3)
    return _legend(ax, lines, list(curves))


def _plane(points: ArrayLike) -> Any:
    return np.pad(np.asarray(points, float), [(0, 0), (0, 2)])[:, :2].T


def _differences(results: Sequence[Result], *ignored: str) -> list[str]:
    """Labels from the settings in which the results differ."""
    keys = [k for k in results[0].settings if len({r.settings.get(k) for r in results}) > 1]
    keys = [key for key in keys if key not in (*ignored, "detector")] or ["method"]
    return [
        ", ".join(value if isinstance(value := r[key], str) else f"{key} {value}" for key in keys)
        for r in results
    ]


def _literal(name: object) -> str:
    """Between two dollar signs Matplotlib would read a formula."""
    return plain(str(name)).replace("$", r"\$")


def _legend(ax: "Axes", artists: Sequence[Any], names: Sequence[object]) -> "Axes":
    ax.legend(artists, list(map(_literal, names)), fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _whole_x(ax: "Axes") -> "Axes":
    ax.locator_params("x", integer=True)
    return ax
