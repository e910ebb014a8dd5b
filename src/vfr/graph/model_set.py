"""One person's graphs, packed for the matching kernel."""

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
"""What a pair of vertices loses from its cosine for each squared pixel between found and expected place."""


class ModelSet(Sequence[Graph]):
    """Graphs that a probe is matched against in one call. The first `faces` are of faces themselves."""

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
        vertices, edges = map(slice, self._starts[index], self._starts[index + 1])
        return Graph(self.points[vertices], self.descriptors[vertices], self._joined[edges])

    def features(self) -> Floats:
        return vertex_features(self.points, self.descriptors)

    def match(self, probe: Graph, reach: int = Settings.reach) -> Floats:
        """The probe's similarity to each graph, from 0 to 1.

        The smaller graph is walked breadth first. Each vertex is sought within `reach` of where its matched
        neighbours put it, and the result is the mean score of the best partners.
        """
        if probe.descriptors.shape[1] != self.descriptors.shape[1]:
            raise UsageError(
                "these graphs have descriptors of different lengths: build them with one encoder"
            )
        scores = np.empty(len(self), np.float32)
        packed = self.points, self.descriptors, self._joined, self._starts
        grow.match(
            probe.points, probe.descriptors, probe.joined, *packed, min(max(reach, 0), 256), STIFFNESS, scores
        )
        return scores


def select_exemplars(faces: Pixels, times: Doubles | None, settings: Settings) -> Indices:
    """The frames of one video that become graphs, by STHAC."""
    return select(normalised(faces), times, count=settings.n_exemplars)


def pair_graphs(a: Graph, b: Graph, settings: Settings) -> list[Graph]:
    return [graph for graph in common_graphs(a, b, settings) if graph is not None]


def build_model_set(faces: Pixels, encoder: Encoder, settings: Settings) -> ModelSet:
    """Graphs of up to `max_faces` of a person's faces, of `max_pairs` pairs of them, and of their mirrors."""
    faces = faces[thin(len(faces), settings.max_faces)]
    graphs = [encoder.graph(face, settings) for face in faces]
    pairs = (pair for gap in range(1, len(graphs)) for pair in zip(graphs, graphs[gap:], strict=False))
    derived = [graph for a, b in islice(pairs, settings.max_pairs) for graph in pair_graphs(a, b, settings)]
    if settings.mirror:
        derived += [encoder.graph(face, settings) for face in faces[..., ::-1].copy()]
    return ModelSet(graphs, derived)
