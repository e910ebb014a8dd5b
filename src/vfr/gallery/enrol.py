"""Putting people's faces into a gallery."""

import hashlib
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import compress, islice
from pathlib import Path

import numpy as np

from vfr.arrays import Floats, Indices, unit
from vfr.errors import EnrolmentError, MediaError, VfrError
from vfr.gallery import refusals, subjects
from vfr.gallery.models import Models
from vfr.media.workers import OnError, WorkerPool
from vfr.openset.strangers import Strangers
from vfr.openset.templates import Templates
from vfr.store.gallery import EnrolledSource, GalleryStore
from vfr.types import TOO_POOR, Enrolment, Exemplar, FaceSample

# Samples under this share of a source's best quality would be picked as exemplars just for being odd.
_WORTH_KEEPING = 0.5
_TWIN_BY_CHANCE = 0.001  # how often a stranger may be reported as a double


def digest(source: str) -> str:
    """The SHA-256 of a file. It is empty for what is no readable file, which opening it then explains."""
    if not (os.path.isfile(source) and os.access(source, os.R_OK)):  # noqa: PTH113
        return ""
    with Path(source).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _twin_threshold(exemplars: int) -> float:
    """The z-score of a double among so many exemplars. Callers round that up, so that few are worked out."""
    return Strangers(exemplars).threshold(_TWIN_BY_CHANCE)


