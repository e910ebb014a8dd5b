"""`Gallery`: the public class through which people are enrolled and corrected."""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from vfr.errors import EnrolmentError, UsageError, VfrError
from vfr.gallery import calibrate, labelling, refusals, subjects
from vfr.gallery.cache import GalleryCache, Request
from vfr.gallery.convert import convert
from vfr.gallery.enrol import digest
from vfr.gallery.models import choose_models
from vfr.gallery.registry import check_choices
from vfr.media.files import Source
from vfr.media.folders import people_in
from vfr.media.workers import OnError, Progress, Sources, WorkerPool, failures, listed
from vfr.store.catalogue import content_of
from vfr.store.gallery import EnrolledSource, GalleryStore
from vfr.store.index import IndexStore
from vfr.store.rows import clean_name
from vfr.threads import single_threaded_libraries
from vfr.types import Appearance, Enrolment, Exemplar, FaceSample, ModelSpec, Person, Tracklet

MOST_APPEARANCES = 20
"""How many are enrolled from one group."""


class _Found(NamedTuple):
    """A face from a search, with the models that described it."""

    source: str
    sample: FaceSample
    spec: ModelSpec | None


class Gallery:
    """People and their exemplars, in a file or in memory.

    The file is made by the first enrolment, which also fixes the method. Every change is a transaction.
    Threads and processes may share a gallery, and it can be pickled. `len`, `in` and iteration work on
    the names, and `with` calls `close`.

    Parameters
    ----------
    path : path, optional
        The gallery file. Without one, the gallery lives in memory.
    method : {"auto", "neural", "exemplar", "graph"}, default="auto"
        `auto` is the gallery's own, or else `neural`. The other two need no download, and are far
        weaker.
    detector : {"auto", "yunet", "viola-jones"}, default="auto"
        `auto` is the gallery's own, or else YuNet for `neural` and Viola-Jones for the other methods.
    network : path, optional
        An ArcFace-style ONNX embedder, in place of SFace.
    device : {"cpu", "cuda"}, default="cpu"
        Where the networks run.

    Attributes
    ----------
    path : pathlib.Path or None
        The gallery file.

    Examples
    --------
    >>> import vfr
    >>> with vfr.Gallery("new.vfr") as gallery:
    ...     _ = gallery.enroll("Grace Hopper", "hopper.jpg")
    ...     list(gallery), gallery.method
    (['Grace Hopper'], 'neural')
    """

    def __init__(
        self,
        path: Source | None = None,
        *,
        method: str = "auto",
        detector: str = "auto",
        network: Source | None = None,
        device: str = "cpu",
    ) -> None:
        check_choices(method, detector, network, device)
        self.path = None if path is None else Path(path)
        self._store = GalleryStore(path)
        self._cache = GalleryCache(self._store, Request(method, detector, network, device))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            self.close()

    def close(self) -> None:
        """Save the method's fitted model of a changed gallery, which each run would otherwise fit again.

        Enrolments and corrections are saved as they are made, and the gallery stays usable.

        Examples
        --------
        >>> import vfr
        >>> gallery = vfr.Gallery("people.vfr")
        >>> gallery.close()
        >>> len(gallery)
        2
        """
        self._cache.close()

    def __len__(self) -> int:
        return len(self.people())

    def __iter__(self) -> Iterator[str]:
        """The names, sorted."""
        return (person.name for person in self.people())

    def __contains__(self, name: object) -> bool:
        try:
            return isinstance(name, str) and bool(self._store.digests(clean_name(name)))
        except UsageError:
            return False

    @property
    def method(self) -> str | None:
        """The name of the recognition method, or None until someone is enrolled."""
        spec = self._store.spec()
        return spec.method if spec else None

    def people(self) -> list[Person]:
        """List the people.

        Returns
        -------
        list of Person
            Sorted by name.

        Examples
        --------
        >>> import vfr
        >>> [person.name for person in vfr.Gallery("people.vfr").people()]
        ['Eileen Collins', 'Grace Hopper']
        """
        return self._store.people() if self._store.database.exists() else []

    def exemplars(self, name: str) -> list[Exemplar]:
        """List a person's stored faces, refused ones included.

        Parameters
        ----------
        name : str
            An enrolled person.

        Returns
        -------
        list of Exemplar
            In the order in which they were stored.

        Examples
        --------
        >>> import vfr
        >>> [one.id for one in vfr.Gallery("people.vfr").exemplars("Grace Hopper")]
        [2]
        """
        return self._store.exemplars(clean_name(name))

    def enroll(
        self,
        name: str,
        sources: Sources,
        *,
        threads: int | None = None,
        progress: Progress | None = None,
        on_error: OnError | None = None,
        force: bool = False,
    ) -> Enrolment:
        """Add a person, or more of their videos and photos.

        A source that cannot be read, shows no face or too poor a one, or leaves open which face is meant is
        an error, and the others are still enrolled.

        Parameters
        ----------
        name : str
            The person. A name that is there already gains these faces.
        sources : path or iterable of paths
            Videos, photos and folders that show the person.
        threads : int, optional
            How many to keep busy. By default, one for each CPU that the process may use.
        progress : callable, optional
            Called, from any thread, with a source, the share of it that is done, and the number of
            sources.
        on_error : callable, optional
            Called with each source's error. Without it, the first is raised once the other sources are
            done.
        force : bool, default=False
            Enrol a face even if it is too poor to tell from others.

        Returns
        -------
        Enrolment
            What the person gained.

        Examples
        --------
        >>> import vfr
        >>> vfr.Gallery().enroll("Grace Hopper", ["hopper.jpg"]).added
        {'hopper.jpg': 1}
        """
        return self.enroll_people(
            {name: sources}, threads=threads, progress=progress, on_error=on_error, force=force
        )[0]

    def enroll_people(
        self,
        people: Source | Mapping[str, Sources],
        *,
        threads: int | None = None,
        progress: Progress | None = None,
        on_error: OnError | None = None,
        force: bool = False,
    ) -> list[Enrolment]:
        """Enrol many people at once, on all threads.

        Parameters
        ----------
        people : path or mapping
            A folder with one subfolder or one file a person, or a mapping of names to sources.
        threads : int, optional
            How many to keep busy. By default, one for each CPU that the process may use.
        progress : callable, optional
            Called, from any thread, with a source, the share of it that is done, and the number of
            sources.
        on_error : callable, optional
            Called with each source's error. Without it, the first is raised once the other sources are
            done.
        force : bool, default=False
            Enrol a face even if it is too poor to tell from others.

        Returns
        -------
        list of Enrolment
            One for each person.

        Examples
        --------
        >>> import vfr
        >>> [one.name for one in vfr.Gallery().enroll_people("people")]
        ['Eileen Collins', 'Grace Hopper']
        """
        with failures(on_error) as fail:
            files: dict[str, list[str]] = {}
            for name, sources in (people if isinstance(people, Mapping) else people_in(people)).items():
                if not (found := listed(sources)):
                    raise UsageError(f"no source was given for {name!r}")
                files.setdefault(clean_name(name), []).extend(found)
            workers = WorkerPool(threads, sum(map(len, files.values())), progress)
            try:
                enrolments = list(self._cache.enroller().files(files, workers, fail, force=force))
            finally:
                self._cache.changed()
        return enrolments

    def enroll_moment(
        self, name: str, source: Source, at: float = 0, face: int | None = None, *, force: bool = False
    ) -> Enrolment:
        """Enrol a face that is on screen at a given time.

        Parameters
        ----------
        name : str
            The person. A name that is there already gains these faces.
        source : path
            A video or photo.
        at : float, default=0
            The time in seconds. The face is sampled for four seconds to either side.
        face : int, optional
            Which of several faces, counting from 1 at the left.
        force : bool, default=False
            Enrol a face even if it is too poor to tell from others.

        Returns
        -------
        Enrolment
            What the person gained.

        Examples
        --------
        >>> import vfr
        >>> list(vfr.Gallery().enroll_moment("Grace Hopper", "talk.mp4", at=5, face=2).added)
        ['talk.mp4']
        """
        enrolled, tracklet = self._moment(source, at, face)
        enrolment = self._enrol(name, [enrolled], force)
        self._overrule_labels(name, [(content_of(enrolled.path), tracklet)])
        return enrolment

    def enroll_appearances(
        self, name: str, appearances: Iterable[Appearance], *, force: bool = False
    ) -> Enrolment:
        """Enrol results of `identify` or `cluster`, without reading their videos again.

        Parameters
        ----------
        name : str
            The person. A name that is there already gains these faces.
        appearances : iterable of Appearance
            The clearest 20 are taken.
        force : bool, default=False
            Enrol a face even if it is too poor to tell from others.

        Returns
        -------
        Enrolment
            What the person gained.

        Examples
        --------
        >>> import vfr
        >>> found = [one for one in vfr.cluster("talk.mp4") if one.group == 1]
        >>> vfr.Gallery().enroll_appearances("Grace Hopper", found).added
        {'talk.mp4': 2}
        """
        appearances = list(appearances)
        enrolment = self._enrol(name, self._pictured([_best_sample(one) for one in appearances]), force)
        self._overrule_labels(name, _in_files(appearances))
        return enrolment

    def enroll_group(
        self, name: str, index: Source, group: int | Iterable[int], *, force: bool = False
    ) -> Enrolment:
        """Enrol a group that `cluster` left in an index.

        Parameters
        ----------
        name : str
            The person. A name that is there already gains these faces.
        index : path
            The index file.
        group : int or iterable of int
            The group's number, or those of several that show one person. The clearest 20 appearances of
            each are taken.
        force : bool, default=False
            Enrol a face even if it is too poor to tell from others.

        Returns
        -------
        Enrolment
            What the person gained.

        Examples
        --------
        >>> import vfr
        >>> _ = vfr.cluster("talk.mp4", index="talk.index")
        >>> sum(vfr.Gallery().enroll_group("Grace Hopper", "talk.index", 1).added.values())
        2
        """
        store, numbers = IndexStore(index), dict.fromkeys(group) if isinstance(group, Iterable) else [group]
        groups, spec = [store.groups.members(int(number)) for number in numbers], store.spec()
        if not groups:
            raise UsageError("no group was given")
        faces = ([_Found(path, tracklet.best, spec) for path, _, tracklet in members] for members in groups)
        enrolment = self._enrol(name, [source for some in faces for source in self._pictured(some)], force)
        self._overrule_labels(name, ((content, one) for members in groups for _, content, one in members))
        return enrolment

    def refuse(self, name: str, appearance: Appearance) -> None:
        """Say that an appearance is not this person.

        From then on, faces that are more like it than like the person do not get that name. Of a refusal and
        an enrolment of the same face, the later one wins.

        Parameters
        ----------
        name : str
            An enrolled person.
        appearance : Appearance
            A result of `identify` or `cluster`.

        Examples
        --------
        >>> import vfr
        >>> gallery = vfr.Gallery("people.vfr")
        >>> gallery.refuse("Grace Hopper", next(vfr.identify(gallery, "collins.jpg")))
        >>> gallery.people()[1].refusals
        1
        """
        self._refuse(name, self.exemplars(name), self._pictured([_best_sample(appearance)])[0])
        self._overrule_labels(name, _in_files([appearance]), refused=True)

    def refuse_moment(self, name: str, source: Source, at: float = 0, face: int | None = None) -> None:
        """As `refuse`, for a face that is on screen at a given time.

        Parameters
        ----------
        name : str
            An enrolled person.
        source : path
            A video or photo.
        at : float, default=0
            The time in seconds. The face is sampled for four seconds to either side.
        face : int, optional
            Which of several faces, counting from 1 at the left.

        Examples
        --------
        >>> import vfr
        >>> gallery = vfr.Gallery("people.vfr")
        >>> gallery.refuse_moment("Grace Hopper", "talk.mp4", at=3)
        >>> gallery.people()[1].refusals > 0
        True
        """
        stored, (refused, tracklet) = self.exemplars(name), self._moment(source, at, face)
        self._refuse(name, stored, refused)
        self._overrule_labels(name, [(content_of(refused.path), tracklet)], refused=True)

    def remove(self, *names: str) -> None:
        """Erase people, so that nothing of them stays in the file.

        Parameters
        ----------
        *names : str
            Enrolled people. If one is not there, nobody is erased.

        Examples
        --------
        >>> import vfr
        >>> gallery = vfr.Gallery("people.vfr")
        >>> gallery.remove("Grace Hopper")
        >>> list(gallery)
        ['Eileen Collins']
        """
        self._store.remove([clean_name(name) for name in names])
        self._cache.changed(erased=True)

    def drop(self, exemplar: int) -> None:
        """Erase one exemplar or refusal.

        Parameters
        ----------
        exemplar : int
            Its `id`. It must not be a person's only exemplar.

        Examples
        --------
        >>> import vfr
        >>> gallery = vfr.Gallery("people.vfr")
        >>> _ = gallery.enroll_moment("Grace Hopper", "talk.mp4", at=1)
        >>> gallery.drop(2)
        >>> 2 in [one.id for one in gallery.exemplars("Grace Hopper")]
        False
        """
        self._store.drop(exemplar)
        self._cache.changed(erased=True)

    def rename(self, old: str, new: str) -> None:
        """Change a person's name.

        Parameters
        ----------
        old : str
            An enrolled person.
        new : str
            A name that nobody else has.

        Examples
        --------
        >>> import vfr
        >>> gallery = vfr.Gallery("people.vfr")
        >>> gallery.rename("Grace Hopper", "Admiral Hopper")
        >>> list(gallery)
        ['Admiral Hopper', 'Eileen Collins']
        """
        self._store.rename(clean_name(old), clean_name(new))
        self._cache.changed()

    def merge(self, name: str, into: str) -> None:
        """Join two people into one.

        Parameters
        ----------
        name : str
            The person whose name is dropped.
        into : str
            The person who gets their exemplars.

        Examples
        --------
        >>> import vfr
        >>> gallery = vfr.Gallery("people.vfr")
        >>> _ = gallery.enroll_moment("Hopper", "talk.mp4", at=1)
        >>> gallery.merge("Hopper", into="Grace Hopper")
        >>> list(gallery)
        ['Eileen Collins', 'Grace Hopper']
        """
        sides = [self.exemplars(name), self.exemplars(into)]
        self._store.merge(clean_name(name), clean_name(into))
        # The two are now said to be one, so a refusal of either that shows the other no longer holds.
        for own, other in (sides, sides[::-1]):
            if any(one.refused for one in own):
                faces = [one for one in other if not one.refused]
                for note in self._cache.enroller().overrule([*own, *faces], [[one.sample] for one in faces]):
                    logging.getLogger("vfr").warning("%s", note)
        self._cache.changed()

    def convert(
        self, method: str = "neural", *, detector: str = "auto", network: Source | None = None
    ) -> None:
        """Move to another method, detector or network, from the stored pictures.

        Your own calibration is set aside, and holds again after a conversion back.

        Parameters
        ----------
        method : {"auto", "neural", "exemplar", "graph"}, default="neural"
            The new method.
        detector : {"auto", "yunet", "viola-jones"}, default="auto"
            `auto` is YuNet for `neural`, and Viola-Jones for the other methods.
        network : path, optional
            An ArcFace-style ONNX embedder, in place of SFace. It names nobody until `calibrate` has run.

        Examples
        --------
        >>> import vfr
        >>> gallery = vfr.Gallery("people.vfr")
        >>> gallery.convert("exemplar")
        >>> gallery.method
        'exemplar'
        """
        self._store.revision()  # Raises if there is no such gallery.
        device = self._cache.request.device
        models = choose_models(method, detector, network, device)
        convert(self._store, self._cache.models() if self.method else models, models)
        self._cache.request = Request(device=device)
        self._cache.changed(erased=True)

    def calibrate(
        self,
        strangers: Source,
        *,
        threads: int | None = None,
        progress: Progress | None = None,
        on_error: OnError | None = None,
    ) -> int:
        """Refit the statistics of faces to your own strangers.

        Parameters
        ----------
        strangers : path
            A folder of at least 30 different people, with one subfolder or one file each.
        threads : int, optional
            How many to keep busy. By default, one for each CPU that the process may use.
        progress : callable, optional
            Called, from any thread, with a source, the share of it that is done, and the number of
            sources.
        on_error : callable, optional
            Called with each source's error. Without it, the first is raised once the other sources are
            done.

        Returns
        -------
        int
            The number of people in whom a face was found.

        Examples
        --------
        >>> import vfr
        >>> vfr.Gallery("people.vfr").calibrate("people")
        Traceback (most recent call last):
            ...
        vfr.errors.UsageError: calibration needs the faces of at least 30 people, not 2
        """
        models, people = self._cache.models().loaded(), people_in(strangers)
        with failures(on_error) as fail:
            workers = WorkerPool(threads, sum(map(len, people.values())), progress)
            samples = calibrate.gather(models, people, workers, fail)
            self._store.set_calibration(models.spec, calibrate.calibrate(models, samples).arrays())
            self._cache.changed()
        return len(samples)

    def matched_exemplar(self, appearance: Appearance) -> Exemplar | None:
        """Find the exemplar that a named appearance is most like.

        Parameters
        ----------
        appearance : Appearance
            A result of `identify` or `cluster` with this gallery.

        Returns
        -------
        Exemplar or None
            None if the appearance has no name.

        Examples
        --------
        >>> import vfr
        >>> gallery = vfr.Gallery("people.vfr")
        >>> gallery.matched_exemplar(next(vfr.identify(gallery, "talk.mp4"))).id
        2
        """
        if appearance.name is None:
            return None
        exemplars = [one for one in self.exemplars(appearance.name) if not one.refused]
        (best,) = self._pictured([_best_sample(appearance)])
        signatures = (
            self._cache.models().pooler.each([*best.samples, *(e.sample for e in exemplars)]).signatures
        )
        return exemplars[int((signatures[1:] @ signatures[0]).argmax())]

    def _moment(self, source: Source, at: float, face: int | None) -> tuple[EnrolledSource, Tracklet]:
        path = os.fspath(source)
        with single_threaded_libraries():
            tracklets = subjects.at_moment(self._cache.enroller().models, path, WorkerPool(None, 1), at)
        if not (len(tracklets) == 1 if face is None else 1 <= face <= len(tracklets)):
            raise EnrolmentError(
                f"{path}: {len(tracklets)} face(s) at {at:g} s; pick one with --face, from 1 at the left"
            )
        tracklet = tracklets[(face or 1) - 1]
        return EnrolledSource(path, f"{digest(path)} {at:g} {face or 1}", tracklet.samples), tracklet

    def _overrule_labels(
        self, name: str, faces: Iterable[tuple[bytes | None, Tracklet]], *, refused: bool = False
    ) -> None:
        """Drop the labels that an enrolment or a refusal of these faces contradicts: the later one wins."""
        if self._store.has_labels():
            person = self._store.id_of(clean_name(name))
            self._store.unlabel(labelling.contradicted(self._store.labels, faces, person, refused=refused))
            self._cache.changed()

    def _pictured(self, faces: list[_Found]) -> list[EnrolledSource]:
        """The best of these faces, as this gallery describes them, by source."""
        if not faces:
            raise UsageError("no appearance was given")
        models = self._cache.models(like=faces[0].spec)
        # Without its picture, a sample cannot be described again.
        usable = [face for face in faces if face.sample.jpeg or face.spec == models.spec]
        if not usable:
            raise EnrolmentError(
                f"{faces[0].source}: this appearance was stored without its picture, and by another method; "
                "enrol the moment from the video instead"
            )
        usable.sort(key=lambda face: (not face.sample.jpeg, -face.sample.quality))
        by_source: dict[str, list[FaceSample]] = {}
        for path, sample, spec in usable[:MOST_APPEARANCES]:
            by_source.setdefault(path, []).append(
                sample if spec == models.spec else models.renewed(sample, spec)
            )
        return [
            EnrolledSource(
                path,
                hashlib.sha256(b"".join(s.jpeg or s.vector.tobytes() for s in samples)).hexdigest(),
                sorted(samples, key=lambda s: s.time),
            )
            for path, samples in by_source.items()
        ]

    def _refuse(self, name: str, stored: list[Exemplar], face: EnrolledSource) -> None:
        self._add(name, [face], refused=True)
        enrolled = [one for one in stored if not one.refused]
        if ids := refusals.showing(self._cache.models(), enrolled, face.samples):
            logging.getLogger("vfr").warning(
                "this face was enrolled as %r (exemplar %s); the refusal overrules that, and "
                "`vfr gallery drop` erases an exemplar",
                *(name, ", ".join(map(str, ids))),
            )

    def _enrol(self, name: str, sources: Sequence[EnrolledSource], force: bool) -> Enrolment:
        """Add what is usable of one face. It is an error only if nothing is."""
        errors: list[VfrError] = []
        if not (usable := self._cache.enroller().usable(sources, errors.append, force=force)):
            raise errors[0]
        return self._add(name, usable)

    def _add(self, name: str, sources: Sequence[EnrolledSource], *, refused: bool = False) -> Enrolment:
        enrolment = self._cache.enroller().add(Enrolment(clean_name(name)), sources, refused=refused)
        self._cache.changed()
        return enrolment


