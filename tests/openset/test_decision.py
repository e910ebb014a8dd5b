"""The open-set decision, on synthetic faces."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openset.synthetic import at_similarity, identities, samples, templates
from vfr.arrays import unit
from vfr.openset.decision import OpenSetClassifier
from vfr.openset.strangers import Strangers

NOBODY = np.empty(0, np.intp)


def classifier_of(calibration, people):
    people = calibration.centred(people)
    return OpenSetClassifier(calibration, people, people[:0], NOBODY, people[:0], NOBODY)


def statuses(classifier, faces, rate=0.01, **options):
    return [
        one.status for one in classifier.decisions(classifier.calibration.centred(faces), rate, **options)
    ]


def false_names(calibration, size, rate=0.01, quality=0.95, at_large=0, **kind):
    """The share of strangers who are named by galleries of their own kind, with `at_large` other people."""
    rng, found = np.random.default_rng(size), []
    for _ in range(4):
        people = np.concatenate([identities(rng, size, **kind), identities(rng, at_large)])
        classifier = classifier_of(calibration, samples(rng, people))
        found += statuses(classifier, samples(rng, identities(rng, 500, **kind), quality), rate)
    return found.count("named") / len(found)


@pytest.mark.parametrize("people", [1, 30, 1000])
@pytest.mark.parametrize("quality", [0.3, 0.95])
@pytest.mark.parametrize("rate", [0.1, 0.01])
def test_strangers_at_large_are_named_at_no_more_than_the_rate(calibration, people, quality, rate):
    assert false_names(calibration, people, rate, quality) <= rate


def test_a_large_gallery_knows_its_strangers_and_is_not_needlessly_strict(calibration):
    assert false_names(calibration, 1000, 0.1) > 0.1 / 5


@pytest.mark.parametrize(
    ("people", "shared"), [(1, 0.3), (3, 0.3), (20, 0.3), (20, 0.6), (20, 1), (300, 0.6)]
)
def test_the_rate_holds_when_everyone_shares_something_new(calibration, people, shared):
    assert false_names(calibration, people, new_kind=shared) <= 0.01


def test_the_rate_holds_for_a_minority_of_the_gallery(calibration):
    assert false_names(calibration, 20, at_large=80, new_kind=0.5) <= 0.01


def test_the_calibration_knows_a_dense_kind_with_no_cohort(calibration):
    rng = np.random.default_rng(0)
    dense, sparse = (calibration.centred(samples(rng, identities(rng, 300, known_kind=k))) for k in (0.4, 0))
    assert np.median(dense.density) > np.median(sparse.density) + 0.04


def test_the_enrolled_are_named_and_the_too_poor_are_unclear(calibration):
    rng = np.random.default_rng(1)
    people = identities(rng, 200, new_kind=0.4)
    classifier = classifier_of(calibration, samples(rng, people))
    good = classifier.decisions(calibration.centred(samples(rng, people, 0.9)), 0.01)
    assert [(one.status, one.people[0]) for one in good] == [("named", row) for row in range(200)]
    assert all(len(one.people) == 5 and (np.diff(one.similarity) <= 0).all() for one in good)
    assert set(statuses(classifier, templates(samples(rng, people).signatures, 0.09))) == {"unclear"}


@pytest.fixture
def lone(calibration):
    """The classifier of one person, and a function that gives faces at these similarities to them."""
    rng = np.random.default_rng(2)
    classifier = classifier_of(calibration, samples(rng, identities(rng, 1)))
    person = classifier.people.signatures[0]
    return classifier, lambda *scores: templates([at_similarity(rng, person, score) for score in scores])


def test_a_near_miss_is_unclear(lone):
    classifier, faces = lone
    assert statuses(classifier, faces(0.6, 0.3, 0.05)) == ["named", "unclear", "unknown"]
    assert statuses(replace(classifier, rules_out=False), faces(0.6, 0.05)) == ["named", "unclear"]


def test_of_two_faces_on_screen_together_the_better_match_has_the_name(lone):
    classifier, faces = lone
    both = faces(0.48, 0.7)
    assert statuses(classifier, both) == ["named", "named"]
    assert statuses(classifier, both, companions=[[1], [0]]) == ["unclear", "named"]
    assert statuses(classifier, both[[0, 0]], companions=[[1], [0]]) == ["named", "named"]
    assert statuses(classifier, faces(0.7, 0.8), companions=[[1], [0]]) == ["named", "named"]


def test_companions_who_all_resemble_the_person_raise_the_threshold(lone):
    classifier, faces = lone
    room = faces(0.45, 0.28, 0.28, 0.28, 0.28)
    assert statuses(classifier, room)[0] == "named"
    assert statuses(classifier, room, companions=[[1, 2, 3, 4], [0], [0], [0], [0]])[0] == "unclear"
    # One companion who keeps coming back is one person.
    assert (
        statuses(classifier, room[[0, 1, 1, 1, 1]], companions=[[1, 2, 3, 4], [0], [0], [0], [0]])[0]
        == "named"
    )


def test_a_second_name_for_the_person_changes_no_chance(lone):
    classifier, faces = lone
    tracks = classifier.calibration.centred(faces(0.4, 0.5, 0.9))
    twice = replace(classifier, people=classifier.people[[0, 0]])
    for one, other in zip(
        classifier.decisions(tracks, 0.01), twice.decisions(tracks, 0.01, lambda *_: 1), strict=True
    ):
        assert (other.status, other.chance) == (one.status, pytest.approx(one.chance, rel=1e-3))


def test_a_face_that_matches_one_source_keeps_its_name_beside_an_unlike_one(lone):
    classifier, faces = lone
    sources = classifier.calibration.centred(faces(1, 0))
    mean = replace(
        classifier, people=classifier.calibration.centred(templates(unit(sources.signatures.sum(0))[None]))
    )
    face = faces(0.48).signatures[0]
    face = templates([face - (face @ sources.signatures[1]) * sources.signatures[1]])
    assert statuses(mean, face) != ["named"]
    assert statuses(replace(mean, sources=sources, source_of=np.zeros(2, np.intp)), face) == ["named"]


def test_nobody_is_named_when_the_method_ranks_another_first(calibration):
    rng = np.random.default_rng(2)
    people = identities(rng, 3)
    classifier, tracks = classifier_of(calibration, samples(rng, people)), samples(rng, people, 0.9)
    assert statuses(classifier, tracks, rank=lambda track, shortlist: 0) == ["named", "unclear", "unclear"]


cohorts = st.lists(st.floats(-8, 20), max_size=30).map(np.float32)


@given(rate=st.floats(1e-5, 0.5), others=cohorts, unlisted=st.integers(0, 10**6), offset=st.floats(0, 2))
def test_the_chance_falls_with_the_z_score_and_the_threshold_inverts_it(rate, others, unlisted, offset):
    count = len(others) + unlisted
    strangers = Strangers(count + 1, offset)
    posterior = strangers.posterior(others, count)
    chances = [strangers.chance(z_score, posterior) for z_score in range(-10, 30)]
    assert (np.diff([1, *chances, 0]) <= 1e-12).all()
    least = strangers.threshold(rate, posterior)
    assert least >= strangers.lowest_threshold(rate)
    assert (
        chances[-1] > rate if least == np.inf else strangers.chance(least, posterior) == pytest.approx(rate)
    )
