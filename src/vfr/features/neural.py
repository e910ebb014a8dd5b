"""Face embeddings from SFace, or from a user's own ArcFace-style network."""

from dataclasses import dataclass

import numpy as np

from vfr.arrays import Floats, Pixels, unit
from vfr.detection.quality import ramp
from vfr.errors import ModelError
from vfr.models.files import SFACE, Network

# The length of an SFace embedding that tells nothing of identity, and that of a good photo's.
_SFACE_LENGTHS = 5.0, 11.5


@dataclass(frozen=True)
class NeuralFeatures:
    """Computes face embeddings with an ONNX network."""

    network: Network = SFACE
    device: str = "cpu"

    def describe(self, crops: Pixels) -> Floats:
        """One unit vector for each aligned RGB crop of `(n, 112, 112, 3)`."""
        return unit(self._embed(crops))

    def rated(self, crop: Pixels) -> tuple[Floats, float]:
        """One crop's unit vector, and its clarity: how much the network makes of the face, from 0 to 1.

        That shows in the length of the embedding. Its scale is known only for SFace, so others' clarity is 1.
        """
        (embedding,) = self._embed(crop[None])
        known = self.network.digest == SFACE.digest
        return unit(embedding), ramp(float(np.linalg.norm(embedding)), *_SFACE_LENGTHS) if known else 1

    def _embed(self, crops: Pixels) -> Floats:
        from vfr.models.sessions import load

        embed = load(self.network, "embedder", self.device)
        planar = crops.transpose(0, 3, 1, 2)[:, None]
        try:
            # One at a time: a batch is no faster on a CPU, and many networks fix its size at 1.
            vectors = [embed(np.ascontiguousarray(crop, np.float32)).ravel() for crop in planar]
        except Exception as error:  # The runtime's errors have no base class.
            raise ModelError(
                f"{self.network.file}: does not embed a 1x3x112x112 picture ({error})"
            ) from error
        return np.array(vectors, np.float32)

    def signatures(self, vectors: Floats) -> Floats:
        """Embeddings are already unit vectors, so they are their own signatures."""
        return vectors
