"""Sampling policies, and the state that decides when one track is sampled."""

from itertools import pairwise
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracking.scripted import ANN, RATE, Face, Scene, frames, sample
from vfr.tracking.sampling import PATIENCE, SamplingState, replay, thorough
from vfr.tracking.track import TrackUpdate
from vfr.types import TOO_POOR, Detection, Tracklet


def times(tracklet):
    return [one.time for one in tracklet.samples]


def test_thorough_wants_six_samples_ever_further_apart():
    waits = [thorough(Tracklet(1, 0, 1, [sample(0)] * taken)) for taken in range(1, 8)]
    assert waits == pytest.approx([0.2, 0.4, 0.6, 0.8, 1, inf, inf])


@pytest.mark.parametrize(("best", "wait"), [(TOO_POOR * 0.99, inf), (TOO_POOR, 0.4)])
def test_thorough_gives_up_on_a_face_whose_best_sample_is_hopeless(best, wait):
    assert thorough(Tracklet(1, 0, 1, [sample(0, quality=best), sample(1, quality=0.02)])) == wait


@pytest.mark.parametrize(
    ("wait", "taken"), [(0, [1, 2, 3, 4, 5]), (1.5, [1, 3, 5]), (2, [1, 3, 5]), (inf, [1])]
)
def test_replay_takes_the_samples_that_a_policy_would(wait, taken):
    tracklet = replay(lambda tracklet: wait, [sample(time) for time in range(1, 6)])
    assert (tracklet.start, tracklet.end, times(tracklet)) == (1, 5, taken)


@pytest.mark.parametrize(("wait", "taken"), [(0.35, 2), (inf, 1)])
def test_replay_gives_a_photo_its_second_sample_if_that_is_wanted_soon(wait, taken):
    assert len(replay(lambda tracklet: wait, [sample(0), sample(0)]).samples) == taken


@given(st.sets(st.integers(0, 60), min_size=2), st.integers(0, 20))
def test_replay_takes_the_first_sample_after_each_wait(available, wait):
    taken = times(replay(lambda tracklet: wait, [sample(time) for time in sorted(available)]))
    assert taken[0] == min(available)
    for before, after in pairwise([*taken, None]):
        assert after == min((time for time in available if time >= before + max(wait, 1)), default=None)


def states(face_at, seconds, quality=None):
    """One track's state after each frame. With a `quality`, the first frame is its only sample."""
    state = None
    for frame in frames(lambda time: Scene([face_at(time)]), seconds):
        face = face_at(frame.time)
        latest = frame, Detection.from_box(face.box, face.score)
        state = state or SamplingState(Tracklet(1, 0, 0), latest, since=0)
        state.see(TrackUpdate(1, 0, inf, False, latest, face.box, [latest], [], None))
        if quality and not frame.time:
            state.tracklet.samples.append(sample(0, quality=quality))
            state.sampled(latest, inf)
        yield frame.time, state


def first_due(steps):
    return next((time for time, state in steps if state.due(PATIENCE)), None)


def test_a_new_face_is_due_once_patience_runs_out():
    assert first_due(states(lambda time: Face(ANN), 1)) == 5 / RATE


@pytest.mark.parametrize(("seconds", "chosen"), [(1, 0.25), (2, 16 / RATE)], ids=["fresh", "stale"])
def test_the_best_detection_is_chosen_until_it_is_stale(seconds, chosen):
    *_, (_, state) = states(lambda time: Face(ANN, score=0.99 if time == 0.25 else 0.8), seconds)
    assert state.choice()[0].time == chosen


@pytest.mark.parametrize(("quality", "due"), [(0.4, 1), (0.8, None)], ids=["poor", "good"])
def test_a_much_better_detection_is_due_only_while_the_samples_are_poor(quality, due):
    assert first_due(states(lambda time: Face(ANN, score=0.6 if time < 1 else 0.95), 2, quality)) == due


@pytest.mark.parametrize(
    ("fade", "quality", "due"), [(1, 0.8, 0.5), (1, 0.2, 2), (0.5, 0.8, 3), (0.1, 0.8, None)]
)
def test_the_further_a_face_drifts_the_sooner_it_is_checked_and_a_poor_one_later(fade, quality, due):
    assert first_due(states(lambda time: Face(ANN, fade=fade if time else 0), 4, quality)) == due


def test_after_a_drift_the_latest_detection_is_chosen_and_not_the_best():
    *_, (time, state) = states(lambda time: Face(ANN, score=0.99 - time / 10, fade=time), 1, 0.8)
    assert state.best[0].time < state.choice()[0].time == time


def test_a_face_at_rest_leaves_no_growing_record():
    assert max(len(state.drift) for _, state in states(lambda time: Face(ANN), 3, 0.8)) == 1
