"""The tracker, on scripted detections."""

from dataclasses import dataclass, field
from itertools import pairwise
from math import inf, sin
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracking.scripted import ANN, BOB, RATE, STEP, Face, Scene, ScriptedDetector, frames
from vfr.detection.base import Given
from vfr.errors import MediaError
from vfr.tracking.tracker import Tracker
from vfr.types import Detection


@dataclass
class Track:
    """All the updates of one track."""

    start: float
    first_reported: float
    end: float | None = None
    path: list = field(default_factory=list)
    doubts: list = field(default_factory=list)


def track(script, seconds, detector=None, **options):
    tracker, tracks = Tracker(detector or ScriptedDetector(script), **options), {}
    steps = [(frame.time, tracker.update(frame)) for frame in frames(script, seconds)]
    for time, updates in [*steps, (seconds, tracker.finish(seconds))]:
        for update in updates:
            one = tracks.setdefault(update.track, Track(update.start, time))
            assert one.end is None, "a track that is over has no more updates"
            one.path += update.path
            one.doubts += [update.doubt] if update.doubt else []
            one.end = update.end if update.over else None
    return list(tracks.values())


def spans(tracks):
    return [(round(one.start, 2), round(one.end, 2)) for one in tracks]


def test_a_start_between_two_searches_is_found_by_looking_back():
    (one,) = track(lambda time: Scene([Face(ANN)] * (time > 1.05)), 3)
    assert one.first_reported == 1.5
    assert one.start == 13 / RATE
    assert [time for time, _ in one.path] == [index / RATE for index in range(13, 36)]


def test_looking_back_stops_at_a_cut():
    def script(time):
        return Scene([Face(ANN, detectable=time > 1.4)], room=60 if time < 1.25 else 200)

    assert spans(track(script, 3)) == [(1.25, 3)]


def test_looking_back_reaches_about_a_second():
    (one,) = track(lambda time: Scene([Face(ANN, 60 + 12 * time, detectable=time >= 3)]), 4)
    assert one.start == pytest.approx(2, abs=0.1)


def test_a_face_that_comes_after_the_last_search_is_found_at_the_end():
    assert spans(track(lambda time: Scene([Face(ANN)] * (time >= 1.75)), 2)) == [(1.75, 2)]


@pytest.mark.parametrize("seconds", [1.5, 4], ids=["while it may resume", "long after"])
def test_a_track_ends_when_its_face_left(seconds):
    assert spans(track(lambda time: Scene([Face(ANN)] * (time < 1.25)), seconds)) == [(0, 1.25)]


@pytest.mark.parametrize("speed", [12, 60, 100], ids=lambda speed: f"{speed} px a second")
def test_a_moving_face_is_one_track_whose_boxes_follow_it(speed):
    def script(time):
        return Scene([Face(ANN, 20 + speed * time)])

    (one,) = track(script, 2)
    assert len(one.path) == 2 * RATE
    assert not one.doubts
    for time, box in one.path:
        assert box == pytest.approx(script(time).faces[0].box, abs=2)


def test_a_still_picture_costs_no_more_detection():
    detector = ScriptedDetector(lambda time: Scene([Face(ANN)]))
    assert spans(track(detector.script, 3, detector)) == [(0, 3)]
    assert detector.searches == detector.checks == [0]


def test_a_changing_picture_is_searched_twice_a_second():
    detector = ScriptedDetector(lambda time: Scene([Face(ANN, 20 + 60 * time, detectable=False)]))
    assert track(detector.script, 2 + STEP, detector) == []
    assert detector.searches == [0, 0.5, 1, 1.5, 2]


def test_a_face_that_the_detector_loses_is_followed_by_its_pixels():
    (one,) = track(lambda time: Scene([Face(ANN, 20 + 24 * time, detectable=time < 0.2)]), 3)
    assert one.end == 3
    assert one.path[-1][1] == pytest.approx(Face(ANN, 90).box, abs=2)


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("after", [ANN, BOB], ids=["the same face", "another face"])
def test_a_cut_ends_a_track_although_a_face_is_in_its_place(after, live):
    def script(time):
        return Scene([Face(ANN)]) if time < 1.25 else Scene([Face(after)], room=200)

    assert spans(track(script, 3, live=live)) == [(0, 1.25), (1.25, 3)]


