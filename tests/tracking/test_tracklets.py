"""From scripted frames to tracklets: how often faces are sampled, and where a track is split."""

from dataclasses import replace
from itertools import groupby, pairwise
from math import inf

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracking.scripted import (
    ANN,
    BOB,
    PEOPLE,
    RATE,
    STEP,
    Face,
    Scene,
    ScriptedDetector,
    ScriptedEncoder,
    frames,
    z_scores,
)
from vfr.detection.base import Given
from vfr.tracking.tracklets import TrackletBuilder


def once(tracklet):
    return inf


def still(time):
    return Scene([Face(ANN)])


def build(script, seconds, policy=once, encoder=None, **options):
    encoder = encoder or ScriptedEncoder(script)
    builder = TrackletBuilder(ScriptedDetector(script), encoder, z_scores, policy, **options)
    ended = [one for frame in frames(script, seconds) for one in builder.update(frame)]
    return ended + builder.finish(seconds)


def build_from_every_frame(seconds, policy, encoder, **options):
    """One face that is detected in every frame, so that there is always a new detection to sample."""
    detector = ScriptedDetector(still)
    builder = TrackletBuilder(detector, encoder, z_scores, policy, live=True, **options)
    for frame in frames(still, seconds):
        assert builder.update(frame, Given(detector.search(frame))) == []
    (tracklet,) = builder.finish(seconds)
    return tracklet


def story(tracklets):
    """Each tracklet's start and end, and the people that its samples show."""
    return [(one.start, one.end, {int(sample.vector[0]) for sample in one.samples}) for one in tracklets]


@pytest.mark.parametrize("wait", [0.45, 1.2])
def test_the_wait_of_a_policy_is_honoured(wait):
    asked = []

    def policy(tracklet):
        asked.append(tracklet.end)
        return wait

    build_from_every_frame(4, policy, ScriptedEncoder(still))
    gaps = np.diff([time for time in asked if time < 4 - 1.5 * STEP])
    assert len(gaps) >= 2
    assert ((wait <= gaps) & (gaps < wait + STEP)).all()


def test_an_infinite_wait_stops_sampling():
    encoder = ScriptedEncoder(still)
    build_from_every_frame(4, lambda tracklet: 0.1 if len(tracklet.samples) < 3 else inf, encoder)
    assert encoder.mirrored == [False, True, False]


def test_a_face_that_shows_nothing_new_is_sampled_twice_however_many_are_wanted():
    encoder = ScriptedEncoder(still)
    build(still, 4, lambda tracklet: 0.1, encoder)
    assert encoder.mirrored == [False, True]


@pytest.mark.parametrize(("live", "sampled_after"), [(True, 0), (False, 5 / RATE)])
def test_a_live_face_is_sampled_at_first_sight(live, sampled_after):
    asked = []
    build(still, 1, lambda tracklet: asked.append(tracklet.end) or inf, live=live)
    assert asked == [sampled_after]


def test_a_face_that_is_gone_before_its_sample_is_due_still_gets_one():
    assert story(build(lambda time: Scene([Face(ANN)] * (time < 0.25)), 3)) == [(0, 0.25, {ANN})]


def test_a_jump_to_another_person_splits_the_tracklet_and_its_boxes():
    first, second = build(lambda time: Scene([Face(ANN if time < 1.25 else BOB)]), 3, boxes=True)
    assert story([first, second]) == [(0, 1.25, {ANN}), (1.25, 3, {BOB})]
    assert (first.number, second.number) == (1, 2)
    assert [time for time, _ in first.boxes] == [index / RATE for index in range(15)]
    assert [time for time, _ in second.boxes] == [index / RATE for index in range(15, 36)]


@pytest.mark.parametrize(
    ("after", "expected"), [(ANN, [(0, 3, {ANN})]), (BOB, [(0, 1, {ANN}), (1.75, 3, {BOB})])]
)
def test_after_a_gap_only_the_same_person_continues_the_tracklet(after, expected):
    def script(time):
        return Scene([Face(ANN)] if time < 1 else [Face(after, 120)] if time >= 1.75 else [])

    encoder = ScriptedEncoder(script)
    assert story(build(script, 3, encoder=encoder)) == expected
    assert max(encoder.times) >= 1.75


def test_another_face_that_is_too_brief_to_report_is_cut_off_the_end():
    (one,) = build(lambda time: Scene([Face(ANN if time < 1.75 else BOB)]), 2, boxes=True)
    assert story([one]) == [(0, 1.75, {ANN})]
    assert one.boxes[-1][0] < 1.75


@pytest.mark.parametrize(("score", "tracklets"), [(0.86, 1), (0.95, 3)], ids=["lower score", "same score"])
def test_a_face_that_is_briefly_obscured_is_not_taken_for_another(score, tracklets):
    def script(time):
        return Scene([Face(BOB, score=score) if 1 <= time < 1.5 else Face(ANN)])

    assert len(build(script, 3)) == tracklets


@pytest.mark.parametrize(("quality", "tracklets"), [(0.3, 1), (0.8, 3)], ids=["poor", "clear"])
def test_pieces_are_rejoined_unless_a_clear_face_came_between(quality, tracklets):
    def script(time):
        return Scene([Face(BOB if 1 <= time < 3 else ANN)])

    encoder = ScriptedEncoder(script, lambda time: quality if 1 <= time < 3 else 0.8)
    found = build(script, 5, encoder=encoder, boxes=True)
    assert len(found) == tracklets
    assert story(found)[0][2] == {ANN}
    assert [time for one in found for time, _ in one.boxes] == [index / RATE for index in range(5 * RATE)]


