import pytest

from support.portraits import COLLINS, HOPPER, scene, write_clip
from vfr.evaluation import Extractor

SIZE = 256, 208


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    """Two clips of 20 frames of each of two people."""
    folder = tmp_path_factory.mktemp("people")
    for name in HOPPER, COLLINS:
        (folder / name).mkdir()
        for take in 1, 2:

            def picture(time, name=name, take=take):
                return scene((name, 110 + 20 * time, 104, 70 + 6 * take), background=take, size=SIZE)

            write_clip(folder / name / f"{take}.mp4", picture, 1, rate=20)
    return folder


@pytest.fixture(scope="session")
def extractor():
    return Extractor()
