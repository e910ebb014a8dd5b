"""Giving faces the numbers of their groups: of those that an index holds, or of new ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vfr.arrays import Doubles, Indices
from vfr.openset import grouping
from vfr.openset.calibration import Calibration
from vfr.openset.templates import Templates
from vfr.store.groups import Groups, GroupStore, Member


@dataclass(frozen=True, eq=False)
class Faces:
    """Faces to group. Each array but `apart` has an entry for each."""

    templates: Templates
    screen_time: Doubles
    apart: Indices
    """The pairs of rows that share the screen, and so are different people."""
    people: Indices
    """A number for each name, and -1 for a face without one."""


def numbers(calibration: Calibration, faces: Faces, rate: float) -> Indices:
    """Each face's group, from 1 by falling screen time."""
    nobody = Groups(np.empty(0, np.intp), np.empty((0, grouping.width(calibration)), np.float32), 0)
    return _joined(calibration, faces, rate, np.full(len(faces.people), -1), nobody)


def stored_numbers(
    calibration: Calibration, faces: Faces, rate: float, store: GroupStore, members: Sequence[Member]
) -> Indices:
    """Each face's group in an index. Those that have none join one, or start one, and that is stored."""

    def stored() -> Indices:
        known = store.of_scans({member.scan for member in members})
        return np.array([known.get(member, -1) for member in members], np.intp)

    own = stored()
    if not len(new := np.flatnonzero(own < 0)):
        return own
    earlier = store.totals(calibration)
    joined = _joined(calibration, faces, rate, own, earlier)
    store.add(calibration, [members[row] for row in new.tolist()], faces.templates[new], joined, earlier.last)
    return stored()


def _joined(calibration: Calibration, faces: Faces, rate: float, own: Indices, earlier: Groups) -> Indices:
    """The group of each face whose `own` is -1. The others stand for their `earlier` groups."""
    new, is_old = np.flatnonzero(own < 0), np.isin(own, earlier.numbers)
    if not len(new):
        return new
    rows = np.full(len(own), -1)
    rows[new], rows[is_old] = range(len(new)), len(new) + np.searchsorted(earlier.numbers, own[is_old])
    known = np.concatenate([faces.people[new], np.full(len(earlier.numbers), -1)])
    # A name belongs to the earlier group in which it is most frequent, and a group has one name.
    taken, named = set(), is_old & (faces.people >= 0)
    for (person, row), _ in Counter(
        zip(faces.people[named].tolist(), rows[named].tolist(), strict=True)
    ).most_common():
        if person not in taken and known[row] < 0:
            known[row] = person
            taken.add(person)
    apart = rows[faces.apart[(own[faces.apart] < 0).any(axis=1) & (rows[faces.apart] >= 0).all(axis=1)]]
    labels = grouping.group(calibration, faces.templates[new], rate, apart, known, earlier.totals)

    numbers = np.full(labels.max() + 1, -1)
    numbers[labels[len(new) :]] = earlier.numbers
    # Photos have no time, so among them the number of faces decides.
    screen_time = np.bincount(labels[: len(new)], faces.screen_time[new].clip(1e-3), len(numbers))
    fresh = np.flatnonzero(numbers < 0)
    numbers[fresh[np.argsort(-screen_time[fresh], kind="stable")]] = earlier.last + 1 + np.arange(len(fresh))
    return np.asarray(numbers[labels[: len(new)]])
