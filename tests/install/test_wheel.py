"""The wheel holds all of the package and nothing else, and runs on any Python and Linux that we name."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from packaging.utils import parse_wheel_filename

from vfr import _ext

pytestmark = pytest.mark.install

SOURCE = Path(__file__).resolve().parents[2] / "src"
BINARY = ".pyd" if sys.platform == "win32" else ".abi3.so"


@pytest.fixture(scope="module")
def wheel(pytestconfig):
    return pytestconfig.getoption("wheel") or pytest.skip("needs --wheel, which `make test` gives")


@pytest.fixture(scope="module")
def packed(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if not name.endswith("/")}


def test_holds_the_source_with_its_stubs_and_data_and_nothing_else(packed):
    expected = {
        path.relative_to(SOURCE).as_posix()
        for suffix in ("py", "pyi", "typed", "npz", "html", "css", "js")
        for path in SOURCE.rglob(f"*.{suffix}")
    }
    assert {"vfr/py.typed", "vfr/_ext/ward.pyi", "vfr/openset/constants/neural-yunet.npz"} <= expected
    assert {name for name in packed if ".dist-info/" not in name and not name.endswith(BINARY)} == expected


def test_holds_the_licence(packed):
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in packed)


def test_holds_every_kernel_at_every_level(packed):
    kernels = {path.stem for path in SOURCE.glob("vfr/_ext/*.pyx")} - {"cpu"}
    assert "ward" in kernels
    # A wheel from this machine must also suit a better CPU.
    levels = ("baseline", "avx2", "avx512") if "avx2" in _ext.LEVELS else _ext.LEVELS
    assert {f"vfr/_ext/{level}/{kernel}{BINARY}" for level in levels for kernel in kernels} <= packed


def test_is_tagged_for_the_stable_abi(wheel):
    *_, tags = parse_wheel_filename(wheel.name)
    assert {tag.abi for tag in tags} == {"abi3"}


@pytest.mark.skipif(sys.platform != "linux", reason="auditwheel is for Linux")
def test_passes_auditwheel(wheel):
    command = [sys.executable, "-m", "auditwheel", "show", "--json", wheel]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert report["overall_tag"].startswith("manylinux_")
    assert not report["external_libs"]
