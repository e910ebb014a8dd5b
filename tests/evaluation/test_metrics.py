import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, bootstrap
from sklearn import metrics

from vfr.evaluation import (
    Decisions,
    cmc,
    confusions,
    false_name_bound,
    ranks,
    ratio,
    score_timeline,
    share,
)


def test_a_tie_counts_against_the_true_person():
    assert ranks([[3, 1, 2], [3, 1, 2], [2, 2, 1], [np.nan, 0, 1]], [0, 1, 0, 0]).tolist() == [1, 3, 2, 3]


def test_a_miss_is_within_no_rank():
    assert cmc([1, 1, 3, np.inf], 4).tolist() == [0.5, 0.5, 0.75, 0.75]


def test_cmc_and_confusions_equal_scikit_learns():
    rng = np.random.default_rng(0)
    truth, names = rng.integers(8, size=300), np.array(list("abcdefgh"))
    scores = rng.normal(size=(300, 8)) + np.eye(8)[truth]
    expected = [metrics.top_k_accuracy_score(truth, scores, k=k) for k in range(1, 8)]
    assert cmc(ranks(scores, truth), 7) == pytest.approx(expected)
    matrix = metrics.confusion_matrix(truth, scores.argmax(axis=1)) * (1 - np.eye(8, dtype=int))
    assert set(confusions(names[truth], names[scores.argmax(axis=1)])) == {
        (names[a], names[b], matrix[a, b]) for a, b in zip(*matrix.nonzero(), strict=True)
    }


def test_more_subsequences_of_the_same_people_do_not_narrow_an_interval():
    right, people = np.arange(20) < 12, np.arange(20)
    assert share(right.repeat(50), people.repeat(50)) == pytest.approx(share(right, people))


def test_an_interval_is_scipys_bootstrap_of_the_people():
    rng = np.random.default_rng(0)
    wholes = rng.integers(1, 30, 40)
    parts = rng.binomial(wholes, rng.beta(2, 1, 40))
    expected = bootstrap(
        (parts, wholes), lambda a, b: a.sum() / b.sum(), paired=True, method="percentile", random_state=rng
    )
    assert ratio(parts, np.arange(40), wholes)[1:] == pytest.approx(expected.confidence_interval, abs=0.01)


def test_a_perfect_score_keeps_the_doubt_that_few_people_leave():
    exact = binomtest(5, 5).proportion_ci()
    assert share(np.ones(100), np.arange(100) % 5) == pytest.approx((1, exact.low, 1))
    assert share(np.zeros(100), np.arange(100) % 5) == pytest.approx((0, 0, 1 - exact.low))


def test_the_false_name_bound_counts_strangers_and_not_their_trials():
    assert false_name_bound(np.arange(3000) % 100, [""] * 3000) == pytest.approx(1 - 0.05 ** (1 / 100))
    given = [f"p{i}" if i < 3 else "" for i in range(300)]
    exact = binomtest(3, 300, alternative="less").proportion_ci().high
    assert exact <= false_name_bound(np.arange(300), given) < 1.25 * exact


def test_the_bound_is_wider_when_one_enrolled_person_draws_all_the_false_names():
    spread = false_name_bound(np.arange(1000), [f"p{i}" if i < 50 else "" for i in range(1000)])
    one = false_name_bound(np.arange(1000), ["p" if i < 50 else "" for i in range(1000)])
    assert 0.06 < spread < 0.075
    assert one > 0.1


def test_open_set_figures_of_a_worked_example():
    rows = [
        ("a", "", "a", True, True, True, True),
        ("a", "", "b", True, True, False, True),
        ("b", "", "", True, True, True, True),
        ("b", "", "", False, True, False, True),
        ("c", "", "a", True, False, False, True),
        ("d", "", "", True, False, False, True),
        ("e", "", "", False, False, False, True),
    ]
    measures = Decisions.from_rows(rows).measures()
    expected = {"rank1": 0.5, "right_names": 0.25, "wrong_names": 0.25, "false_names": 0.5, "no_face": 1}
    assert {key: measures[key] for key in expected} == expected


def test_a_timeline_worked_example():
    truth = [("a", 0, 10), ("b", 5, 15), ("stranger", 10, 20)]
    said = [("a", 0, 4), ("a", 2, 6), ("b", 13, 17), (None, 0, 20)]
    timeline = score_timeline(said, truth, ["a", "b"])
    assert (timeline.measures()["precision"], timeline.measures()["recall"]) == (0.8, 0.4)
    alone, pairs = (timeline.with_company([count]).measures() for count in (1, 2))
    assert (alone["precision"], alone["recall"]) == pytest.approx((5 / 7, 1))
    assert (pairs["precision"], pairs["recall"]) == pytest.approx((1, 3 / 15))


SPANS = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 20), st.integers(0, 20)), max_size=8)


@given(SPANS, SPANS)
def test_timeline_scores_equal_scikit_learns_over_seconds(said, truth):
    def seconds(spans):
        return [any(s[0] == name and s[1] <= t < s[2] for s in spans) for name in "abc" for t in range(20)]

    measures = score_timeline(said, truth, "abc").measures()
    for key, score in ("precision", metrics.precision_score), ("recall", metrics.recall_score):
        expected = score(seconds(truth), seconds(said), zero_division=np.nan)
        assert measures[key] == pytest.approx(expected, nan_ok=True)
