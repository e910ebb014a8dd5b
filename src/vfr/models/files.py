"""Locates each network's ONNX file, in `VFR_MODELS` or on the Hugging Face hub, and verifies its digest."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path

from vfr.errors import MissingModelError, ModelError

_LARGEST_FILE = 2**31  # bytes; ONNX's own limit for one file


@dataclass(frozen=True)
class Network:
    """An ONNX file, identified by its SHA-256 `digest`.

    `file` is its name in a hub `repository` or, without one, the path of a user's own network.
    """

    file: str
    digest: str
    repository: str | None = None

    @classmethod
    def own(cls, path: str | os.PathLike[str]) -> Network:
        """The user's own network at this path."""
        resolved = Path(os.path.realpath(path))
        with _opened(Path(path)) as file:
            return cls(str(resolved), _digest_with_weights(file, resolved))

    def local_path(self) -> Path | None:
        """The file's path if the user supplies it, directly or in `VFR_MODELS`, or else None."""
        folder = os.environ.get("VFR_MODELS")
        if self.repository is None and (not folder or os.path.exists(self.file)):  # noqa: PTH110
            return Path(self.file)
        return Path(folder, Path(self.file).name) if folder else None

    @contextmanager
    def checked(self) -> Iterator[BufferedReader]:
        """Open the file, downloading it if need be. Raises `ModelError` if its digest is wrong."""
        local = self.local_path()
        path = local or self._fetched()
        with _opened(path) as file:
            if _digest(file) != self.digest and (
                self.repository or _digest_with_weights(file, path) != self.digest
            ):
                raise ModelError(
                    f"{path}: corrupt, or another network (its SHA-256 should be {self.digest}); "
                    + ("replace the file" if local else "delete it, and it is downloaded again")
                )
            file.seek(0)
            yield file

    def _fetched(self) -> Path:
        from vfr.models import hub

        return hub.fetch(str(self.repository), self.file, self.digest)


def whole_model(file: BufferedReader) -> bytes:
    """An ONNX file's content, with the weights that it keeps in files beside it, such as `.onnx.data`."""
    import onnx

    model = onnx.load_model_from_string(file.read())
    onnx.load_external_data_for_model(model, str(Path(file.name).parent))
    return bytes(model.SerializeToString())


@contextmanager
def _opened(path: Path) -> Iterator[BufferedReader]:
    try:
        # The path may come from a gallery, and a pipe or a device would be read for ever.
        status = path.stat()
        if not (stat.S_ISREG(status.st_mode) and 0 < status.st_size < _LARGEST_FILE):
            raise ModelError(f"{path}: not an ONNX network, which is a file of 1 byte to 2 GB")
        with path.open("rb") as file:
            yield file
    except ModelError:
        raise
    except (FileNotFoundError, NotADirectoryError) as error:
        raise MissingModelError(f"{path}: no such network file") from error
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error


def _digest(file: BufferedReader) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()


def _digest_with_weights(file: BufferedReader, path: Path) -> str:
    """The file's SHA-256 or, if it keeps weights in other files, that of all their digests."""
    import onnx
    from google.protobuf.message import DecodeError

    digests, names = [_digest(file)], set[str]()
    file.seek(0)
    with suppress(DecodeError):  # A file that is not ONNX is reported later, when it is prepared.
        graph = onnx.load_model_from_string(file.read()).graph
        tensors = *graph.initializer, *(attribute.t for node in graph.node for attribute in node.attribute)
        names = {
            entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"
        }
    for name in sorted(names):
        if not (path.parent / name).is_file():
            raise ModelError(f"{path}: its weights are in {name}, which must lie beside it")
        with _opened(path.parent / name) as weights:
            digests.append(_digest(weights))
    return hashlib.sha256(" ".join(digests).encode()).hexdigest() if names else digests[0]


YUNET = Network(
    "face_detection_yunet_2023mar_int8bq.onnx",
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    "opencv/face_detection_yunet",
)
SFACE = Network(
    "face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    "opencv/face_recognition_sface",
)
