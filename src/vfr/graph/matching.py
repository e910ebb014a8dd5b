"""Two-stage adaptive matching of a run of frames (section 4)."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from vfr.arrays import Doubles, Floats
from vfr.graph.graphs import Graph
from vfr.graph.mixtures import Mixtures, log_likelihoods, vertex_features
from vfr.graph.model_set import ModelSet, pair_graphs
from vfr.graph.settings import Settings
from vfr.graph.voting import is_clear

LIKELIHOOD_WEIGHT = 0.02
"""What a unit of mean log-likelihood adds to a graph similarity."""


class Matcher:
    """People's appearance models and model sets. Nothing changes them: adaptation works on a copy."""

    def __init__(self, mixtures: Mixtures, model_set: Callable[[int], ModelSet], settings: Settings) -> None:
        self.mixtures, self.model_set, self.settings = mixtures, model_set, settings
        self.coefficients = mixtures.coefficients()

    def frame_scores(self, graphs: Iterable[Graph]) -> Iterator[Doubles]:
        """Each frame's score for every person, from models adapted to the frames before it."""
        copy, lesson = _WorkingCopy(self), None
        for graph in graphs:
            if lesson:
                copy.learn(*lesson)
            scores, contenders = copy.score(graph)
            clear = self.settings.adapt and is_clear(contenders, self.settings.margin)
            lesson = (int(scores.argmax()), graph) if clear else None
            yield scores


class _WorkingCopy:
    def __init__(self, matcher: Matcher) -> None:
        self.matcher, self.settings, self.coefficients = matcher, matcher.settings, matcher.coefficients
        self.mixtures: dict[int, Mixtures] = {}
        self.added: dict[int, ModelSet] = {}

    def score(self, graph: Graph) -> tuple[Doubles, Doubles]:
        """Everyone's score, and the scores of the shortlist."""
        people, stages = len(self.coefficients), self.settings.stages
        size = max(math.ceil(self.settings.shortlist * people), self.settings.min_shortlist)
        if stages == "graphs":
            scores = np.array([self._similarity(person, graph) for person in range(people)])
            return scores, np.sort(scores)[-size:]
        scores = log_likelihoods(self.coefficients, _features(graph)).astype(np.float64)
        shortlist = np.argsort(-scores, kind="stable")[:size]
        if stages == "both":
            # Similarities are never negative, so the rest stay below the shortlist, in order of likelihood.
            scores *= LIKELIHOOD_WEIGHT
            scores[shortlist] += [self._similarity(person, graph) for person in shortlist.tolist()]
        return scores, scores[shortlist]

    def _similarity(self, person: int, graph: Graph) -> float:
        own = [self.matcher.model_set(person), *([self.added[person]] if person in self.added else [])]
        return max(float(graphs.match(graph, self.settings.reach).max()) for graphs in own)

    def learn(self, person: int, graph: Graph) -> None:
        if self.settings.stages != "graphs":
            if not self.mixtures:
                self.coefficients = self.coefficients.copy()
            mixture = self.mixtures.get(person, Mixtures(self.matcher.mixtures.sums[person, None]))
            self.mixtures[person] = mixture.adapted(_features(graph))
            self.coefficients[person] = self.mixtures[person].coefficients()[0]
        if self.settings.stages != "agmm":
            graphs = [*self.added.get(person, ()), graph]
            if self.settings.max_pairs:
                enrolled = self.matcher.model_set(person)
                nearest = enrolled[int(enrolled.match(graph, self.settings.reach)[: enrolled.faces].argmax())]
                graphs += pair_graphs(nearest, graph, self.settings)
            self.added[person] = ModelSet(graphs[-self.settings.max_adapted :])


def _features(graph: Graph) -> Floats:
    return vertex_features(graph.points, graph.descriptors)
