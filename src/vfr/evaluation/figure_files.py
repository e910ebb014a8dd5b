"""Writing the figures of an evaluation as PNG files, for `vfr evaluate --figures`."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vfr.errors import UsageError
from vfr.evaluation import figures
from vfr.evaluation.configurations import exemplar_configuration
from vfr.evaluation.protocols import SUBSEQUENCE_FRAMES
from vfr.evaluation.results import Result
from vfr.evaluation.runner import Evaluation
from vfr.exemplar.embedding import EMBEDDINGS
from vfr.exemplar.selection import thin
from vfr.graph.method import FACE_REGION
from vfr.media.files import Source, reason
from vfr.output import check_target, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The illustrations show at most this many people, and embed at most this many frames.
_PEOPLE, _FRAMES = 8, 600
_OF_FACES = "embeddings", "residuals", "exemplars", "features", "posteriors", "graph"


def check_figures(folder: Source, protocol: str, overwrite: bool) -> None:
    """Raise now, before any long work, the errors that `write_figures` would raise after it."""
    target = _folder(folder)
    patterns = {"timeline": (), "open-set": ("open-set",)}.get(protocol, ("cmc", "cmc-*", *_OF_FACES))
    for pattern in patterns:
        for path in target.glob(f"{pattern}.png"):
            check_target(path, overwrite=overwrite)


def _folder(folder: Source) -> Path:
    """Make the folder, and check that figures can be drawn."""
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise UsageError("figures need an extra: pip install 'vfr[plot]'") from None
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"{folder}: {reason(error)}; name a folder for the figures") from None
    return Path(folder)


def write_figures(
    evaluation: Evaluation, results: Sequence[Result], folder: Source, *, overwrite: bool = False
) -> list[Path]:
    """Write the curves of some results and, after a closed-set run, the papers' illustrations.

    Two of the illustrations show faces, so only their owner can read the files.

    Parameters
    ----------
    evaluation : Evaluation
        Supplies the faces for the illustrations.
    results : sequence of Result
        Closed-set results give cumulative match curves; open-set ones, right names against false names.
    folder : str or path
        Where to write. It is made if need be.
    overwrite : bool, default=False
        Whether to replace files that exist.

    Returns
    -------
    list of pathlib.Path
        The PNG files.

    Raises
    ------
    UsageError
        If Matplotlib, from the extra `vfr[plot]`, is not installed.

    Examples
    --------
    >>> from vfr.evaluation import Evaluation, write_figures
    >>> evaluation = Evaluation("dataset", "exemplar")
    >>> [path.name for path in write_figures(evaluation, list(evaluation.open_set()), "figures")]
    ['open-set.png']
    """
    target, inputs = _folder(folder), [item.path for item in evaluation.dataset.items]
    closed = any("cmc" in result.to_dict() for result in results)
    drawn = (*_of_results(results), *(_of_faces(evaluation) if closed else ()))
    paths = {target / f"{name}.png": figure for name, figure in drawn}
    for path in paths:
        check_target(path, inputs, overwrite=overwrite)
    for path, figure in paths.items():
        with replacing(path, overwrite=overwrite, private=True) as temporary:
            figure.savefig(temporary, dpi=130)
    return list(paths)


def _page(panels: int = 1, width: float = 7) -> tuple[Figure, Any]:
    from matplotlib.figure import Figure

    figure = Figure((panels * width, 4.2), layout="constrained")
    return figure, figure.subplots(1, panels)


def _figure(plot: Callable[..., object], *arguments: Any) -> Figure:
    figure, ax = _page()
    plot(ax, *arguments)
    return figure


def _of_results(results: Sequence[Result]) -> Iterator[tuple[str, Figure]]:
    """Figures of curves, by name: one for the open set, and one for each closed-set experiment."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        fields = result.to_dict()
        experiment = fields.get("experiment")
        if "false_names" in fields:
            groups.setdefault("open-set", []).append(result)
        elif "cmc" in fields and (experiment != "selectors" or fields["projection"] == "ndmp"):
            parts = "cmc", experiment, fields["method"] * (experiment in ("lengths", "degradations"))
            groups.setdefault("-".join(filter(None, parts)), []).append(result)
    for name, own in groups.items():
        yield name, _figure(figures.plot_open_set if name == "open-set" else figures.plot_cmc, own)


def _of_faces(evaluation: Evaluation) -> Iterator[tuple[str, Figure]]:
    """The papers' illustrations, of the first few people who are tested."""
    from vfr.exemplar import STHAC, ExemplarRecognizer
    from vfr.graph import GraphRecognizer

    split, extractor, detector = evaluation.splits()[0], evaluation.extractor, evaluation.paper_detector
    tested = {probe.item.person for probe in split.probes}
    people = sorted({item.person for item in split.train}, key=lambda p: (p not in tested, p))[:_PEOPLE]
    train = [item for item in split.train if item.person in people]
    test = list(dict.fromkeys(probe.item for probe in split.probes if probe.item.person in people))
    described = extractor.describe(train + test, exemplar_configuration(detector).features)
    train = [item for item in train if described[item].length]
    if not train:
        return

    frames = max((described[item].vectors for item in train + test), key=len)
    frames = frames[thin(len(frames), _FRAMES)]
    if len(frames) >= 3:
        figure, axes = _page(len(EMBEDDINGS), 4.6)
        for ax, embedding in zip(axes, ("pca", "isomap", "lle"), strict=True):
            figures.plot_embedding(ax, frames, embedding)
        yield "embeddings", figure
        residuals = STHAC("auto", embedding="lle").fit(frames).residuals_
        yield "residuals", _figure(figures.plot_residuals, residuals)

    model = ExemplarRecognizer("precomputed")
    model.fit([described[item].vectors for item in train], [item.person for item in train])
    sources, names = model.exemplar_sources_, model.exemplar_names_
    crops = np.concatenate([extractor.footage(train[i], detector).crops([frame]) for i, frame in sources])
    yield "exemplars", _figure(figures.plot_exemplars, {n: crops[names == n] for n in model.classes_})

    figure, ax = _page()
    figures.plot_features(ax, model.projection_.transform(model.exemplars_), names).set_title("NDMP")
    yield "features", figure

    curves = [
        (model.posteriors(described[item].vectors[:SUBSEQUENCE_FRAMES]), item.person)
        for item in test
        if described[item].length
    ]
    if curves:
        # The most instructive probe is the one whose final answer was longest in doubt.
        posteriors, person = max(curves, key=lambda curve: np.sum(1 - curve[0][:, curve[0][-1].argmax()]))
        yield "posteriors", _figure(figures.plot_posteriors, posteriors, model.classes_.tolist(), person)

    faces = crops[FACE_REGION]
    graph = GraphRecognizer("agmm").fit(faces[:, None], names).graph(faces[0])
    figure, axes = _page(2, 3.6)
    for ax, edges in zip(axes, (False, True), strict=True):
        figures.plot_graph(ax, faces[0], graph, edges=edges)
    yield "graph", figure
