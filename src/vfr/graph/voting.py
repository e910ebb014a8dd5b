"""From each frame's scores to one decision."""

from collections.abc import Iterable

import numpy as np

from vfr.arrays import Doubles, Floats


def is_clear(scores: Doubles, margin: float) -> bool:
    """Whether the best score leads the second by over `margin` times the mean difference between the others'.

    With fewer than three people nothing shows what a chance lead looks like, so no lead is clear.
    """
    if len(scores) < 3:
        return False
    *others, best = sorted(scores.tolist())
    # In sorted order, a score is added once for each below it and subtracted once for each above.
    total = sum(score * (2 * rank - len(others) + 1) for rank, score in enumerate(others))
    return bool(best - others[-1] > margin * total / (len(others) * (len(others) - 1) / 2))


def vote(frame_scores: Iterable[Doubles], weights: Floats) -> Doubles:
    """Each person's share of the frames' weighted votes, from 0 to 1.

    Up to half an average vote more goes to those with the best mean scores. It settles ties, and orders the
    people without a vote.
    """
    votes = means = np.zeros(1)
    for scores, weight in zip(frame_scores, weights / weights.mean(), strict=True):
        votes = votes + weight * (scores == scores.max())
        means = means + weight * scores / len(weights)
    shares: Doubles = (votes + 0.5 / (1 + means.max() - means)) / (len(weights) + 0.5)
    return shares
