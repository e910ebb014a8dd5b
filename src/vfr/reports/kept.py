"""A second opinion on the faces that stay visible: one name for a whole track is not proof enough."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from vfr.errors import UsageError
from vfr.faces.detection import Detection
from vfr.faces.geometry import Box
from vfr.media.frame import Frame
from vfr.pipeline.gallery import Gallery, state_of
from vfr.store.records import Sample, clean_name

# Strangers at large reach 3.1 once in a thousand, and those in the same room 4 once in a hundred.
_LIKE_THE_PERSON, _LIKE_THE_LOOK = 3.1, 4.0


class Kept:
    def __init__(self, gallery: Gallery, names: Iterable[str]) -> None:
        self._recogniser = state_of(gallery).recogniser()
        self.names = {clean_name(name) for name in names}
        if missing := self.names.difference(self._recogniser.names):
            raise UsageError(f"nobody in the gallery is called {min(missing)!r}, so they cannot be kept")

    def look(self, frame: Frame, box: Box) -> Sample:
        return replace(self._recogniser.toolkit.sample(frame, Detection.from_box(box, 1)), jpeg=b"")

    def shown_by(self, name: str, looks: Sequence[Sample]) -> list[bool]:
        """Which of one appearance's looks match the person, or the look that is most like the person."""
        recogniser, toolkit = self._recogniser, self._recogniser.toolkit
        profiles = toolkit.profiles([[look] for look in looks])
        person = recogniser.judge.people[[recogniser.names.index(name)]]
        to_person = toolkit.calibration.compare(profiles, person)[:, 0]
        to_best = toolkit.calibration.compare(profiles, profiles[[int(to_person.argmax())]])[:, 0]
        return list((to_person >= _LIKE_THE_PERSON) | (to_best >= _LIKE_THE_LOOK))
