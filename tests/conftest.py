import os

import pytest
from hypothesis import settings

from support import SHARED
from vfr import _ext

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

if (SHARED / "models").is_dir():
    os.environ.setdefault("VFR_MODELS", str(SHARED / "models"))
os.environ["HF_HUB_OFFLINE"] = "1"


@pytest.fixture(scope="session", params=_ext.LEVELS)
def level(request):
    """Each CPU level that this machine runs, for `vfr._ext.load(kernel, level)`."""
    return request.param


@pytest.fixture(scope="session")
def data():
    """The folder of real videos and photos."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the test data in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def networks():
    if "VFR_MODELS" not in os.environ:
        pytest.skip("needs the two networks, in ../shared/models or VFR_MODELS")
