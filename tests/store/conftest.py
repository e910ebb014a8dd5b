import shutil

import pytest

from support.galleries import write_faces, write_gallery


@pytest.fixture(scope="session")
def faces(tmp_path_factory):
    return write_faces(tmp_path_factory.mktemp("faces"))


@pytest.fixture(scope="session")
def original(faces, tmp_path_factory):
    return write_gallery(tmp_path_factory.mktemp("original") / "g.vfr", faces)


@pytest.fixture
def path(original, tmp_path):
    """An `exemplar` gallery of "a" and "b", for a test to change."""
    return shutil.copy(original, tmp_path / "g.vfr")
