"""The one table of recognition methods and face detectors.

Rows name their code as text, so that the command line can list the choices without importing any of it.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from vfr.errors import UsageError

if TYPE_CHECKING:
    from vfr.detection.base import Detector


class MethodRow(NamedTuple):
    """How to build one recognition method, and the detector that it has unless another is chosen."""

    factory: str
    """Returns a `Method`. It is called with a `Network` and a device if `uses_network`, else with nothing."""
    detector: str
    uses_network: bool = False


METHODS = {
    "neural": MethodRow("vfr.exemplar.method:neural_method", "yunet", uses_network=True),
    "exemplar": MethodRow("vfr.exemplar.method:pixel_method", "viola-jones"),
    "graph": MethodRow("vfr.graph.method:GraphMethod", "viola-jones"),
}
# Each is called with a device, and returns a `Detector`.
DETECTORS = {
    "yunet": "vfr.detection.yunet:YuNet",
    "viola-jones": "vfr.detection.viola_jones:ViolaJones",
}
DEFAULT_METHOD = "neural"
DEVICES = ("cpu", "cuda")


def make_detector(name: str, device: str) -> Detector:
    """The detector of this name. `auto` is the default method's."""
    detector: Detector = resolve_name(
        DETECTORS[METHODS[DEFAULT_METHOD].detector if name == "auto" else name]
    )(device)
    return detector


def check_choices(method: str, detector: str, network: object, device: str) -> None:
    """Refuse a name that is not in the table, or a network for a method that has none."""
    for what, value, choices in (
        ("method", method, ("auto", *METHODS)),
        ("detector", detector, ("auto", *DETECTORS)),
        ("device", device, DEVICES),
    ):
        if value not in choices:
            raise UsageError(f"{what} must be one of {', '.join(choices)}, not {value!r}")
    if network is not None and method != "auto" and not METHODS[method].uses_network:
        raise UsageError(f"the {method} method uses no network")
