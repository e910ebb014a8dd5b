"""Configurations: the features and the classifier that a closed-set protocol runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from vfr.arrays import Doubles, Floats, Pixels
from vfr.evaluation.datasets import Item
from vfr.evaluation.extraction import NO_DETECTOR, Described, Extractor, Features
from vfr.evaluation.galleries import enrol
from vfr.exemplar.method import pixel_method
from vfr.features.pixels import PixelFeatures
from vfr.graph.method import FACE_REGION, GraphMethod
from vfr.graph.settings import FACE_SHAPE

STEP = 5
"""Frames between samples. Enrolment takes at most five samples a second, and more add next to nothing."""

Scorer = Callable[[Floats, Floats], Doubles]
"""From a sequence's vectors and their quality to a score for each name; higher is better."""


@dataclass(frozen=True)
class Configuration:
    """A method to evaluate: how faces become vectors, and how to train on them.

    Attributes
    ----------
    method : str
        The name under which results are reported.
    features : Features
        Turns aligned crops into vectors.
    fit : callable
        Takes a mapping from each training `Item` that shows a face to an object with the arrays `vectors`
        and `quality`. Returns the names that it knows, and a function from a probe's vectors and quality
        to a score for each name, where higher is better.
    settings : dict, default={}
        Further keys and values to report in the result.

    Examples
    --------
    The nearest mean colour:

    >>> import numpy as np
    >>> from vfr import evaluation as ev
    >>> def fit(train):
    ...     means = np.array([faces.vectors.mean(axis=0) for faces in train.values()])
    ...     names = [item.person for item in train]
    ...     return names, lambda vectors, quality: -np.abs(means - vectors.mean(axis=0)).sum(axis=1)
    >>> colour = ev.Features("colour", "viola-jones", lambda crops: crops.mean(axis=(1, 2)))
    >>> splits = ev.make_splits(ev.load_dataset("dataset"))
    >>> ev.run_closed_set(ev.Extractor(), splits, ev.Configuration("colour", colour, fit))["rank1"]
    1.0
    """

    method: str
    features: Features
    fit: Callable[[Mapping[Item, Described]], tuple[Sequence[str], Scorer]]
    settings: dict[str, Any] = field(default_factory=dict)

    def labelled(self, **settings: Any) -> Configuration:
        """Copy this configuration, with more settings to report.

        Parameters
        ----------
        **settings
            Keys and values for the result. They do not change what is run.

        Returns
        -------
        Configuration
            The copy.
        """
        return replace(self, settings=self.settings | settings)


def _pixels(detector: str) -> Callable[[Pixels], Floats]:
    """The function that gives pixel features: of the inner face or, without a detector, the whole picture."""
    if detector == NO_DETECTOR:
        return lambda crops: PixelFeatures().describe(crops[FACE_REGION])
    return pixel_method().describe


def method_configuration(
    extractor: Extractor, method: str, detector: str = "auto", step: int = STEP
) -> Configuration:
    """Configure one of vfr's methods as a gallery runs it, with its own features, exemplars and ranking.

    Parameters
    ----------
    extractor : Extractor
        Loads the method's models.
    method : {"auto", "neural", "exemplar", "graph"}
        The method.
    detector : {"auto", "yunet", "viola-jones", "none"}, default="auto"
        `auto` is the method's own. With `none`, each whole picture is the face.
    step : int, default=5
        One frame in this many is described.

    Returns
    -------
    Configuration
        For `run_closed_set`.

    Examples
    --------
    >>> from vfr.evaluation import Extractor, method_configuration
    >>> method_configuration(Extractor(), "graph").features.detector
    'viola-jones'
    """
    models = extractor.models(method, detector)

    def fit(train: Mapping[Item, Described]) -> tuple[Sequence[str], Scorer]:
        contents = enrol(models, {item: described.samples() for item, described in train.items()})
        faces = contents.exemplars.vectors, contents.exemplars.people
        ranker = models.method.ranker(*faces, models.method.fit(*faces))
        everyone = np.arange(len(contents.names))
        return contents.names, lambda vectors, quality: ranker.rank(vectors, quality, everyone)

    spec = models.spec
    features = Features(
        f"{spec.method} {spec.network}",
        detector if detector == NO_DETECTOR else spec.detector,
        _pixels(detector) if spec.method == "exemplar" else models.method.describe,
        step,
        costly=spec.network is not None,
    )
    return Configuration(spec.method, features, fit)


def exemplar_configuration(detector: str = "viola-jones", **parts: Any) -> Configuration:
    """Configure an `ExemplarRecognizer` on 32 × 32 pixels of every frame, as in its paper.

    Parameters
    ----------
    detector : {"viola-jones", "yunet", "none"}, default="viola-jones"
        With `none`, each whole picture is the face.
    **parts
        Parameters of `vfr.exemplar.ExemplarRecognizer`, such as `selector`, `projection` and `classifier`.

    Returns
    -------
    Configuration
        For `run_closed_set`.

    References
    ----------
    See, Eswaran and Fauzi, "Video-Based Face Recognition Using Spatio-Temporal Representations", 2011.

    Examples
    --------
    >>> from vfr import evaluation as ev
    >>> splits = ev.make_splits(ev.load_dataset("dataset"))
    >>> ev.run_closed_set(ev.Extractor(), splits, ev.exemplar_configuration(projection="lda"))["rank1"]
    1.0
    """
    from vfr.exemplar import ExemplarRecognizer

    def fit(train: Mapping[Item, Described]) -> tuple[Sequence[str], Scorer]:
        model = ExemplarRecognizer("precomputed", **parts)
        model.fit([described.vectors for described in train.values()], [item.person for item in train])
        return model.classes_.tolist(), lambda vectors, _: model.log_posteriors(vectors)[-1]

    return Configuration("exemplar", Features("pixels", detector, _pixels(detector)), fit)


def graph_configuration(detector: str = "viola-jones", **settings: Any) -> Configuration:
    """Configure a `GraphRecognizer` on every fifth frame.

    Parameters
    ----------
    detector : {"viola-jones", "yunet", "none"}, default="viola-jones"
        With `none`, each whole picture is the face.
    **settings
        Parameters of `vfr.graph.GraphRecognizer`, such as `stages`.

    Returns
    -------
    Configuration
        For `run_closed_set`.

    References
    ----------
    Mahalingam and Kambhamettu, "Face Recognition in Videos Using Adaptive Graph Appearance Models".

    Examples
    --------
    >>> from vfr import evaluation as ev
    >>> splits = ev.make_splits(ev.load_dataset("dataset"))
    >>> ev.run_closed_set(ev.Extractor(), splits, ev.graph_configuration(stages="agmm"))["rank1"]
    1.0
    """
    from vfr.graph import GraphRecognizer

    def faces(vectors: Floats) -> Pixels:
        return vectors.reshape(-1, *FACE_SHAPE).astype(np.uint8)

    def fit(train: Mapping[Item, Described]) -> tuple[Sequence[str], Scorer]:
        model = GraphRecognizer(**settings)
        model.fit([faces(described.vectors) for described in train.values()], [item.person for item in train])
        return model.classes_.tolist(), lambda vectors, _: model.decision_function([faces(vectors)])[0]

    return Configuration("graph", Features("grey faces", detector, GraphMethod().describe, STEP), fit)
