"""Stored and shipped calibrations."""

import itertools

import numpy as np
import pytest

import vfr
from support.portraits import HOPPER
from vfr.arrays import unit
from vfr.gallery.registry import DETECTORS, METHODS
from vfr.openset.calibration import Calibration
from vfr.store.gallery import GalleryStore


def test_a_gallery_keeps_the_calibration_that_version_0_1_stored(networks, people, tmp_path):
    with vfr.Gallery(tmp_path / "g.vfr") as gallery:
        gallery.enroll_people(people)
    store, axes = GalleryStore(gallery.path), np.eye(2, 128, dtype=np.float32)

    def hopper(mean):
        old = {"axes": axes, "mean": np.float32([mean, 0, 0, 0]), "log_spread": np.float32([-2.3, 0, 0, 0])}
        store.set_calibration(store.spec(), old)
        return next(vfr.identify(gallery.path, people / HOPPER))

    assert (hopper(0).name, hopper(0.8).name) == (HOPPER, None)
    one, other = (unit(gallery.exemplars(name)[0].sample.vector[2:]) for name in gallery)
    assert hopper(0).candidates[1].score == pytest.approx(one @ other, abs=1e-3)


@pytest.mark.parametrize("key", ["axes", "kept", "mean", "centres", "log_shares", "precision", "collapse"])
def test_a_calibration_of_the_wrong_shape_is_refused(calibration, key):
    arrays = calibration.arrays()
    with pytest.raises(ValueError, match="malformed"):
        Calibration.from_arrays(arrays | {key: arrays[key][1:]})


@pytest.mark.parametrize(("method", "detector"), list(itertools.product(METHODS, DETECTORS)))
def test_no_shipped_vector_is_one_persons_face(method, detector):
    """A face has length 1, and a mean of several people's is far shorter."""
    shipped = Calibration.shipped(method, detector)
    assert np.linalg.norm([*shipped.centres, shipped.collapse], axis=1).max() < 0.65
