"""Rejoining the pieces of a track that was split, once a better sample shows that they are one person."""

from math import inf

from vfr.tracking.identity import CLEAR, Comparison, ZScores, is_hiding
from vfr.types import Box, FaceSample, Tracklet

_LONGEST_WAIT = 15.0  # seconds after its end, for which a piece can be rejoined


class EarlierPieces:
    """The tracklets that were split off one track, held for as long as its face may prove to be theirs.

    A face that turns away matches nobody, and so starts a new tracklet. When it turns back, it matches the
    first again. The pieces between were then the same person too, unless one shows a clear face.
    """

    def __init__(self, z_scores: ZScores) -> None:
        self._z_scores = z_scores
        # Each piece, with the boxes between its end and the next one's start.
        self._held: list[tuple[Tracklet, list[tuple[float, Box]]]] = []

    def hold(self, piece: Tracklet, after: list[tuple[float, Box]]) -> None:
        self._held.append((piece, after))

    def rejoined(self, current: Tracklet, sample: FaceSample) -> Tracklet:
        """The earlier piece that a new sample matches, extended over the `current` one; else that one."""
        for place, (piece, _) in reversed(list(enumerate(self._held))):
            if Comparison(self._z_scores, sample, piece.samples).same_person:
                return self._extended(place, current)
            if piece.best.quality >= CLEAR:
                break
        return current

    def ended(self, last: Tracklet) -> list[Tracklet]:
        """All the pieces of a track that is over."""
        if self._held and is_hiding(last.best, last.end - self._held[-1][0].end):
            last = self._extended(len(self._held) - 1, last)
        return [*self.release(inf), last]

    def release(self, time: float) -> list[Tracklet]:
        """Give up, and return, the pieces that ended too long before this time."""
        over = [piece for piece, _ in self._held if piece.end + _LONGEST_WAIT < time]
        del self._held[: len(over)]
        return over

    def _extended(self, place: int, current: Tracklet) -> Tracklet:
        """A held piece, extended over all later ones. Their samples matched nobody, and are left out."""
        (piece, after), *between = self._held[place:]
        piece.boxes += after
        for one, after in between:
            # What was doubtful as a face may have been the background.
            piece.boxes += [] if one.best.certainty == "doubtful" else one.boxes + after
        piece.boxes, piece.end = piece.boxes + current.boxes, current.end
        del self._held[place:]
        return piece
