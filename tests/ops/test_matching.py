import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from mmseg_ext.errors import InputError
from mmseg_ext.ops.matching import SINGLE, match_levels

densities = st.sampled_from([0, 0.03, 0.1, 0.3, 0.6, 1])


@settings(deadline=None, derandomize=True, max_examples=200)
@given(st.integers(0, 2**32), st.integers(1, 18), st.integers(1, 18), densities, densities, st.floats(0, 6))
def test_pairs_and_cost_equal_scipys_optimum(seed, height, width, predicted, labelled, radius):
    random = np.random.default_rng(seed)
    points = np.argwhere(random.random((height, width)) < predicted)
    label = random.random((height, width)) < labelled
    shown = random.random((6, len(points))) < random.random((6, 1))
    distances = cdist(np.argwhere(label), points)
    too_far = 10**7
    costs = np.where(distances <= radius, np.rint(100 * distances), too_far)
    for own, partners in zip(shown, match_levels(points, shown, label, radius), strict=True):
        best = costs[:, own][linear_sum_assignment(costs[:, own])]
        (paired,) = np.nonzero(partners != SINGLE)
        assert own[partners[paired]].all()
        assert len(set(partners[paired])) == len(paired) == np.count_nonzero(best < too_far)
        assert costs[paired, partners[paired]].sum() == best[best < too_far].sum()


def test_a_perfect_pair_is_given_up_for_one_more_pair():
    label = np.array([[False, True, True]])
    shown = np.array([[False, True], [True, True], [False, True]])
    partners = match_levels(np.array([[0, 0], [0, 1]]), shown, label, radius=1)
    assert partners.tolist() == [[1, SINGLE], [0, 1], [1, SINGLE]]


@pytest.mark.parametrize(("radius", "limit"), [(150, "2,666,666 pairs"), (2000, "1,000,000,000 lookups")])
def test_a_long_strip_is_refused_before_the_search(radius, limit):
    label = np.zeros((40, 20000), bool)
    label[20] = True
    with pytest.raises(InputError, match=f"limit of {limit}"):
        match_levels(np.argwhere(label), np.ones((1, 20000), bool), label, radius)


def test_a_search_that_drags_on_is_given_up(monkeypatch):
    monkeypatch.setattr("mmseg_ext.ops.matching.MAX_VISITS", 10)
    label = np.ones((9, 9), bool)
    with pytest.raises(InputError, match="limit of 10 steps"):
        match_levels(np.argwhere(label), np.ones((1, 81), bool), label, 3)
