"""Which items train and which are tested. A split depends on the data set and the seed, not on a method."""

from dataclasses import dataclass

import numpy as np

from vfr.errors import UsageError
from vfr.evaluation.datasets import Dataset, Item

CLOSED_SET = ("videos", "photos-to-videos", "photos")
SUBSEQUENCES, SUBSEQUENCE_FRAMES = 20, 100
_NEEDS = {
    "videos": "someone with two videos",
    "photos-to-videos": "someone with a photo and a video",
    "photos": "someone with two photos",
}


@dataclass(frozen=True)
class Probe:
    """A whole item or `length` of its frames, starting at `position`: from 0, the earliest, up to 1."""

    item: Item
    length: int | None = None
    position: float = 0

    def window(self, frames: int) -> tuple[int, int]:
        length = min(self.length or frames, frames)
        first = int(self.position * (frames - length + 1))
        return first, first + length


@dataclass(frozen=True)
class Split:
    protocol: str
    train: list[Item]
    probes: list[Probe]


def fitting_protocol(dataset: Dataset) -> str:
    """The closed-set protocol that suits the data."""
    if dataset.has_roles:
        photos = {
            role: all(i.is_photo for i in dataset.items if i.role == role) for role in ("train", "test")
        }
        return "photos" if photos["test"] else "photos-to-videos" if photos["train"] else "videos"
    # The first of those that test the most people.
    order = ("photos-to-videos", "videos", "photos")
    return max(order, key=lambda name: sum(all(_divide(own, name)) for own in dataset.people.values()))


def divide(
    dataset: Dataset, protocol: str, rng: np.random.Generator | None = None
) -> tuple[list[Item], list[Item]]:
    """Whole items that train, and others to test: by their roles, else at random, else in their order."""
    train, test = [], []
    for own in dataset.people.values():
        if dataset.has_roles:
            theirs = [i for i in own if i.role == "train"], [i for i in own if i.role == "test"]
        else:
            theirs = _divide([own[i] for i in rng.permutation(len(own))] if rng else own, protocol)
        train += theirs[0]
        test += theirs[1]
    return train, test


def _divide(own: list[Item], protocol: str) -> tuple[list[Item], list[Item]]:
    photos, videos = [i for i in own if i.is_photo], [i for i in own if not i.is_photo]
    if protocol == "videos":
        return videos[:1], videos[1:]
    if protocol == "photos":
        half = max(len(photos) // 2, 1)
        return photos[:half], photos[half:]
    return photos, videos


def make_splits(
    dataset: Dataset, protocol: str = "auto", *, seed: int = 0, repeats: int = 1, length: int | None = None
) -> list[Split]:
    """The first split trains on each person's first video or photos; further ones draw them by `seed`.

    With `length`, or under "videos", each test video gives 20 random subsequences.
    """
    chosen = protocol == "auto"
    protocol = fitting_protocol(dataset) if chosen else protocol
    if protocol not in CLOSED_SET:
        raise UsageError(f"protocol must be one of {', '.join(CLOSED_SET)}, not {protocol!r}")
    if repeats < 1 or seed < 0 or (length is not None and length < 1):
        raise UsageError("repeats and length must be at least 1, and seed at least 0")
    length = length or (SUBSEQUENCE_FRAMES if protocol == "videos" else None)
    splits = []
    for repeat in range(repeats):
        rng = np.random.default_rng([seed, repeat])
        train, test = divide(dataset, protocol, rng if repeat else None)
        trained = {item.person for item in train}
        # Someone who never trains is a stranger, and a closed set has none.
        test = [item for item in test if item.person in trained]
        if not test:
            needs = "someone with two videos or photos" if chosen else _NEEDS[protocol]
            needs = "someone with a train and a test file" if dataset.has_roles else needs
            raise UsageError(f"nothing to test: the data set needs {needs}")
        if len(trained) < 2:
            raise UsageError("the data set needs at least two people to train on, each in a subfolder")
        probes = []
        for item in test:
            whole = item.is_photo or not length
            probes += [Probe(item)] if whole else [Probe(item, length, at) for at in rng.random(SUBSEQUENCES)]
        splits.append(Split(protocol, train, probes))
    return splits
