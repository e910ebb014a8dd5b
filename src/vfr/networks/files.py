"""Where the networks come from: the folder in `VFR_MODELS`, or the Hugging Face hub."""

import hashlib
import logging
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path

from vfr.errors import MissingModelError, ModelError

_LARGEST_FILE = 2**31  # ONNX's own limit for one file


@dataclass(frozen=True)
class Network:
    """An ONNX file, known by its SHA-256. Without a hub `repository`, `file` is the path of a user's own."""

    file: str
    digest: str
    repository: str | None = None

    @classmethod
    def own(cls, path: str | os.PathLike[str]) -> "Network":
        with _opened(Path(path)) as file:
            return cls(str(Path(path).resolve()), _digest(file))

    def local_path(self) -> Path | None:
        """Where the user keeps the file, if they have said."""
        folder = os.environ.get("VFR_MODELS")
        if self.repository is None and (not folder or os.path.exists(self.file)):  # noqa: PTH110
            return Path(self.file)
        return Path(folder, Path(self.file).name) if folder else None

    @contextmanager
    def checked(self) -> Iterator[BufferedReader]:
        """The open file, downloaded if need be, once its digest has proved right."""
        local = self.local_path()
        # In the hub's cache, the name is only a link to the content.
        path = local or self._download().resolve()
        with _opened(path) as file:
            if _digest(file) != self.digest:
                raise ModelError(
                    f"{path}: corrupt, or another network (its SHA-256 should be {self.digest}); "
                    + ("replace the file" if local else "delete it, and it is downloaded again")
                )
            file.seek(0)
            yield file

    def _download(self) -> Path:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        import huggingface_hub as hub

        where = str(self.repository), self.file
        with suppress(OSError):
            return Path(hub.hf_hub_download(*where, token=False, local_files_only=True))
        url = hub.hf_hub_url(*where)
        try:
            with _silenced(logging.getLogger(hub.__name__)):
                # A download retries for minutes when the hub is out of reach. This asks once.
                hub.get_hf_file_metadata(url, token=False)
                return Path(hub.hf_hub_download(*where, token=False))
        except Exception as error:  # The client passes on its HTTP library's errors, which vary by version.
            host = url.split("/")[2].rpartition("@")[2]
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"HTTP {status}" if status else getattr(error, "strerror", None) or type(error).__name__
            raise MissingModelError(
                f"{self.file}: cannot be downloaded from {host}/{self.repository} ({cause})"
            ) from error


@contextmanager
def _silenced(logger: logging.Logger) -> Iterator[None]:
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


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
    return hashlib.file_digest(file, "sha256").hexdigest()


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
