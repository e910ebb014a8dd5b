"""Naming tracklets against a gallery."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from vfr.arrays import Indices
from vfr.gallery.labelling import Labelled, faces_in
from vfr.gallery.models import Models
from vfr.method import Fitted, Ranker
from vfr.openset.company import companions
from vfr.openset.decision import Companions, Decision, OpenSetClassifier
from vfr.openset.templates import Templates
from vfr.store.gallery import Contents
from vfr.store.labels import Label
from vfr.types import Appearance, Candidate, FaceSample, Tracklet


class GalleryMatcher:
    """A gallery at one moment, ready to name tracklets. It never changes, so threads can share it."""

    def __init__(self, models: Models, contents: Contents) -> None:
        self.models, self.names, self.revision = models, contents.names, contents.revision
        self.ids, self.has_labels = contents.ids, contents.has_labels
        self._exemplars, self._stored_fit = contents.exemplars, contents.fitted
        refusals = contents.refusals
        self.classifier = OpenSetClassifier(
            models.calibration,
            models.pooler.of_stored(self._exemplars, self._exemplars.people),
            *models.pooler.of_sources(self._exemplars),
            models.pooler.of_stored(refusals, np.arange(len(refusals.people))),
            refusals.people,
            rules_out=models.method.has_embeddings,
        )

    @cached_property
    def fitted(self) -> Fitted:
        """The method's model of the gallery: the file's if that fits, else a new one."""
        method, faces = self.models.method, (self._exemplars.vectors, self._exemplars.people)
        usable = self._stored_fit and self.names and method.accepts(self._stored_fit, *faces)
        return self._stored_fit if usable else method.fit(*faces)

    @cached_property
    def ranker(self) -> Ranker:
        return self.models.method.ranker(self._exemplars.vectors, self._exemplars.people, self.fitted)

    def appearances(
        self,
        source: str,
        tracklets: Sequence[Tracklet],
        rate: float,
        templates: Templates | None = None,
        *,
        together: Companions | None = None,
        labels: Sequence[Label] = (),
    ) -> list[Appearance]:
        """Decide on one source's tracklets, as far as the source's `labels` leave that open.

        A caller that has their `templates`, or knows better than their times who is `together`, passes that.
        """
        if templates is None:
            templates = self.models.pooler.templates([tracklet.samples for tracklet in tracklets])
        together = together or companions([(tracklet.start, tracklet.end) for tracklet in tracklets])
        found = [(row, one.person, one.kind) for one, row in faces_in(labels, tracklets)] if labels else []
        labelled = self.labelled(len(tracklets), *np.array(found, np.intp).reshape(-1, 3).T)
        decisions = self.decisions(templates, rate, lambda row: tracklets[row].samples, together, labelled)
        return [
            self.appearance(source, tracklet, decision, by_user=person >= 0)
            for tracklet, decision, person in zip(tracklets, decisions, labelled.person.tolist(), strict=True)
        ]

    def labelled(self, count: int, faces: Indices, people: Indices, kinds: Indices) -> Labelled:
        """As `Labelled.of`, for labels that give people's ids. Anyone enrolled since is left out."""
        known = np.isin(people, self.ids)
        return Labelled.of(count, faces[known], np.searchsorted(self.ids, people[known]), kinds[known])

    def decisions(
        self,
        templates: Templates,
        rate: float,
        samples_of: Callable[[int], Sequence[FaceSample]],
        together: Companions,
        labelled: Labelled,
        rows: Sequence[int] | None = None,
    ) -> list[Decision]:
        """Decide on tracklets by their templates, or on some `rows` of them. Few samples are asked for."""

        def rank(row: int, shortlist: Indices) -> int:
            if labelled.person[row] >= 0:  # The answer would be overruled.
                return -1
            samples = sorted(samples_of(row), key=lambda sample: sample.time)
            weights = np.array([sample.quality for sample in samples], np.float32)
            scores = self.ranker.rank(np.array([sample.vector for sample in samples]), weights, shortlist)
            return int(shortlist[scores.argmax()])

        rows, people = range(len(templates)) if rows is None else rows, labelled.person.tolist()
        decisions = self.classifier.decisions(templates, rate, rank, together, labelled.rejected, rows)
        return [
            one if people[row] < 0 else self.classifier.given(one, templates[row : row + 1], people[row])
            for row, one in zip(rows, decisions, strict=True)
        ]

    def appearance(self, source: str, tracklet: Tracklet, decision: Decision, *, by_user: bool) -> Appearance:
        scores = decision.similarity.tolist()
        candidates = tuple(
            Candidate(self.names[person], round(score, 4))
            for person, score in zip(decision.people.tolist(), scores, strict=True)
        )
        return Appearance(
            source,
            tracklet.number,
            decision.status,
            candidates[0].name if decision.status == "named" else None,
            round(tracklet.start, 3),
            round(tracklet.end, 3),
            round(1 - decision.chance, 6),
            candidates,
            boxes=tuple(tracklet.boxes),
            best=tracklet.best,
            spec=self.models.spec,
            stream=tracklet.stream,
            still=tracklet.still,
            by_user=by_user,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in self.__dict__.items() if key != "ranker"}
