"""Model sets: the graphs that stand for one person, and matching a probe graph against them."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from vfr._ext import grow
from vfr.arrays import Doubles, Floats, Indices, Pixels
from vfr.errors import UsageError
from vfr.exemplar.selection import select, thin
from vfr.graph.encoder import Encoder
from vfr.graph.graphs import Graph, common_graphs
from vfr.graph.mixtures import vertex_features
from vfr.graph.points import normalised
from vfr.graph.settings import Settings

STIFFNESS = 0.002
"""Taken off two vertices' cosine for each squared pixel between the found and the expected position."""


class ModelSet(Sequence[Graph]):
    """One person's graphs, packed so that a probe is matched against them all in one call.

    It is also a sequence of `Graph`: first `faces`, then `derived`.

    Parameters
    ----------
    faces : sequence of Graph
        The graphs of the person's faces; at least one.
    derived : sequence of Graph, default=()
        Graphs made from those: sub-graphs, super-graphs and mirror images.

    Attributes
    ----------
    faces : int
        Number of graphs that are of faces themselves.
    points : ndarray of shape (n_vertices, 2)
        The vertices of all the graphs, one graph after another.
    descriptors : ndarray of shape (n_vertices, n_dimensions)
        Their descriptors.

    References
    ----------
    - Mahalingam and Kambhamettu, "Face Recognition in Videos Using Adaptive Graph Appearance Models",
      sections 3 and 4.

    Examples
    --------
    >>> import numpy as np
    >>> from vfr.graph import ModelSet, build_graph
    >>> a = build_graph([(0, 0), (20, 0)], np.eye(3)[[0, 1]])
    >>> b = build_graph([(0, 0), (20, 0)], np.eye(3)[[0, 2]])
    >>> ModelSet([a, b]).match(a).tolist()
    [1.0, 0.5]
    """

    def __init__(self, faces: Sequence[Graph], derived: Sequence[Graph] = ()) -> None:
        if not faces:
            raise UsageError("a model set needs at least one graph")
        self.faces, graphs = len(faces), [*faces, *derived]
        self.points = np.concatenate([graph.points for graph in graphs])
        self.descriptors = np.concatenate([graph.descriptors for graph in graphs])
        self._joined = np.concatenate([graph.joined for graph in graphs])
        self._starts = np.cumsum([(0, 0), *((len(graph), len(graph.joined)) for graph in graphs)], 0, np.intp)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: int) -> Graph:  # type: ignore[override]
        index = range(len(self))[index]
        vertices, edges = map(slice, self._starts[index], self._starts[index + 1], strict=True)
        return Graph(self.points[vertices], self.descriptors[vertices], self._joined[edges])

    def features(self) -> Floats:
        """Gather the rows that the person's mixture is fitted to.

        Returns
        -------
        ndarray of shape (n_vertices, n_dimensions + 2)
            The `vertex_features` of all the graphs.
        """
        return vertex_features(self.points, self.descriptors)

    def match(self, probe: Graph, reach: int = Settings.reach) -> Floats:
        """Compute a probe's similarity to each graph.

        The smaller of two graphs is walked breadth first. Each vertex takes its best partner near the
        position that its already matched neighbours predict. The similarity is the mean score of these pairs.

        Parameters
        ----------
        probe : Graph
            A graph from the same encoder.
        reach : int, default=6
            How far from the predicted position a partner may be, in pixels along each axis.

        Returns
        -------
        ndarray of shape (n_graphs,)
            The similarities, from 0 to 1.
        """
        if probe.descriptors.shape[1] != self.descriptors.shape[1]:
            raise UsageError(
                "these graphs have descriptors of different lengths: build them with one encoder"
            )
        scores = np.empty(len(self), np.float32)
        packed = self.points, self.descriptors, self._joined, self._starts
        reach = min(max(reach, 0), 256)
        grow.match(probe.points, probe.descriptors, probe.joined, *packed, reach, STIFFNESS, scores)
        return scores


def select_exemplars(faces: Pixels, times: Doubles | None, settings: Settings) -> Indices:
    """The frames of one video that become graphs, by STHAC."""
    return select(normalised(faces), times, count=settings.n_exemplars)


def pair_graphs(a: Graph, b: Graph, settings: Settings) -> list[Graph]:
    """The sub-graph of two graphs, if they have one, and their super-graph."""
    return [graph for graph in common_graphs(a, b, settings) if graph is not None]


def build_model_set(faces: Pixels, encoder: Encoder, settings: Settings) -> ModelSet:
    """Build one person's model set from their faces.

    Parameters
    ----------
    faces : ndarray of shape (n_faces, height, width)
        The person's grey uint8 faces.
    encoder : Encoder
        Turns each face into a graph.
    settings : Settings
        Supplies `max_faces`, `max_pairs` and `mirror`, and the settings of each graph.

    Returns
    -------
    ModelSet
        The graphs of up to `max_faces` evenly spread faces, the sub- and super-graphs of up to `max_pairs`
        pairs of them (adjacent faces first), and the graphs of their mirror images.

    Examples
    --------
    >>> import numpy as np
    >>> from vfr.graph import Settings, build_model_set, fit_encoder
    >>> faces = np.random.default_rng(0).integers(0, 256, (3, 72, 60), np.uint8)
    >>> settings = Settings(max_pairs=0)
    >>> encoder = fit_encoder(faces, np.zeros(3, int), settings)
    >>> len(build_model_set(faces, encoder, settings))  # three faces and their mirror images
    6
    """
    faces = faces[thin(len(faces), settings.max_faces)]
    graphs = [encoder.graph(face, settings) for face in faces]
    pairs = (pair for gap in range(1, len(graphs)) for pair in zip(graphs, graphs[gap:], strict=False))
    derived = [graph for a, b in islice(pairs, settings.max_pairs) for graph in pair_graphs(a, b, settings)]
    if settings.mirror:
        derived += [encoder.graph(face, settings) for face in faces[..., ::-1].copy()]
    return ModelSet(graphs, derived)