@pytest.mark.parametrize(("live", "reported"), [(False, 15 / RATE), (True, 13 / RATE)])
def test_a_cut_brings_the_search_forward_and_live_does_not_wait_for_it_to_last(live, reported):
    def script(time):
        return Scene([Face(ANN)]) if time < 1.05 else Scene([Face(BOB, 200)], room=200)

    assert track(script, 2, live=live)[1].first_reported == reported


@pytest.mark.parametrize(
    ("white_frames", "expected"), [(1, [(0, 3)]), (4, [(0, 1.25), (1.58, 3)])], ids=["flash", "shot"]
)
def test_a_flash_is_no_cut(white_frames, expected):
    def script(time):
        return Scene([], room=235) if 0 <= round(time * RATE) - 15 < white_frames else Scene([Face(ANN)])

    assert spans(track(script, 3)) == expected


@pytest.mark.parametrize(
    ("back", "x", "live", "tracks"),
    [
        (2.25, 160, False, 1),
        (2.25, 60, True, 1),
        (6, 70, False, 1),
        (6, 160, False, 2),
        (3, 60, True, 2),
        (12, 60, False, 2),
    ],
    ids=["soon, nearby", "soon, live", "later, in place", "later, nearby", "later, live", "much later"],
)
def test_a_track_outlasts_a_short_gap_and_a_longer_one_in_its_place(back, x, live, tracks):
    found = track(
        lambda time: Scene([] if 1 <= time < back else [Face(ANN, 60 if time < 1 else x)]), 13, live=live
    )
    assert (len(found), found[0].start, found[-1].end) == (tracks, 0, 13)


def test_a_face_that_returns_after_another_shot_is_a_new_track():
    def script(time):
        return Scene([] if 1 <= time < 6 else [Face(ANN)], room=200 if 4 <= time < 5 else 60)

    assert spans(track(script, 7)) == [(0, 1), (6, 7)]


def turning_away(time, back=inf):
    """From 1 s on, a face that changes steadily and that the detector is unsure of."""
    away = 1 <= time < back
    return Scene(
        [
            Face(
                ANN,
                60 + 12 * time,
                score=0.6 if away else 0.95,
                fade=0.5 + 0.3 * sin(6 * time) if away else 0,
            )
        ]
    )


def test_weak_detections_carry_a_track_to_the_next_good_one():
    (one,) = track(lambda time: turning_away(time, back=4), 5)
    assert (one.start, one.end, len(one.path)) == (0, 5, 5 * RATE)
    assert one.doubts
    for time, box in one.path:
        assert box == pytest.approx(turning_away(time).faces[0].box, abs=3)


def test_weak_detections_that_lead_to_no_face_are_no_part_of_a_track():
    (one,) = track(turning_away, 5)
    assert one.end == pytest.approx(1, abs=0.2)
    assert one.path[-1][0] < one.end


def test_a_flash_at_the_time_of_a_search_gives_a_face_no_second_track():
    def script(time):
        return Scene([Face(ANN)], room=235 if round(time * RATE) == 12 else 60)

    assert spans(track(script, 3)) == [(0, 3)]


def test_a_fade_is_no_cut():
    assert spans(
        track(lambda time: Scene([Face(ANN)], room=round(220 * 0.7 ** min(max(time * RATE - 12, 0), 4))), 3)
    ) == [(0, 3)]


@pytest.mark.parametrize(("faces", "expected"), [(0, [0, 2, 4, 5, 7]), (1, [0, 5 + 2 * STEP])])
def test_turned_searches_are_made_after_a_cut_and_otherwise_seldom(faces, expected):
    def script(time):
        mover = Face(BOB, 200 + 40 * sin(3 * time), detectable=False)
        return Scene([mover, Face(ANN)][: 1 + faces], room=60 if time < 5 else 200)

    detector = ScriptedDetector(script)
    track(script, 8, detector)
    assert sorted(set(detector.turned_searches)) == pytest.approx(expected)


