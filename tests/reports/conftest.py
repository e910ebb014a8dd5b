import os
import subprocess
import sys

import numpy as np
import pytest

import vfr
from support.browser import browser, complaints, page  # noqa: F401
from support.portraits import COLLINS, HOPPER, scene, write_clip, write_people
from vfr.detection.alignment import FaceCrop
from vfr.types import FaceSample


@pytest.fixture(scope="session")
def method():
    return "neural" if "VFR_MODELS" in os.environ else "exemplar"


@pytest.fixture(scope="session")
def gallery(tmp_path_factory, method):
    """Holds Grace Hopper, so that Eileen Collins is a stranger."""
    folder = tmp_path_factory.mktemp("gallery")
    with vfr.Gallery(folder / "people.vfr", method=method) as people:
        people.enroll_people(write_people(folder / "people", [HOPPER]))
    return people


@pytest.fixture(scope="session")
def talk(tmp_path_factory):
    """Collins alone for a second, then Hopper, who drifts to the right, beside her. With sound."""

    def picture(time):
        if time < 1:
            return scene((COLLINS, 160, 120, 70), size=(400, 240))
        return scene(
            (HOPPER, 80 + 20 * time, 120, 70), (COLLINS, 310, 120, 60), background=1, size=(400, 240)
        )

    return write_clip(tmp_path_factory.mktemp("talk") / "a talk #1.mp4", picture, 2.5, rate=16, sound=2.5)


@pytest.fixture(scope="session")
def found(gallery, talk):
    return vfr.cluster(talk, gallery, boxes=True)


@pytest.fixture(scope="session")
def made():
    """Makes an appearance. With `colour`, it has a picture."""

    def make(name=None, start=0.0, end=1.0, *, source="a.mp4", colour=None, **more):
        best = None
        if colour:
            crop = FaceCrop(np.full((40, 40, 3), colour, np.uint8), np.zeros((5, 2), np.float32))
            best = FaceSample(start, 0.5, np.zeros(1, np.float32), crop.jpeg(), crop.landmarks)
        status = "named" if name else "unknown"
        return vfr.Appearance(str(source), 1, status, name, start, end, 0.99, best=best, **more)

    return make


@pytest.fixture
def command(tmp_path):
    """Runs vfr in the test's folder."""

    def run(*arguments, status=0):
        line = [sys.executable, "-m", "vfr", *map(str, arguments)]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert done.returncode == status, done.stderr
        return done

    return run
