"""Small archives: real footage of two people, and an index of many made-up ones."""

import shutil

import numpy as np
import pytest

import vfr
from support.portraits import COLLINS, HOPPER, scene, write_clip, write_photo
from vfr.arrays import unit
from vfr.gallery.models import choose_models
from vfr.store.index import IndexStore, Key
from vfr.types import LANDMARKS, FaceSample, Tracklet


def sway(time):
    """A face that does not move would be taken for a poster."""
    return np.sin(3 * time)


def write_footage(folder):
    """Hopper in all three files and longest on screen, Collins in two, and both together in the panel."""
    folder.mkdir()

    def talk(time):
        return scene((HOPPER if time < 3 else COLLINS, 320 + 30 * sway(time), 180, 120, 5 * sway(time)))

    def panel(time):
        return scene(
            (HOPPER, 170, 180 + 15 * sway(time), 100, 9), (COLLINS, 470, 180 - 15 * sway(time), 80, -9)
        )

    write_clip(folder / "talk.mp4", talk, 4, sound=4)
    write_clip(folder / "panel.mp4", panel, 2)
    write_photo(folder / "photo.jpg", scene((HOPPER, 300, 170, 140, -5), background=1))
    return folder


@pytest.fixture(scope="session")
def recorded(networks, tmp_path_factory):
    return write_footage(tmp_path_factory.mktemp("recorded") / "footage")


@pytest.fixture
def footage(recorded, tmp_path):
    """A copy of that, which a test may change."""
    return shutil.copytree(recorded, tmp_path / "footage")


def named(gallery, index, footage):
    """An archive of the footage, in which both groups have their names."""
    archive = vfr.Archive(gallery, index)
    archive.scan(footage)
    for group, name in zip(archive.groups(), (HOPPER, COLLINS), strict=True):
        archive.name_groups([group.group], name)
    return archive


def add_made_up(index, folder, numbers, people=8, faces=12):
    """Index stand-in files, in which face n shows person n % `people`. Some are too noisy to be named."""
    models, store = choose_models(), IndexStore(index)
    store.claim(models.spec)
    identities = unit(np.random.default_rng(0).standard_normal((people, 128), np.float32))
    for number in numbers:
        rng, tracklets = np.random.default_rng([1, number]), []
        for row in range(faces):
            noise = unit(rng.standard_normal(128, np.float32)) * np.float32(rng.uniform(0.6, 2.4))
            start, left = 4.0 * (row // 2), 300 * (row % 2)
            sample = FaceSample(
                start, rng.uniform(0.3, 1), unit(identities[row % people] + noise), rng.bytes(40), LANDMARKS
            )
            boxes = [(start + step, (left, 0, left + 100, 100)) for step in range(4)]
            tracklets.append(Tracklet(row + 1, start, start + 3, [sample], boxes))
        (file := folder / f"{number}.mp4").write_bytes(b"stand-in %d" % number)
        key = Key.of(*store.catalogue.locate([str(file)]), None, None)
        store.put(key, tracklets, models.pooler.uncentred([one.samples for one in tracklets]), boxes=True)


def pieces(appearances):
    """What a search of a file's bytes would find of these faces."""
    found = [
        (one.thumbnail[len(one.thumbnail) // 2 :][:32], one.best.vector[:8].tobytes()) for one in appearances
    ]
    assert found
    return [piece for pair in found for piece in pair]


def left_of(pieces, *files):
    contents = [path.read_bytes() for file in files for path in file.parent.glob(f"{file.name}*")]
    return sum(any(piece in content for content in contents) for piece in pieces)
