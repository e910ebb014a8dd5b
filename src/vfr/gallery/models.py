"""The detector, method and calibration that a `ModelSpec` names, loaded."""

from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from vfr.detection.base import Detector
from vfr.errors import GalleryError, MissingModelError, ModelError, UsageError
from vfr.features.encoder import FaceEncoder
from vfr.features.neural import NeuralFeatures
from vfr.gallery.registry import DEFAULT_METHOD, DETECTORS, METHODS, check_choices, make_detector
from vfr.media.files import Source
from vfr.method import Method
from vfr.models.files import SFACE, Network
from vfr.openset.calibration import Calibration
from vfr.openset.pooling import TemplatePooler
from vfr.tracking.sampling import SamplingPolicy
from vfr.tracking.tracklets import TrackletBuilder
from vfr.types import FaceSample, ModelSpec


@dataclass(frozen=True)
class Models:
    """The parts that turn frames into face samples and templates. Each is loaded on first use."""

    spec: ModelSpec
    device: str = "cpu"
    own_calibration: Calibration | None = None

    def __post_init__(self) -> None:
        method, detector = self.spec.method, self.spec.detector
        if method not in METHODS or detector not in DETECTORS:
            raise GalleryError(
                f"damaged, or newer: this vfr has no method {method!r} with detector {detector!r}"
            )
        if METHODS[method].uses_network != (self.spec.network is not None):
            raise GalleryError("damaged: its network is not recorded")

    def loaded(self) -> Models:
        """Load the networks now, so that a fault in them is met once and not for every file."""
        detector = self.detector
        if self.spec.network:
            from vfr.models.sessions import load

            load(self._network, "embedder", self.device)
        elif self.device != "cpu" and not detector.uses_network:
            raise UsageError(f"device {self.device}: this gallery's method and detector run only on the CPU")
        return self

    @cached_property
    def detector(self) -> Detector:
        return make_detector(self.spec.detector, self.device)

    @cached_property
    def method(self) -> Method:
        row = METHODS[self.spec.method]
        method: Method = resolve_name(row.factory)(*(self._network, self.device) if row.uses_network else ())
        return method

    @cached_property
    def calibration(self) -> Calibration:
        if self.own_calibration:
            return self.own_calibration
        if self.spec.network not in (None, SFACE.digest):
            raise ModelError(
                f"{self.spec.network_file}: how alike strangers look to this network is not known yet; "
                "run `vfr gallery calibrate` with a folder of strangers"
            )
        return Calibration.shipped(self.spec.method, self.spec.detector)

    @cached_property
    def encoder(self) -> FaceEncoder:
        embedder = NeuralFeatures(self._network, self.device) if self.spec.network else None
        return FaceEncoder(self.detector, self.method, embedder)

    @cached_property
    def pooler(self) -> TemplatePooler:
        return TemplatePooler(self.method, self.calibration)

    def renewed(self, sample: FaceSample, made_by: ModelSpec | None) -> FaceSample:
        """A sample that other models made, described again by these."""
        return self.encoder.renewed(
            sample, realign=made_by is not None and made_by.detector != self.spec.detector
        )

    def tracklet_builder(self, policy: SamplingPolicy, **options: bool) -> TrackletBuilder:
        return TrackletBuilder(self.detector, self.encoder, self.pooler.z_scores, policy, **options)

    @property
    def _network(self) -> Network:
        digest, file = self.spec.network, self.spec.network_file
        if digest == SFACE.digest:
            return SFACE
        if not (digest and file and digest.isalnum()):
            raise GalleryError(
                "made with another network, which is not at hand; `vfr gallery convert` moves it"
            )
        return Network(file, digest)

    def __reduce__(self) -> tuple[Any, ...]:
        return Models, (self.spec, self.device, self.own_calibration)


def choose_models(
    method: str = "auto", detector: str = "auto", network: Source | None = None, device: str = "cpu"
) -> Models:
    """The models for a new gallery, loaded. If a network is missing, the error gives the ways on."""
    check_choices(method, detector, network, device)
    name = DEFAULT_METHOD if method == "auto" else method
    row, own = METHODS[name], None if network is None else Network.own(network)
    digest = (own or SFACE).digest if row.uses_network else None
    spec = ModelSpec(
        name, row.detector if detector == "auto" else detector, digest, own.file if own else None
    )
    try:
        return Models(spec, device).loaded()
    except MissingModelError as error:
        ways_on = "set VFR_MODELS to a folder that holds the networks"
        if not own:
            weaker = "--method graph" if row.uses_network else f"--detector {row.detector}"
            ways_on += f", or use {weaker}, which needs none but names far fewer people"
        raise MissingModelError(f"{error}; {ways_on}") from error
