"""Where the networks come from: the folder in `VFR_MODELS`, or the Hugging Face hub."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from vfr.errors import MissingModelError, ModelError


@dataclass(frozen=True)
class Network:
    """An ONNX file, known by its SHA-256. Without a hub `repository`, `file` is the path of a user's own."""

    file: str
    digest: str
    repository: str | None = None

    @classmethod
    def own(cls, path: str | os.PathLike[str]) -> "Network":
        return cls(str(Path(path).resolve()), hashlib.sha256(_read(Path(path))).hexdigest())

    def local_path(self) -> Path | None:
        """Where the user keeps the file, if they have said."""
        folder = os.environ.get("VFR_MODELS")
        if self.repository is None and (not folder or Path(self.file).exists()):
            return Path(self.file)
        return Path(folder, Path(self.file).name) if folder else None

    def read(self) -> bytes:
        path = self.local_path() or self._download()
        content = _read(path)
        if hashlib.sha256(content).hexdigest() != self.digest:
            raise ModelError(
                f"{path}: corrupt, or another network (its SHA-256 should be {self.digest}); replace the file"
            )
        return content

    def _download(self) -> Path:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(str(self.repository), self.file))
        except Exception as error:  # The client passes on its HTTP library's errors, which vary by version.
            raise MissingModelError(
                f"{self.file}: cannot be downloaded from huggingface.co/{self.repository}"
            ) from error


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError as error:
        raise MissingModelError(f"{path}: no such network file") from error
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error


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