class Enroller:
    """Chooses people's exemplars from their sources, and stores them."""

    def __init__(self, store: GalleryStore, models: Models) -> None:
        self._store, self.models = store, models
        # Every exemplar seen so far, in blocks, to find a face that has another name already.
        self._seen: list[tuple[Indices, Floats]] = []
        self._lock = threading.Lock()

    def files(
        self, people: Mapping[str, Sequence[str]], workers: WorkerPool, fail: OnError, *, force: bool
    ) -> Iterator[Enrolment]:
        """Enrol each person in one transaction. The next files are read meanwhile, on the pool's threads."""

        def read(job: tuple[str, str, set[str]]) -> tuple[str, list[subjects.Subject] | VfrError | None]:
            name, source, held = job
            content = digest(source)
            alone = len(people[name]) == 1 and not held
            try:
                # A source that the person has is read again if it could overrule a refusal.
                if content in held and not self._store.has_refusals(name):
                    return content, None
                return content, subjects.subjects(self.models, source, workers, alone=alone)
            except (MediaError, EnrolmentError) as error:
                return content, error
            finally:
                workers.report(source, 1)

        held: dict[str, set[str]] = {}

        def jobs() -> Iterator[tuple[str, str, set[str]]]:
            for name, sources in people.items():
                held[name] = self._store.digests(name)
                yield from ((name, source, held[name]) for source in sources)

        with closing(workers.map(read, jobs())) as results:
            for name, sources in people.items():
                enrolment, found, digests = Enrolment(name), {}, dict[str, str]()
                for source, (content, result) in zip(sources, islice(results, len(sources)), strict=True):
                    if isinstance(result, VfrError):
                        fail(result)
                    elif result is None or content in digests.values():
                        enrolment.unchanged.append(source)
                    else:
                        found[source], digests[source] = result, content
                exemplars = self._store.exemplars(name) if held.pop(name, None) and found else []
                chosen, errors, notes = subjects.choose(
                    self.models, found, [e.sample for e in exemplars if not e.refused]
                )
                for error in errors:
                    fail(error)
                enrolment.notes.extend(notes)
                faces = [EnrolledSource(s, digests[s], one.samples) for s, one in chosen.items()]
                yield self.add(enrolment, self.usable(faces, fail, force=force))

    def usable(
        self, sources: Sequence[EnrolledSource], fail: OnError, *, force: bool
    ) -> list[EnrolledSource]:
        """The sources, less their samples that are too poor. One with no others fails, unless forced."""
        kept = []
        for source in sources:
            clear = self.models.pooler.each(source.samples).quality >= TOO_POOR
            if clear.any():
                kept.append(replace(source, samples=list(compress(source.samples, clear))))
            elif force:
                kept.append(source)
            else:
                fail(
                    EnrolmentError(
                        f"{source.path}: the face is too poor to tell from others (too dark, small, blurred "
                        "or hidden); use a better source, or enrol it with --force"
                    )
                )
        return kept

    def add(
        self, enrolment: Enrolment, sources: Sequence[EnrolledSource], *, refused: bool = False
    ) -> Enrolment:
        """Pick each source's exemplars, store them, and record that in `enrolment`."""
        picked = [
            EnrolledSource(os.path.abspath(s.path), s.digest, self._exemplars(s.samples))  # noqa: PTH100
            for s in sources
        ]
        if not picked:
            return enrolment
        stored = self._store.add(self.models.spec, enrolment.name, picked, refused=refused)
        for source, exemplars, is_new in zip(sources, picked, stored, strict=True):
            if is_new:
                enrolment.added[source.path] = enrolment.added.get(source.path, 0) + len(exemplars.samples)
            else:
                enrolment.unchanged.append(source.path)
        if not refused and self._store.has_refusals(enrolment.name):
            everything = self._store.exemplars(enrolment.name)
            enrolment.notes.extend(self.overrule(everything, [source.samples for source in sources]))
        if enrolment.added and self.models.method.has_embeddings and not refused:
            samples = [sample for source in picked for sample in source.samples]
            enrolment.notes.extend(
                f"{enrolment.name!r} looks like {twin!r}; if they are one person, merge them"
                for twin in self._twins(enrolment.name, samples)
            )
        return enrolment

    def overrule(self, stored: Sequence[Exemplar], faces: Sequence[Sequence[FaceSample]]) -> list[str]:
        """Lift the refusals among `stored` that deny these faces their name, and return a note on each."""
        ids = refusals.contradicting(self.models, stored, faces)
        if ids:
            self._store.lift(ids)
        lifted = dict.fromkeys((one.name, one.source) for one in stored if one.id in ids)
        return [
            f"this face was refused for {name!r}, in {source}; that refusal is lifted"
            for name, source in lifted
        ]

    def _exemplars(self, samples: Sequence[FaceSample]) -> list[FaceSample]:
        """The few of one source's samples that stand for the rest."""
        least = _WORTH_KEEPING * max(sample.quality for sample in samples)
        good = [sample for sample in samples if sample.quality >= least]
        if len(good) == 1:
            return good
        vectors = np.array([sample.vector for sample in good])
        rows = self.models.method.select(vectors, np.array([sample.time for sample in good]))
        if not self.models.method.has_embeddings:
            return [good[row] for row in rows]
        # Embeddings, unlike pixels, can be averaged: each exemplar gets the mean of its nearest samples.
        nearest = (vectors @ vectors[rows].T).argmax(axis=1)
        nearest[rows] = range(len(rows))
        weights = (nearest == np.arange(len(rows))[:, None]) * np.array([sample.quality for sample in good])
        means = unit((weights @ vectors).astype(np.float32))
        return [replace(good[row], vector=mean) for row, mean in zip(rows, means, strict=True)]

    def _twins(self, name: str, samples: list[FaceSample]) -> list[str]:
        """The other names under which this face is in the gallery already."""
        with self._lock:
            ids, vectors = self._store.vectors_after(int(self._seen[-1][0][-1]) if self._seen else 0)
            if len(ids):
                signatures = self.models.pooler.signatures(vectors)
                if self._seen and len(self._seen[-1][0]) < 1024:
                    old_ids, old = self._seen.pop()
                    ids, signatures = np.concatenate([old_ids, ids]), np.concatenate([old, signatures])
                self._seen.append((ids, signatures))
            seen = list(self._seen)

        person, calibration = self.models.pooler.templates([samples]), self.models.calibration
        bound = _twin_threshold(1 << sum(len(ids) for ids, _ in seen).bit_length())
        twins: dict[str | None, None] = {}
        for ids, signatures in seen:
            # The person's signature is centred, so this ranks the rest without centring them all.
            near = np.argsort(-(signatures @ person.signatures[0]))[: len(samples) + 16]
            as_good = Templates.pool(signatures[near], person.quality.repeat(len(near)), np.arange(len(near)))
            alike = calibration.compare(person, calibration.centred(as_good))[0] >= bound
            twins |= dict.fromkeys(self._store.owners(ids[near[alike]].tolist()))
        return [twin for twin in twins if twin and twin != name]
