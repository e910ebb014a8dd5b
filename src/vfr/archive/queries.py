"""Questions about an archive: who is in it, where, and what is worth a user's decision."""

import numpy as np

from vfr.archive.matches import STATUSES, decide
from vfr.archive.records import Entry, GroupSummary
from vfr.archive.state import ArchiveState
from vfr.arrays import Indices
from vfr.gallery.labelling import Labelled
from vfr.gallery.matcher import GalleryMatcher
from vfr.openset.decision import POOR
from vfr.store.tracklet_rows import STREAM

_FACES = 4  # that stand for a person or group
_BRIEF = 2.0  # seconds on screen, under which a group is minor


def people(state: ArchiveState) -> list[GroupSummary]:
    """Everyone in the gallery, by falling screen time."""
    names = state.matcher.names
    seen = _summaries(state, state.matches.people, names)
    unseen = set(names).difference(one.name for one in seen)
    return seen + [GroupSummary(name, None, 0, 0, 0, (), False) for name in sorted(unseen)]


def groups(state: ArchiveState, *, hidden: bool) -> list[GroupSummary]:
    """The hidden or the other groups that have unnamed faces, by falling screen time, minor ones last."""
    return _summaries(state, unnamed_groups(state, hidden=hidden), None)


def summary(state: ArchiveState, rows: Indices, name: str | None, group: int | None) -> GroupSummary:
    """That of the person or group whose rows these are."""
    table = state.table
    clearest = table.ids[rows[np.argsort(-table.templates.quality[rows], kind="stable")]]
    faces = dict.fromkeys(clearest[_spread(np.array([len(rows)]))[0]].tolist() if len(rows) else ())
    files, seconds = len(np.unique(table.scans[rows])), float(table.screen_time[rows].sum())
    return GroupSummary(name, group, len(rows), files, seconds, tuple(faces), False)


def suggestions(state: ArchiveState) -> Indices:
    """The rows that nearly got a name, the nearest first."""
    rows = np.flatnonzero((state.matches.candidates >= 0) & ~state.is_hidden)
    return rows[np.argsort(state.matches.chance[rows], kind="stable")]


def together(state: ArchiveState, persons: list[int]) -> Indices:
    """The rows of these people that are on screen with each of the others."""
    each, found = [np.flatnonzero(state.matches.people == person) for person in dict.fromkeys(persons)], []
    for own in each:
        rows = own
        for others in each:
            rows = rows if others is own else rows[state.table.beside(rows, others)]
        found.append(rows)
    return np.concatenate(found)


def doubtful_first(state: ArchiveState, rows: Indices) -> Indices:
    """One person's or group's rows, from the least like the others. Confirmed ones come last."""
    faces = state.table.templates[rows]
    # A face is not compared with itself, or the odd one of a few would look typical.
    own = faces.quality * np.einsum("ij,ij->i", faces.signatures, faces.signatures)
    likeness = (faces.signatures @ (faces.quality @ faces.signatures) - own) / (
        faces.quality.sum() - faces.quality
    ).clip(1e-6)
    return rows[np.lexsort((likeness, state.matches.labelled.confirmed[rows]))]


def within_reach(state: ArchiveState, matcher: GalleryMatcher, person: int) -> Indices:
    """The rows that are so like this person of a gallery that its model might name them."""
    classifier = matcher.classifier
    z_scores = classifier.scores(state.table.templates, np.array([person]))[1][:, 0]
    return np.flatnonzero(z_scores >= classifier.strangers.lowest_threshold(state.rate))


def named_by(state: ArchiveState, matcher: GalleryMatcher) -> Indices:
    """The rows that a gallery of one person names, the best match first."""
    rows, none = within_reach(state, matcher, 0), np.empty(0, np.intp)
    rows = rows[~state.is_hidden[rows]]
    unlabelled = Labelled.of(len(state.table), none, none, none)
    decisions = decide(state.index, state.table, matcher, unlabelled, rows, state.rate)
    named = [
        (-one.similarity[0], row) for row, one in zip(rows, decisions, strict=True) if one.status == "named"
    ]
    return np.array([row for _, row in sorted(named)], np.intp)


