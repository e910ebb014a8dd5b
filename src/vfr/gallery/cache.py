"""What a `Gallery` has loaded from its file, kept in step with the file."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from vfr.errors import GalleryError, MissingModelError, UsageError
from vfr.gallery.enrol import Enroller
from vfr.gallery.matcher import GalleryMatcher
from vfr.gallery.models import Models, choose_models
from vfr.gallery.registry import DEFAULT_METHOD
from vfr.media.files import Source
from vfr.models.files import Network
from vfr.openset.calibration import Calibration
from vfr.store.arrays import Arrays
from vfr.store.gallery import GalleryStore
from vfr.threads import single_threaded_libraries
from vfr.types import ModelSpec


@dataclass(frozen=True)
class Request:
    """The models that the user asked for. They decide a new gallery's, and must agree with an old one's."""

    method: str = "auto"
    detector: str = "auto"
    network: Source | None = None
    device: str = "cpu"


class GalleryCache:
    """A gallery's models, enroller and matcher, each loaded once and renewed when the file changes."""

    def __init__(self, store: GalleryStore, request: Request) -> None:
        self.store, self.request = store, request
        self._locks: dict[int, threading.RLock] = {}
        self._new: Models | None = None
        self._enroller: Enroller | None = None
        self._matcher: GalleryMatcher | None = None
        self._checked, self._changed = 0.0, False
        if spec := store.spec():
            self._recorded(spec, {})

    @property
    def _lock(self) -> threading.RLock:
        """This process's. After `fork`, the parent's locks may be held by threads that are gone."""
        process = os.getpid()
        if process not in self._locks:
            self._enroller = None
        return self._locks.get(process) or self._locks.setdefault(process, threading.RLock())

    def models(self, like: ModelSpec | None = None) -> Models:
        """The file's models. Before the first enrolment they are `like` an index's, or those requested."""
        if spec := self.store.spec():
            return self._recorded(spec, self.store.calibration())
        with self._lock:
            request, in_memory = self.request, self.store.database.path is None
            # A file is never made weak by accident, as by an index that was made without the networks.
            open_choice = request == Request(device=request.device)
            if like and open_choice and (in_memory or like.method == DEFAULT_METHOD):
                self._new = Models(like, request.device)
            if self._new is None:
                self._new = choose_models(request.method, request.detector, request.network, request.device)
            return self._new

    def use(self, models: Models) -> None:
        """Give a gallery that is still empty another's models and calibration."""
        self._new = models
        if models.own_calibration:
            self.store.set_calibration(models.spec, models.own_calibration.arrays())

    def enroller(self) -> Enroller:
        with self._lock:
            models, known = self.models(), self._enroller
            if known is None or known.models.spec != models.spec:
                # Faults in the models, or in the stored vectors, should show before any file is read.
                with self._explained():
                    pooler = models.loaded().pooler
                if self.store.spec() and len(first := self.store.first_vector()):
                    with self._explained():
                        pooler.signatures(first)
                known = self._enroller = Enroller(self.store, models)
            elif models.own_calibration:
                known.models = models
            return known

    def matcher(self, like: ModelSpec | None = None, *, stale_for: float = 0) -> GalleryMatcher:
        """The gallery as it is now. Changes by other objects may go unseen for `stale_for` seconds."""
        with self._lock:
            known, now = self._matcher, time.monotonic()
            if known and now < self._checked + stale_for:
                return known
            if known is None or known.revision != self.store.revision():
                contents = self.store.contents()
                spec = contents.spec
                models = self._recorded(spec, contents.calibration) if spec else self.models(like)
                with self._explained(), single_threaded_libraries():
                    known = self._matcher = GalleryMatcher(models.loaded(), contents)
            self._checked = now
            return known

    def changed(self, *, erased: bool = False) -> None:
        """Note a change. After an erasure, what the enroller remembers of faces goes too."""
        with self._lock:
            self._matcher, self._changed = None, True
            if erased:
                self._enroller = None

    def close(self) -> None:
        """Keep the method's fitted model in the file, if a change has left it without one."""
        with self._lock:
            spec = self.store.spec() if self._changed and self.store.database.path else None
            if spec and (models := self._recorded(spec, {})).method.learns:
                contents = self.store.contents()
                if contents.names and not contents.fitted and contents.spec == spec:
                    vectors = contents.exemplars.vectors
                    with self._explained(), single_threaded_libraries():
                        models.pooler.signatures(vectors[:1])
                        model = models.method.fit(vectors, contents.exemplars.people)
                    self.store.keep_fit(contents.revision, model)
            self._changed, self._matcher, self._enroller = False, None, None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Add the gallery's name to the errors of its models, which know no file."""
        label = self.store.database.label
        try:
            yield
        except GalleryError as error:
            raise self.store.database.error(str(error)) from error
        except MissingModelError as error:
            raise MissingModelError(
                f"{error}; {label} needs it, so set VFR_MODELS to a folder that holds it"
            ) from error

    def _recorded(self, spec: ModelSpec, calibration: Arrays) -> Models:
        try:
            own = Calibration.from_arrays(calibration) if calibration else None
        except (KeyError, ValueError) as error:
            raise self.store.database.error(f"a damaged gallery ({error})") from error
        agreed = self._agreed(spec)
        with self._explained():
            return Models(agreed, self.request.device, own)

    def _agreed(self, spec: ModelSpec) -> ModelSpec:
        """The file's model spec, with the place where the user now keeps its network."""
        request = self.request
        network = None if request.network is None else Network.own(request.network)
        for what, asked, has in (
            (f"the {spec.method} method", request.method, spec.method),
            (f"the {spec.detector} detector", request.detector, spec.detector),
            ("another network", network.digest if network else "auto", spec.network),
        ):
            if asked not in ("auto", has):
                raise UsageError(
                    f"{self.store.database.label}: uses {what}; `vfr gallery convert` changes that"
                )
        return replace(spec, network_file=network.file) if network else spec

    def __reduce__(self) -> tuple[Any, ...]:
        return GalleryCache, (self.store, self.request)
