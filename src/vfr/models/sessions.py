"""Loads a network as a function, caching its prepared graph on disk and its session in the process."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial, reduce
from io import BufferedReader
from pathlib import Path
from typing import Literal

import numpy as np
import platformdirs

from vfr.arrays import Floats
from vfr.errors import ModelError, UsageError
from vfr.models import runtime
from vfr.models.files import Network, whole_model
from vfr.output import replacing

# Raise this when prepare.py changes what it writes.
_PREPARATION = 2
_EMBEDDING_SIZES = range(8, 8193)  # the lengths accepted from a user's own embedder

Role = Literal["detector", "embedder"]


def load(network: Network, role: Role, device: str) -> Callable[[Floats], Floats]:
    """The network as a function, which threads may share."""
    folder = os.environ.get("VFR_CACHE") or platformdirs.user_cache_dir("vfr")
    return _load(network, role, device, network.local_path(), Path(folder))


@cache
def _load(
    network: Network, role: Role, device: str, local_path: Path | None, folder: Path
) -> Callable[[Floats], Floats]:
    runtime.check_device(device)
    stem = f"{network.digest[:24]}-{role}-{_PREPARATION}"
    model: bytes | Path | None = _cached(folder, stem)
    # A file that the user points at is checked even when a prepared copy exists.
    if local_path or not model:
        with network.checked() as file:
            model = model or _saved(folder, stem, _prepared(network, role, file))
    with _blamed_on(network):
        return runtime.start(model, device)


def _file_name(stem: str, pieces: Iterable[bytes]) -> str:
    """The name of a prepared copy. It ends in the content's CRC-32, so that a damaged copy is not used."""
    return f"{stem}-{reduce(lambda checksum, piece: zlib.crc32(piece, checksum), pieces, 0):08x}.onnx"


def _cached(folder: Path, stem: str) -> Path | None:
    """An intact prepared copy in the cache folder, if there is one."""
    with suppress(OSError):
        for path in folder.glob(f"{stem}-*.onnx"):
            with path.open("rb") as file:
                if path.name == _file_name(stem, iter(partial(file.read, 2**18), b"")):
                    return path
    return None


def _saved(folder: Path, stem: str, model: bytes) -> bytes | Path:
    """Write a prepared model to the cache and return its path or, if that fails, the model itself."""
    path = folder / _file_name(stem, [model])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path, overwrite=True) as temporary:
            temporary.write_bytes(model)
    except OSError, UsageError:
        # Without a writable cache, each run just prepares again.
        return model
    return path


def _prepared(network: Network, role: Role, file: BufferedReader) -> bytes:
    from vfr.models import prepare

    with _blamed_on(network):
        published = whole_model(file)
        model = prepare.detector(published) if role == "detector" else prepare.embedder(published)
        if network.repository is None:
            _check_embedder(network, runtime.start(model, "cpu"))
        return model


def _check_embedder(network: Network, embed: Callable[[Floats], Floats]) -> None:
    """Run a user's own embedder once, so that an unsuitable one fails before any of its output is stored."""
    with _blamed_on(network, "does not take a 1x3x112x112 float picture"):
        vector = np.asarray(embed(np.random.default_rng(0).random((1, 3, 112, 112), np.float32) * 255))
    if not (vector.size in vector.shape and vector.size in _EMBEDDING_SIZES):
        raise ModelError(f"{network.file}: gives an array of shape {vector.shape}, which is no embedding")
    if not (np.isfinite(vector).all() and vector.any()):
        raise ModelError(f"{network.file}: its embedding is all zeros, or holds NaN or infinity")


@contextmanager
def _blamed_on(network: Network, fault: str = "not an ONNX network that can run here") -> Iterator[None]:
    """Turn any error into a `ModelError` that names the network's file."""
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # Neither onnx nor its runtime has a base class for errors.
        raise ModelError(f"{network.file}: {fault} ({' '.join(str(error).split()):.300})") from error