def faces_of(state: ArchiveState, person: int) -> Indices:
    """The rows that have a person's name, and the unnamed ones of groups that are mostly theirs."""
    state.settle(within_reach(state, state.matcher, person))
    labelled, own = state.matches.labelled, state.matches.people == person
    numbers, counts = np.unique(state.groups[own & (state.groups >= 0)], return_counts=True)
    state.settle(members := np.flatnonzero(np.isin(state.groups, numbers)))
    theirs = numbers[2 * counts >= np.unique(state.groups[members], return_counts=True)[1]]
    unnamed = np.isin(state.groups, theirs) & (state.matches.people < 0)
    unnamed[labelled.rejected[labelled.rejected[:, 1] == person, 0]] = False
    return np.flatnonzero(own | unnamed)


def entries(state: ArchiveState, rows: Indices) -> list[Entry]:
    table, matches = state.table, state.matches
    names: list[str | None] = [*state.matcher.names, None]  # The last is for -1.
    columns = (
        *(
            table.ids,
            table.scans,
            table.numbers // STREAM + 1,
            table.starts.round(3),
            table.ends.round(3),
            table.still,
        ),
        *(matches.statuses, matches.people, matches.labelled.person >= 0, matches.labelled.confirmed),
        *(matches.candidates, state.groups),
    )
    return [
        Entry(
            id, file, table.path(file), stream, start, end, still, STATUSES[status], names[person], by_user,
            confirmed, names[candidate], None if group < 0 else group,
        )
        for id, file, stream, start, end, still, status, person, by_user, confirmed, candidate, group in zip(
            *(column[rows].tolist() for column in columns), strict=True
        )
    ]  # fmt: skip


def unnamed_groups(state: ArchiveState, *, hidden: bool) -> Indices:
    """The group of each row that has no name and is `hidden` or not. -1 for the others."""
    return np.where((state.matches.people < 0) & (state.is_hidden == hidden), state.groups, -1)


def by_key(state: ArchiveState, keys: Indices) -> tuple[Indices, Indices, Indices]:
    """The rows that have a key, by key and the clearest first; where each key's begin; their number."""
    rows = state.table.by_quality[keys[state.table.by_quality] >= 0]
    rows = rows[np.argsort(keys[rows], kind="stable")]
    firsts = np.flatnonzero(np.diff(keys[rows], prepend=-1))
    return rows, firsts, np.diff(firsts, append=len(rows))


def _spread(sizes: Indices) -> Indices:
    """For lists of these lengths, a few places spread over their first two thirds. Some may be the same."""
    steps = np.maximum(2 * sizes // (3 * _FACES), 1)
    return np.minimum(steps[:, None] * np.arange(_FACES), sizes[:, None] - 1)


def _summaries(state: ArchiveState, keys: Indices, names: list[str] | None) -> list[GroupSummary]:
    """One for each key, which is a row of `names` or else a group's number."""
    table, (rows, firsts, sizes) = state.table, by_key(state, keys)
    if not len(rows):
        return []
    seconds, prominence = (
        np.add.reduceat(column[rows], firsts) for column in (table.screen_time, table.prominence)
    )
    owners, stride = np.repeat(np.arange(len(firsts)), sizes), table.scans.max() + 1
    pairs = np.sort(owners * stride + table.scans[rows])
    files = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // stride)
    minor = ((prominence < _BRIEF) | (table.templates.quality[rows[firsts]] < POOR)) & (names is None)
    faces, order = table.ids[rows[firsts[:, None] + _spread(sizes)]], np.lexsort((-prominence, minor))
    return [
        GroupSummary(
            names[key] if names else None,
            None if names else key,
            size,
            in_files,
            time,
            tuple(ids[:size]),
            small,
        )
        for key, size, in_files, time, ids, small in zip(
            *(column[order].tolist() for column in (keys[rows[firsts]], sizes, files, seconds, faces, minor)),
            strict=True,
        )
    ]
