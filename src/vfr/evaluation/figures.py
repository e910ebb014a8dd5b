"""Plots of results and of both papers' methods, each drawn on Matplotlib axes that the caller gives."""

# Matplotlib is optional. As text, its types in the signatures do not stop `help` and `inspect.signature`.
from __future__ import annotations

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
_TILE = 64  # pixels a side, for each face on the sheet of exemplars


def plot_embedding(ax: Axes, vectors: ArrayLike, embedding: str = "lle") -> Axes:
    """Plot one video's frames in two dimensions, coloured by time.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The axes to draw on.
    vectors : array-like of shape (n_frames, n_features)
        Three or more frames, in order.
    embedding : {"lle", "isomap", "pca"}, default="lle"
        How to reduce them to two dimensions.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import numpy as np
    >>> from matplotlib.figure import Figure
    >>> from vfr.evaluation import plot_embedding
    >>> frames = np.random.default_rng(0).normal(size=(30, 5)).cumsum(axis=0)
    >>> plot_embedding(Figure().subplots(), frames, "pca").get_title()
    'PCA'
    """
    frames = np.asarray(vectors, float)
    if embedding not in EMBEDDINGS or frames.ndim != 2 or len(frames) < 3:
        raise UsageError(f"give the vectors of three or more frames, and one of {', '.join(EMBEDDINGS)}")
    x, y = _plane(EMBEDDINGS[embedding](frames, 2))
    ax.plot(x, y, color="0.8", linewidth=0.6, zorder=1)
    dots = ax.scatter(x, y, c=np.arange(len(frames)), s=14, zorder=2)
    ax.figure.colorbar(dots, ax=ax, label="Frame")
    ax.set(title="Isomap" if embedding == "isomap" else embedding.upper(), xticks=[], yticks=[])
    return ax


def plot_residuals(ax: Axes, residuals: ArrayLike, most: int = 30) -> Axes:
    """Plot the clustering residual against the number of clusters, and mark its elbow.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The axes to draw on.
    residuals : array-like of shape (n_clusters,)
        The residual with 1, 2, ... clusters: a fitted selector's `residuals_`.
    most : int, default=30
        The largest number of clusters to show.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from vfr.evaluation import plot_residuals
    >>> ax = plot_residuals(Figure().subplots(), [100, 50, 5, 4, 3, 2, 1, 0])
    >>> ax.get_legend().texts[0].get_text()
    'Elbow: 3'
    """
    curve = np.asarray(residuals, float)
    best = elbow(curve)
    ax.plot(np.arange(len(curve[:most])) + 1, curve[:most], marker=".")
    ax.plot(best, curve[best - 1], "o", color="C3", fillstyle="none", markersize=11, label=f"Elbow: {best}")
    ax.set(xlabel="Clusters", ylabel="Residual", ylim=(0, None))
    ax.legend()
    return _whole_x(ax)


def plot_exemplars(ax: Axes, exemplars: Mapping[str, ArrayLike]) -> Axes:
    """Show a sheet of face crops, with one row a person.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The axes to draw on.
    exemplars : mapping of str to array-like
        Each person's grey or RGB crops.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import numpy as np
    >>> from matplotlib.figure import Figure
    >>> from vfr.evaluation import plot_exemplars
    >>> crops = np.zeros((3, 32, 32), np.uint8)
    >>> ax = plot_exemplars(Figure().subplots(), {"Ada": crops, "Ben": crops})
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['Ada', 'Ben']
    """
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


def plot_features(ax: Axes, points: ArrayLike, names: ArrayLike) -> Axes:
    """Plot the first two coordinates of projected faces, with one marker a person.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The axes to draw on.
    points : array-like of shape (n_faces, n_components)
        The projected faces.
    names : array-like of shape (n_faces,)
        Whose each face is.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from vfr.evaluation import plot_features
    >>> ax = plot_features(Figure().subplots(), [[0, 0], [0, 1], [5, 5]], ["Ada", "Ada", "Ben"])
    >>> [text.get_text() for text in ax.get_legend().texts]
    ['Ada', 'Ben']
    """
    (x, y), owners = _plane(points), np.asarray(names)
    people = np.unique(owners).tolist()
    dots = [
        ax.scatter(x[owners == name], y[owners == name], s=24, marker=_MARKERS[i % len(_MARKERS)])
        for i, name in enumerate(people)
    ]
    ax.set(xlabel="First axis", ylabel="Second axis")
    return _legend(ax, dots, people)


def plot_posteriors(
    ax: Axes, posteriors: ArrayLike, names: Sequence[str], truth: str | None = None, most: int = 7
) -> Axes:
    """Plot each person's posterior probability against the frame.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The axes to draw on.
    posteriors : array-like of shape (n_frames, n_people)
        As `ExemplarRecognizer.posteriors` returns them.
    names : sequence of str
        The person of each column.
    truth : str, optional
        The right person, who is always shown, with a heavy line.
    most : int, default=7
        The number of people to show. Those with the highest peaks are chosen.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from vfr.evaluation import plot_posteriors
    >>> ax = plot_posteriors(Figure().subplots(), [[0.6, 0.4], [0.1, 0.9]], ["Ada", "Ben"], "Ben")
    >>> ax.lines[0].get_ydata().tolist()
    [0.4, 0.9]
    """
    table = np.asarray(posteriors)
    shown = sorted(range(len(names)), key=lambda i: (names[i] != truth, -table[:, i].max()))[:most]
    frames, marker = np.arange(len(table)) + 1, "o" if len(table) == 1 else ""
    lines = [
        ax.plot(frames, table[:, i], marker=marker, lw=3 if names[i] == truth else 1.2)[0] for i in shown
    ]
    ax.set(xlabel="Frame", ylabel="Posterior", ylim=(-0.02, 1.02))
    return _legend(_whole_x(ax), lines, [names[i] for i in shown])


