"""Loading the compiled modules."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.install

KERNELS = [path.stem for path in Path(__file__).parents[2].glob("src/vfr/_ext/*.pyx") if path.stem != "cpu"]
LIST_MODULES = """
import sys
from vfr import _ext
for kernel in sys.argv[2:]:
    _ext.load(kernel, sys.argv[1])
print(*sys.modules)
"""


def test_no_extension_takes_the_name_of_a_module_of_the_user(level):
    command = [sys.executable, "-c", LIST_MODULES, level, *KERNELS]
    modules = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert {"vfr._ext.support", f"vfr._ext.{level}.sample"} <= modules
    assert not modules & {"support", "cpu", *KERNELS}
