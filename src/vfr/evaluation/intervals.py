"""95% intervals that resample people, because one person's trials stand or fall together."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv

from vfr.arrays import Indices

RESAMPLES = 2000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def named(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def ratio(parts: ArrayLike, people: ArrayLike, wholes: ArrayLike | None = None) -> Estimate:
    """The sum of `parts` over that of `wholes`, or their mean, with a percentile bootstrap over people."""
    owners = np.unique(people, return_inverse=True)[1]
    weights = None if wholes is None else np.asarray(wholes, float)
    top, bottom = np.bincount(owners, np.asarray(parts, float)), np.bincount(owners, weights)
    if not bottom.any():
        return Estimate(np.nan, np.nan, np.nan)
    top, bottom = top[bottom > 0], bottom[bottom > 0]
    resampled = [draw @ top / (draw @ bottom) for draw in _draws(len(top))]
    return Estimate(float(top.sum() / bottom.sum()), *np.quantile(resampled, [0.025, 0.975]).tolist())


def share(parts: ArrayLike, people: ArrayLike, wholes: ArrayLike | None = None) -> Estimate:
    """A `ratio` from 0 to 1. At either end resampling shows no doubt, so there each person is one trial."""
    estimate = ratio(parts, people, wholes)
    if estimate.value not in (0, 1):
        return estimate
    counted = np.asarray(people) if wholes is None else np.asarray(people)[np.asarray(wholes) > 0]
    doubt = binomial_bound(0, len(np.unique(counted)), 0.975)
    return Estimate(1.0, 1 - doubt, 1.0) if estimate.value else Estimate(0.0, 0.0, doubt)


def binomial_bound(rate: float, trials: int, confidence: float = 0.95) -> float:
    """Clopper and Pearson's upper bound."""
    return float(betaincinv(rate * trials + 1, (1 - rate) * trials, confidence)) if rate < 1 else 1.0


def false_name_bound(strangers: ArrayLike, given: ArrayLike) -> float:
    """A one-sided 95% bound on the share of trials in which a name was `given`; an empty one is none.

    Trials share strangers, and they share the enrolled people whose names are given. So this is the larger
    of the exact bound with one trial a stranger, and of a bootstrap that resamples both kinds of people.
    """
    names: NDArray[Any] = np.asarray(given)
    owners, wrong = np.unique(strangers, return_inverse=True)[1], names != ""
    trials = np.bincount(owners)
    bound = binomial_bound(float(wrong.mean()), len(trials))
    if not wrong.any():
        return bound
    victims = np.unique(names[wrong], return_inverse=True)[1]
    # Among many names, each is drawn a Poisson number of times.
    rng = np.random.default_rng(1)
    resampled = [
        draw[owners[wrong]] @ rng.poisson(1, victims.max() + 1)[victims] / (draw @ trials)
        for draw in _draws(len(trials))
    ]
    return min(max(bound, float(np.quantile(resampled, 0.95))), 1.0)


def _draws(people: int) -> Iterator[Indices]:
    """How often each person occurs in each resample."""
    rng = np.random.default_rng(0)
    return (np.bincount(rng.integers(people, size=people), minlength=people) for _ in range(RESAMPLES))