def plot_cmc(ax: Axes, results: Sequence[Result], last: int = 20) -> Axes:
    """Plot the cumulative match curves of closed-set results.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The axes to draw on.
    results : sequence of Result
        One curve each, labelled with the settings in which they differ.
    last : int, default=20
        The last rank to show.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from vfr.evaluation import Rankings, Result, plot_cmc
    >>> rankings = Rankings.from_rows([("Ada", "a", "Ada", True, 1, 2), ("Ben", "b", "Ada", True, 2, 2)])
    >>> ax = plot_cmc(Figure().subplots(), [Result({"method": "mine"}, rankings)])
    >>> ax.lines[0].get_ydata().tolist()
    [50.0, 100.0]
    """
    lines = []
    for i, result in enumerate(results):
        curve = 100 * np.array(result["cmc"][:last])
        lines += ax.plot(np.arange(len(curve)) + 1, curve, marker=_MARKERS[i % len(_MARKERS)], markersize=4)
    ax.set(xlabel="Rank", ylabel="Probes within this rank (%)", ylim=(min(ax.get_ylim()[0], 90), 101))
    ax.grid(alpha=0.3)
    return _legend(_whole_x(ax), lines, _differences(results))


def plot_graph(ax: Axes, crop: ArrayLike, graph: Graph, *, edges: bool = True) -> Axes:
    """Show a face with the feature points and edges of its graph.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The axes to draw on.
    crop : array-like
        One grey or RGB face.
    graph : Graph
        Its graph, from `GraphRecognizer.graph`.
    edges : bool, default=True
        Whether to draw the edges as well as the points.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import numpy as np
    >>> from matplotlib.figure import Figure
    >>> from vfr.evaluation import plot_graph
    >>> from vfr.graph import GraphRecognizer
    >>> faces = np.random.default_rng(0).integers(256, size=(2, 3, 64, 64), dtype=np.uint8)
    >>> graph = GraphRecognizer("agmm").fit(faces, ["Ada", "Ben"]).graph(faces[0, 0])
    >>> ax = plot_graph(Figure().subplots(), faces[0, 0], graph, edges=False)
    >>> len(ax.collections[0].get_offsets()) == len(graph)
    True
    """
    from matplotlib.collections import LineCollection

    face: Pixels = to_grey(as_crops(np.asarray(crop)[None], "the crop"), FACE_SHAPE)[0]
    ax.imshow(face, cmap="gray", vmin=0, vmax=255)
    if edges:
        # There are thousands of edges, so those of the first vertex are highlighted to show their reach.
        ends = graph.points[graph.edges]
        ax.add_collection(LineCollection(list(ends), colors="cyan", lw=0.3, alpha=0.12))
        ax.add_collection(LineCollection(list(ends[graph.edges[:, 0] == 0]), colors="yellow", lw=0.6))
    ax.scatter(graph.points[:, 0], graph.points[:, 1], s=9, color="red", zorder=3)
    ax.set_axis_off()
    return ax


def plot_open_set(ax: Axes, results: Sequence[Result]) -> Axes:
    """Plot right names against measured false names.

    Each requested rate is a point, with a line to the upper bound of its false names.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The axes to draw on.
    results : sequence of Result
        Open-set results. Those that differ only in the requested rate form one curve.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from vfr.evaluation import Evaluation, plot_open_set
    >>> results = list(Evaluation("dataset", "exemplar").open_set(rates=[0.1, 0.01]))
    >>> len(plot_open_set(Figure().subplots(), results).lines[0].get_xdata())
    2
    """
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
    """The points' first two coordinates, as x and y. A missing one is zero."""
    return np.pad(np.asarray(points, float), [(0, 0), (0, 2)])[:, :2].T


def _differences(results: Sequence[Result], *ignored: str) -> list[str]:
    """Labels from the settings in which the results differ."""
    keys = [k for k in results[0].settings if len({r.settings.get(k) for r in results}) > 1]
    keys = [key for key in keys if key not in (*ignored, "detector")] or ["method"]
    return [", ".join(r[k] if isinstance(r[k], str) else f"{k} {r[k]}" for k in keys) for r in results]


def _literal(name: object) -> str:
    """A name as a label, escaped because Matplotlib reads text between two dollar signs as a formula."""
    return plain(str(name)).replace("$", r"\$")


def _legend(ax: Axes, artists: Sequence[Any], names: Sequence[object]) -> Axes:
    ax.legend(artists, list(map(_literal, names)), fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _whole_x(ax: Axes) -> Axes:
    ax.locator_params("x", integer=True)
    return ax
