"""Finding the unnamed groups that are likely to be more of a person, or of another group."""

import numpy as np
from numpy.typing import NDArray

from vfr.archive.queries import by_key, summary, unnamed_groups
from vfr.archive.records import GroupSummary
from vfr.archive.state import ArchiveState
from vfr.archive.table import lookup
from vfr.arrays import Indices
from vfr.openset import grouping
from vfr.openset.decision import POOR
from vfr.openset.strangers import Strangers
from vfr.openset.templates import Templates

# Merges are sought among this many groups, each by this many of its clearest faces.
_MOST_GROUPS, _MOST_MEMBERS = 300, 30
_BY_CHANCE = 0.05  # how often a stranger's group is offered. At 0.25, most offers are wrong.

Merge = tuple[GroupSummary, GroupSummary]


def likely_merges(state: ArchiveState, count: int) -> list[Merge]:
    """Pairs of an unnamed group and the person, or larger group, that it is most like. Likeliest first."""
    numbers, groups = _largest_groups(state)
    if not len(numbers):
        return []
    classifier, people = state.matcher.classifier, len(state.matcher.names)
    among_groups = classifier.calibration.compare(groups, groups)
    among_groups[np.triu_indices(len(groups))] = -np.inf
    z_scores = np.hstack([classifier.scores(groups, np.arange(people))[1], among_groups])
    z_scores[_denied(state, numbers)] = -np.inf
    least = Strangers(z_scores.shape[1]).threshold(_BY_CHANCE)

    found: list[Merge] = []
    for row in np.argsort(-z_scores.max(axis=1), kind="stable").tolist():
        best, group = int(z_scores[row].argmax()), int(numbers[row])
        if z_scores[row, best] < least or len(found) == count:
            break
        own = state.unnamed_in([group])
        name, other = (
            (state.matcher.names[best], None) if best < people else (None, int(numbers[best - people]))
        )
        theirs = np.flatnonzero(state.matches.people == best) if other is None else state.unnamed_in([other])
        if not state.table.beside(own, theirs).any():
            found.append((summary(state, own, None, group), summary(state, theirs, name, other)))
    return found


def _denied(state: ArchiveState, numbers: Indices) -> NDArray[np.bool_]:
    """For each of these groups, whether a user has said that it is not each person, and then each group."""
    people, places = len(state.matcher.names), np.arange(len(numbers))
    denied = np.zeros((len(numbers), people + len(numbers)), bool)
    faces, persons = state.matches.labelled.rejected.T
    rows = lookup(numbers, places, state.groups[faces])
    denied[rows[rows >= 0], persons[rows >= 0]] = True
    pairs = lookup(numbers, places, np.array(list(state.distinct), np.intp).ravel()).reshape(-1, 2)
    pairs = pairs[(pairs >= 0).all(axis=1)]
    denied[pairs.max(axis=1), people + pairs.min(axis=1)] = True
    return denied


def _largest_groups(state: ArchiveState) -> tuple[Indices, Templates]:
    """Their numbers and templates, by falling screen time."""
    table = state.table
    keys = np.where(table.templates.quality >= POOR, unnamed_groups(state, hidden=False), -1)
    rows, firsts, sizes = by_key(state, keys)
    if not len(rows):
        return rows, table.templates[:0]
    largest = np.argsort(-np.add.reduceat(table.prominence[rows], firsts), kind="stable")[:_MOST_GROUPS]
    members = [rows[firsts[at] : firsts[at] + min(sizes[at], _MOST_MEMBERS)] for at in largest]
    ranks = np.repeat(np.arange(len(members)), list(map(len, members)))
    _, totals = grouping.totals(table.templates[np.concatenate(members)], ranks)
    return keys[rows[firsts[largest]]], grouping.pooled(totals)