@pytest.mark.parametrize(("z_score", "tracklets"), [(3, 2), (5, 1)])
def test_after_a_long_absence_a_poor_face_must_match_well(z_score, tracklets):
    def script(time):
        return Scene([] if 1 <= time < 4 else [Face(ANN)])

    encoder = ScriptedEncoder(script, lambda time: 0.2)
    builder = TrackletBuilder(
        ScriptedDetector(script), encoder, lambda _, others: np.full(len(others), z_score), once
    )
    ended = [one for frame in frames(script, 6) for one in builder.update(frame)]
    assert len(ended + builder.finish(6)) == tracklets


@pytest.mark.parametrize(
    ("first", "later", "kept"),
    [
        ({"certainty": "doubtful"}, {"certainty": "doubtful"}, 0),
        ({}, {"certainty": "doubtful"}, 1),
        ({"certainty": "plain"}, {"human": False}, 1),
    ],
    ids=["never a likely face", "a likely face that is then hidden", "a plain face that then bows"],
)
def test_a_tracklet_needs_a_likely_face_and_one_plain_face_is_enough(first, later, kept):
    class Rating(ScriptedEncoder):
        def sample(self, frame, face, **options):
            return replace(super().sample(frame, face, **options), **(later if self.times[1:] else first))

    detector = ScriptedDetector(still)
    builder = TrackletBuilder(detector, Rating(still), z_scores, lambda tracklet: 0.4)
    for frame in frames(still, 4):
        builder.update(frame, Given(detector.search(frame)))
    assert len(builder.finish(4)) == kept


@pytest.mark.parametrize(
    ("face_at", "seconds", "is_still"),
    [
        (lambda time: Face(ANN), 3, True),
        (lambda time: Face(ANN), 1, False),
        (lambda time: Face(ANN, fade=0.1 + 0.1 * np.sin(2 * time)), 3, False),
    ],
    ids=["a picture", "too brief to tell", "a face that changes a little"],
)
def test_only_a_picture_is_still(face_at, seconds, is_still):
    (one,) = build(lambda time: Scene([face_at(time)]), seconds)
    assert one.still is is_still


def dissolve(time):
    return Scene([Face(ANN, into=BOB, fade=float(np.clip((time - 1) / 3, 0, 1)))])


def test_a_dissolve_is_split_near_its_middle():
    first, second = build(dissolve, 6)
    assert story([first, second]) == [(0, first.end, {ANN}), (first.end, 6, {BOB})]
    assert first.end == pytest.approx(2.5, abs=0.5)


def test_without_embeddings_a_drift_alone_splits_nothing():
    encoder = ScriptedEncoder(dissolve, has_embeddings=False)
    assert story(build(dissolve, 6, encoder=encoder)) == [(0, 6, {ANN, BOB})]


def test_the_best_sample_keeps_its_picture_when_qualities_tie():
    encoder = ScriptedEncoder(still)
    tracklet = build_from_every_frame(2, lambda tracklet: 0, encoder)
    assert len(encoder.times) > len(tracklet.samples) == 12
    assert [one for one in tracklet.samples if one.jpeg] == [tracklet.best]


@settings(max_examples=20)
@given(st.lists(st.sampled_from([0.3, 0.5, 0.7, 0.9]), min_size=2, max_size=30))
def test_a_tracklet_holds_its_twelve_best_samples_and_one_picture(qualities):
    encoder = ScriptedEncoder(still, lambda time: qualities[round(time * RATE)])
    tracklet = build_from_every_frame(len(qualities) / RATE, lambda tracklet: 0, encoder)
    assert sorted(one.quality for one in tracklet.samples) == sorted(qualities)[-12:]
    assert [one for one in tracklet.samples if one.jpeg] == [tracklet.best]


def test_with_pictures_every_sample_stays_whole():
    tracklet = build_from_every_frame(2, lambda tracklet: 0, ScriptedEncoder(still), pictures=True)
    assert [bool(one.jpeg) for one in tracklet.samples] == [True] * 2 * RATE


def test_only_the_faces_of_the_latest_frame_are_in_view():
    def script(time):
        return Scene([Face(ANN), Face(BOB, 200)][: 2 if time < 0.5 else 1])

    builder = TrackletBuilder(ScriptedDetector(script), ScriptedEncoder(script), z_scores, once)
    assert [one for frame in frames(script, 1) for one in builder.update(frame)] == []
    assert [box for _, box in builder.in_view()] == [Face(ANN).box]


@settings(max_examples=20)
@given(st.lists(st.tuples(st.sampled_from(PEOPLE), st.integers(7, 15)), min_size=1, max_size=4))
def test_people_who_take_turns_in_one_place_each_get_their_own_tracklet(turns):
    shown = [person for person, length in turns for _ in range(length)]
    runs = [(person, len(list(run))) for person, run in groupby(shown)]
    edges = pairwise(np.cumsum([0, *(length for _, length in runs)]) / RATE)
    tracklets = build(lambda time: Scene([Face(shown[round(time * RATE)])]), len(shown) / RATE)
    assert story(tracklets) == [(*edge, {person}) for edge, (person, _) in zip(edges, runs, strict=True)]


@pytest.mark.parametrize(
    ("human_until", "live", "kept"),
    [(0, False, 0), (0, True, 0), (0.5, False, 0), (0.5, True, 1), (3, False, 1)],
)
def test_a_tracklet_of_an_animal_is_dropped(human_until, live, kept):
    class Doubting(ScriptedEncoder):
        def sample(self, frame, face, **options):
            return replace(super().sample(frame, face, **options), human=frame.time < human_until)

    detector = ScriptedDetector(still)
    builder = TrackletBuilder(detector, Doubting(still), z_scores, lambda tracklet: 0.4, live=live)
    for frame in frames(still, 4):
        builder.update(frame, Given(detector.search(frame)))
    assert len(builder.in_view()) == len(builder.finish(4)) == kept
