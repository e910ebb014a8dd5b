from graph_accuracy import LBPH, errors, orl_splits
from vfr.graph import GraphRecognizer


def test_orl_errors_are_at_most_half_of_lbphs(data):
    splits = list(orl_splits(data, range(2)))
    assert errors(GraphRecognizer(), splits) <= errors(LBPH(), splits) / 2
