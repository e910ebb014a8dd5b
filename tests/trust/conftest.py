import os

import pytest

import vfr
from support.galleries import write_faces, write_gallery
from support.portraits import write_people


@pytest.fixture(scope="session")
def faces(tmp_path_factory):
    return write_faces(tmp_path_factory.mktemp("faces"))


@pytest.fixture(scope="session")
def path(faces, tmp_path_factory):
    """An `exemplar` gallery of "a" and "b", which tests must not change."""
    return write_gallery(tmp_path_factory.mktemp("gallery") / "g.vfr", faces)


@pytest.fixture(scope="session")
def galleries(tmp_path_factory):
    """The two portraits, by the default method and by one that needs no networks."""
    people, made = write_people(tmp_path_factory.mktemp("people")), {}
    for method in ("exemplar", "neural")[: 1 + ("VFR_MODELS" in os.environ)]:
        made[method] = vfr.Gallery(method=method)
        made[method].enroll_people(people)
    return made
