"""From a detected face to a `FaceSample`: alignment, quality and the method's vector."""

from dataclasses import dataclass, replace

from vfr.arrays import Pixels
from vfr.detection.alignment import FaceCrop, landmark_error
from vfr.detection.base import Detector
from vfr.detection.geometry import side
from vfr.detection.quality import quality, visibility
from vfr.features.neural import NeuralFeatures
from vfr.media.frame import Frame
from vfr.method import Method
from vfr.types import LEAST_QUALITY, Detection, FaceSample

# A human face that is this large, frontal and in plain view seldom leaves both networks in doubt.
_LARGE, _FRONTAL = 48, 6.0  # its side, and its `landmark_error`
_DOUBTFUL_SCORE, _DOUBTFUL_CLARITY = 0.87, 0.72


@dataclass(frozen=True)
class FaceEncoder:
    """Aligns, rates and describes faces. This is the costly step, so tracking asks for it sparingly."""

    detector: Detector
    method: Method
    embedder: NeuralFeatures | None = None
    """The method's network, if it has one. It rates a face as it describes it."""

    @property
    def has_embeddings(self) -> bool:
        return self.method.has_embeddings

    def sample(self, frame: Frame, face: Detection, *, mirrored: bool = False) -> FaceSample:
        """Describe one face.

        To a network, a `mirrored` face is a second opinion. To other methods it is just lit differently, so
        they get the face as it is.
        """
        certain = face.score >= 1  # as a caller's own detections are
        face = self.detector.near(frame, face.box, exact=True) or face
        crop = FaceCrop.at(frame, face)
        aligned = crop.aligned()
        if self.embedder:
            vector, clarity = self.embedder.rated(aligned[:, :: -1 if mirrored else 1])
        else:
            vector, clarity = self.method.describe(aligned[None])[0], 1
        human = certain or clarity >= _DOUBTFUL_CLARITY or self._may_be_human(frame, face, crop, aligned)
        rating = min(quality(frame, face, aligned), clarity) if human else LEAST_QUALITY
        return FaceSample(frame.time, rating, vector, crop.jpeg(), crop.landmarks, human)

    def renewed(self, sample: FaceSample, *, realign: bool) -> FaceSample:
        """A stored sample, described again from its picture. `realign` it if another detector found it."""
        crop = FaceCrop.of(sample)
        if realign and (face := self.detector.near(Frame.from_array(crop.picture), crop.box, exact=True)):
            crop = FaceCrop(crop.picture, face.landmarks)
        return replace(sample, vector=self.method.describe(crop.aligned()[None])[0], landmarks=crop.landmarks)

    def _may_be_human(self, frame: Frame, face: Detection, crop: FaceCrop, aligned: Pixels) -> bool:
        """Whether a face of which the embedder makes little may still be a person's, and not an animal's.

        It may if the detector is sure of it, or if it is small, turned, partly hidden or upside down.
        """
        if self.detector.frontal_only or face.score >= _DOUBTFUL_SCORE:
            return True
        if side(face.box) < _LARGE or landmark_error(face.landmarks) > _FRONTAL:
            return True
        if visibility(frame, face, aligned) < 1:
            return True
        upright = self.detector.near(Frame.from_array(crop.picture[::-1, ::-1]), crop.box, exact=True)
        return upright is not None and upright.score >= _DOUBTFUL_SCORE
