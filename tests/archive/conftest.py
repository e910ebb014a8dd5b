import pytest

from support.archives import footage, named, recorded  # noqa: F401


@pytest.fixture
def gallery(tmp_path):
    return tmp_path / "people.vfr"


@pytest.fixture
def index(tmp_path):
    return tmp_path / "people.index"


@pytest.fixture
def archive(gallery, index, footage):  # noqa: F811
    with named(gallery, index, footage) as archive:
        yield archive