def test_a_face_that_comes_back_nearby_continues_its_track_in_doubt():
    (one,) = track(lambda time: Scene([] if 1 <= time < 1.75 else [Face(ANN, 60 if time < 1 else 120)]), 3)
    assert one.doubts == [(1, 1.75)]
    assert [time for time, _ in one.path if 1 <= time < 1.75] == []


def test_a_face_that_comes_back_far_away_is_a_new_track():
    tracks = track(lambda time: Scene([] if 1 <= time < 1.25 else [Face(ANN, 20 if time < 1 else 250)]), 3)
    assert spans(tracks) == [(0, 1), (1.25, 3)]


def test_another_face_in_the_same_place_raises_a_doubt():
    (one,) = track(lambda time: Scene([Face(ANN if time < 1.25 else BOB)]), 3)
    assert one.doubts == [(1.25, 1.25)]


def test_faces_that_cross_keep_their_tracks():
    def script(time):
        return Scene([Face(ANN, 40 + 48 * time), Face(BOB, 232 - 48 * time)])

    behind, in_front = track(script, 4)
    assert spans([behind, in_front]) == [(0, 4), (0, 4)]
    assert len(in_front.path) == 4 * RATE
    assert 2 not in dict(behind.path)
    for person, one in enumerate([behind, in_front]):
        time, box = one.path[-1]
        assert box == pytest.approx(script(time).faces[person].box, abs=2)


def test_a_false_detection_starts_no_track():
    (one,) = track(lambda time: Scene([Face(ANN)], false=(Face(BOB, 200, score=0.99),)), 2)
    assert one.path[0][1] == Face(ANN).box


@pytest.mark.parametrize(("score", "tracks"), [(0.7, 0), (0.77, 0), (0.82, 1), (0.9, 1)])
def test_a_weak_detection_starts_a_track_only_if_it_reaches_the_exact_threshold(score, tracks):
    assert len(track(lambda time: Scene([Face(ANN, score=score)]), 1)) == tracks


def test_given_faces_are_taken_at_once_and_their_absence_too():
    detector = ScriptedDetector(lambda time: Scene([Face(ANN)]))
    tracker, face = Tracker(detector), Detection.from_box(Face(ANN).box, 0.1)
    for frame in frames(detector.script, 1):
        tracker.update(frame, Given([face] if 0.25 <= frame.time < 0.75 else []))
    (update,) = tracker.finish(1)
    assert (update.start, update.end) == (0.25, 0.75)
    assert detector.searches == detector.checks == []


def test_a_damaged_source_ends_its_tracks_before_the_error():
    detector = ScriptedDetector(lambda time: Scene([Face(ANN)]))

    def damaged(interval):
        yield from frames(detector.script, 1)
        raise MediaError("cut short")

    steps = []
    with pytest.raises(MediaError, match="cut short"):
        steps.extend(Tracker(detector).follow(SimpleNamespace(frames=damaged, reached=1)))
    frame, (update,) = steps[-1]
    assert (frame, update.over, update.end) == (None, True, 1)


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 24), st.integers(7, 24)), min_size=1, max_size=3))
def test_every_face_that_stays_over_half_a_second_is_one_track_with_its_own_start_and_end(stays):
    def script(time):
        index = round(time * RATE)
        there = [person for person, (first, length) in enumerate(stays) if first <= index < first + length]
        return Scene([Face(person, 136 * person, 48 * person) for person in there])

    # A lost face can be continued from far away, so nobody comes after another has left.
    last = max(first for first, _ in stays)
    stays = [(first, max(length, last + 7 - first)) for first, length in stays]
    tracks = track(script, 4)
    assert sorted((one.start, one.end) for one in tracks) == sorted(
        (first / RATE, (first + length) / RATE) for first, length in stays
    )
    assert all(a < b for one in tracks for (a, _), (b, _) in pairwise(one.path))
