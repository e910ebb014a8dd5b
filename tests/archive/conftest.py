import shutil

import pytest

from support.archives import named, write_footage


@pytest.fixture(scope="session")
def recorded(networks, tmp_path_factory):
    return write_footage(tmp_path_factory.mktemp("recorded") / "footage")


@pytest.fixture
def footage(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "footage")


@pytest.fixture
def gallery(tmp_path):
    return tmp_path / "people.vfr"


@pytest.fixture
def index(tmp_path):
    return tmp_path / "people.index"


@pytest.fixture
def archive(gallery, index, footage):
    with named(gallery, index, footage) as archive:
        yield archive
