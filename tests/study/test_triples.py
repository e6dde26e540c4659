import numpy as np
import pytest
from scipy import stats

from causallearn_kernels.study.triples import ALTERNATIVES, SCENARIOS, triple


def neighbour_correlation(data):
    """The correlation of the differences in rank of X and of Y, between rows that are neighbours in Z."""
    x, y = stats.rankdata(data[np.argsort(data[:, 2], kind="stable"), :2], axis=0).T
    return np.corrcoef(x[::2] - x[1::2], y[::2] - y[1::2])[0, 1]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_z_confounds_and_explains_all_dependence(scenario):
    data = triple(scenario, rows=20_000, rng=3)
    assert abs(neighbour_correlation(data)) < 0.04
    cells = np.histogram2d(*stats.rankdata(data[:, :2], axis=0).T, bins=4)[0]
    assert stats.chi2_contingency(cells[cells.any(axis=1)][:, cells.any(axis=0)]).pvalue < 1e-6


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_link_survives_conditioning(scenario):
    assert neighbour_correlation(triple(scenario, rows=4000, link="shift", strength=2)) > 0.15


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_without_z_the_pair_is_independent(scenario):
    assert stats.spearmanr(triple(scenario, rows=5000, width=0)).pvalue > 1e-3


@pytest.mark.parametrize(("scenario", "link", "strength"), ALTERNATIVES)
def test_an_alternative_differs_from_its_null_in_y_alone(scenario, link, strength):
    changed = triple(scenario, width=3) != triple(scenario, width=3, link=link, strength=strength)
    assert changed.any(axis=0).tolist() == [False, True, False, False, False]
