"""Sessions of prepared networks: prepared once a machine, started once a process."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

import platformdirs

from vfr.arrays import Floats
from vfr.errors import ModelError
from vfr.networks import runtime
from vfr.networks.files import Network
from vfr.output import replacing

# Raise this when prepare.py changes what it writes.
_PREPARATION = 2

Role = Literal["detector", "embedder"]


def load(network: Network, role: Role, device: str) -> Callable[[Floats], Floats]:
    """The network as a function, which threads may share."""
    folder = os.environ.get("VFR_CACHE") or platformdirs.user_cache_dir("vfr")
    return _load(network, role, device, network.local_path(), Path(folder))


@cache
def _load(
    network: Network, role: Role, device: str, local_path: Path | None, folder: Path
) -> Callable[[Floats], Floats]:
    # A file that the user points at is checked even when a prepared copy exists.
    published = network.read() if local_path else None
    stem = f"{network.digest[:24]}-{role}-{_PREPARATION}"
    model = _cached(folder, stem)
    if model is None:
        model = _prepared(network, role, published or network.read())
        # Without a writable cache, each run just prepares again.
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with replacing(folder / _file_name(stem, model)) as temporary:
                temporary.write_bytes(model)
    return runtime.start(model, device)


def _file_name(stem: str, model: bytes) -> str:
    return f"{stem}-{zlib.crc32(model):08x}.onnx"


def _cached(folder: Path, stem: str) -> bytes | None:
    for path in folder.glob(f"{stem}-*.onnx"):
        with suppress(OSError):
            model = path.read_bytes()
            if path.name == _file_name(stem, model):
                return model
    return None


def _prepared(network: Network, role: Role, published: bytes) -> bytes:
    from vfr.networks import prepare

    try:
        return prepare.detector(published) if role == "detector" else prepare.embedder(published)
    except Exception as error:  # Neither onnx nor its runtime has a base class for errors.
        raise ModelError(f"{network.file}: not an ONNX network that can run here ({error})") from error
