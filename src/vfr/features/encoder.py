"""From a detected face to a `FaceSample`: alignment, quality and the method's vector."""

from dataclasses import dataclass, replace

from vfr.arrays import Pixels
from vfr.detection.alignment import FaceCrop, landmark_error
from vfr.detection.base import Detector
from vfr.detection.confirm import redetected
from vfr.detection.geometry import side
from vfr.detection.quality import quality, visibility
from vfr.detection.roll import levelled
from vfr.features.neural import NeuralFeatures
from vfr.media.frame import Frame
from vfr.method import Method
from vfr.types import LEAST_QUALITY, Certainty, Detection, FaceSample

# A human face that is this large, frontal and in plain view seldom leaves both networks in doubt.
_LARGE, _FRONTAL = 48, 6.0  # its side, and its `landmark_error`
_DOUBTFUL_SCORE, _DOUBTFUL_CLARITY = 0.87, 0.72
_PLAIN_SCORE = 0.89  # No animal has reached this.
_LEAST_CLARITY = 0.2  # Hands, collars and shelves stay below this.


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
        given = face.score >= 1  # as a caller's own detections are, which come without a roll
        if given:
            face = redetected(self.detector, frame, face) or face
        face = levelled(self.detector, frame, face.box, face.roll) or face
        crop = FaceCrop.at(frame, face)
        aligned = crop.aligned()
        if self.embedder:
            vector, clarity = self.embedder.rated(aligned[:, :: -1 if mirrored else 1])
        else:
            vector, clarity = self.method.describe(aligned[None])[0], 1
        human = given or clarity >= _DOUBTFUL_CLARITY or self._may_be_human(frame, face, aligned)
        rating = min(quality(frame, face, aligned), clarity) if human else LEAST_QUALITY
        certainty: Certainty = "likely"
        if clarity >= _DOUBTFUL_CLARITY and face.score >= _PLAIN_SCORE:
            certainty = "plain"
        elif clarity < _LEAST_CLARITY and face.score < self.detector.thresholds.sure and not given:
            certainty = "doubtful"
        return FaceSample(frame.time, rating, vector, crop.jpeg(), crop.landmarks, human, certainty)

    def renewed(self, sample: FaceSample, *, realign: bool) -> FaceSample:
        """A stored sample, described again from its picture. `realign` it if another detector found it."""
        crop = FaceCrop.of(sample)
        if realign and (face := levelled(self.detector, Frame.from_array(crop.picture), crop.box, 0)):
            crop = FaceCrop(crop.picture, face.landmarks)
        return replace(sample, vector=self.method.describe(crop.aligned()[None])[0], landmarks=crop.landmarks)

    def _may_be_human(self, frame: Frame, face: Detection, aligned: Pixels) -> bool:
        """Whether a face of which the embedder makes little may still be a person's, and not an animal's.

        It may if the detector is sure of it, or if it is small, turned or partly hidden.
        """
        if self.detector.frontal_only or face.score >= _DOUBTFUL_SCORE:
            return True
        if side(face.box) < _LARGE or landmark_error(face.landmarks) > _FRONTAL:
            return True
        return visibility(frame, face, aligned) < 1
