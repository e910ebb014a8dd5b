"""A new method or detector takes one file, one row of the table, and its calibration."""

import pytest

import vfr
from support.portraits import COLLINS, HOPPER
from vfr.gallery import registry
from vfr.openset.calibration import Calibration

NEW_FILE = """
from vfr.detection.viola_jones import ViolaJones
from vfr.exemplar import ExemplarMethod
from vfr.features.pixels import INNER_FACE, PixelFeatures

class NewDetector(ViolaJones):
    pass

def new_method():
    return ExemplarMethod("new", PixelFeatures(INNER_FACE))
"""


def test_a_new_method_and_detector(people, tmp_path, monkeypatch):
    (tmp_path / "new_parts.py").write_text(NEW_FILE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(registry.DETECTORS, "own", "new_parts:NewDetector")
    monkeypatch.setitem(registry.METHODS, "new", registry.MethodRow("new_parts:new_method", "own"))
    with pytest.raises(vfr.ModelError, match=r"new-own\.npz is missing"):
        vfr.Gallery(method="new").enroll_people(people)

    fitted = Calibration.shipped("exemplar", "viola-jones")
    monkeypatch.setattr(Calibration, "shipped", lambda method, detector: fitted)
    with vfr.Gallery(path := tmp_path / "g.vfr", method="new") as gallery:
        gallery.enroll_people(people)
    assert [one.name for one in vfr.identify(path, people) if one.name] == [COLLINS, HOPPER]

    monkeypatch.delitem(registry.METHODS, "new")
    with pytest.raises(vfr.GalleryError, match=r"g\.vfr: .* has no method 'new'"):
        vfr.Gallery(path)
