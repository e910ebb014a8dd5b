"""Grouping, on synthetic faces."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from openset.synthetic import at_similarity, identities, samples, templates
from vfr.openset import grouping
from vfr.openset.company import overlapping


def same(labels):
    return labels[:, None] == labels


@given(seed=st.integers(0, 999), people=st.integers(1, 30), each=st.integers(1, 6))
def test_grouping_finds_the_people(calibration, seed, people, each):
    rng = np.random.default_rng(seed)
    owners = rng.permutation(np.arange(people).repeat(each))
    faces = calibration.centred(samples(rng, identities(rng, people)[owners]))
    assert (same(grouping.group(calibration, faces, 1e-4)) == same(owners)).all()


def test_faces_on_screen_together_stay_apart_unless_their_likeness_is_overwhelming(calibration):
    rng = np.random.default_rng(0)
    (face,), together = identities(rng, 1), np.array([[0, 1]])
    similar, mirrored = (
        calibration.centred(templates([face, at_similarity(rng, face, s)])) for s in (0.48, 0.9)
    )
    assert grouping.group(calibration, similar, 0.01).tolist() == [0, 0]
    assert grouping.group(calibration, similar, 0.01, together).tolist() == [0, 1]
    assert grouping.group(calibration, mirrored, 0.01, together).tolist() == [0, 0]


def test_strangers_who_all_share_something_stay_apart(calibration):
    rng = np.random.default_rng(1)
    faces = calibration.centred(samples(rng, identities(rng, 300, new_kind=0.5)))
    assert len(set(grouping.group(calibration, faces, 0.01))) >= 297


def test_two_large_groups_of_lookalikes_stay_apart(calibration):
    rng = np.random.default_rng(2)
    (one,), owners = identities(rng, 1), np.arange(2).repeat(30)
    people = one, at_similarity(rng, one, 0.42)
    faces = calibration.centred(templates([at_similarity(rng, people[owner], 0.75) for owner in owners]))
    assert (same(grouping.group(calibration, faces, 0.01)) == same(owners)).all()


def test_faces_that_are_too_poor_stay_alone(calibration):
    faces = templates(identities(np.random.default_rng(3), 1).repeat(4, axis=0), [1, 1, 0.05, 0.05])
    labels = grouping.group(calibration, calibration.centred(faces), 0.01, np.array([[0, 2]]))
    assert labels.tolist() == [0, 0, 1, 2]


def test_known_people_keep_together_and_apart(calibration):
    rng = np.random.default_rng(4)
    faces = calibration.centred(samples(rng, identities(rng, 2)[[0, 0, 1, 1]], 0.95))
    labels = grouping.group(calibration, faces, 0.001, known=np.array([0, 1, 1, -1]))
    assert labels[0] != labels[1] == labels[2]


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 9)), max_size=12))
def test_overlapping_finds_every_pair_that_shares_time(pieces):
    spans = [(start, start + length) for start, length in pieces]
    expected = {
        (a, b)
        for b in range(len(spans))
        for a in range(b)
        if min(spans[a][1], spans[b][1]) > max(spans[a][0], spans[b][0])
    }
    assert {tuple(sorted(pair)) for pair in overlapping(spans).tolist()} == expected