def _best_sample(appearance: Appearance) -> _Found:
    if appearance.best is None:
        raise UsageError("this appearance carries no picture; pass one from `identify` or `cluster`")
    return _Found(appearance.source, appearance.best, appearance.spec)


def _in_files(appearances: Sequence[Appearance]) -> Iterator[tuple[bytes | None, Tracklet]]:
    content = cache(content_of)
    for one in appearances:
        yield (
            content(one.source),
            Tracklet(one.track, one.start, one.end, [], list(one.boxes), stream=one.stream),
        )


def open_gallery(
    gallery: Gallery | Source | None,
    threads: int | None = None,
    on_error: OnError | None = None,
    **choices: str,
) -> Gallery:
    """A gallery as it is, the file at a path, a folder of people enrolled in memory, or nobody."""
    if isinstance(gallery, Gallery):
        return gallery
    if gallery is None or not Path(gallery).is_dir():
        return Gallery(gallery, **choices)
    people = Gallery(**choices)
    for enrolment in people.enroll_people(gallery, threads=threads, on_error=on_error):
        for note in enrolment.notes:
            logging.getLogger("vfr").warning("note: %s", note)
    return people


def cache_of(
    gallery: Gallery | Source | None, threads: int | None = None, on_error: OnError | None = None
) -> GalleryCache:
    """What searches need of a gallery, which is taken as by `open_gallery`."""
    return open_gallery(gallery, threads, on_error)._cache
