"""Real galleries in memory, from looks that were extracted before."""

from collections.abc import Mapping, Sequence

from vfr.evaluation.datasets import Item
from vfr.pipeline.enrol import Enroller
from vfr.pipeline.results import Enrolment
from vfr.pipeline.toolkit import Toolkit
from vfr.store.gallery import Contents, GalleryStore, Source
from vfr.store.records import Sample


def enrol(toolkit: Toolkit, looks: Mapping[Item, Sequence[Sample]]) -> Contents:
    """Someone in whose items no face was found is left out."""
    store, people = GalleryStore(None), dict[str, list[Source]]()
    for item, samples in looks.items():
        if samples:
            people.setdefault(item.person, []).append(Source(item.path, item.digest, samples))
    enroller = Enroller(store, toolkit)
    for name, sources in people.items():
        enroller.add(Enrolment(name), sources)
    return store.contents()
