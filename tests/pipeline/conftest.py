import pytest

import vfr
from support.portraits import write_people


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("people"))


@pytest.fixture(scope="session")
def both(networks, people):
    """A `neural` gallery of the two portraits, which tests must not change."""
    gallery = vfr.Gallery()
    gallery.enroll_people(people)
    return gallery
