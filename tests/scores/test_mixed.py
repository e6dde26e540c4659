"""Each model of the mixed score against statsmodels, a dense formula or a direct optimisation."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from statsmodels.discrete.discrete_model import MNLogit
from statsmodels.miscmodels.ordinal_model import OrderedModel

import causallearn_kernels as ck
from causallearn_kernels.data.table import as_table
from causallearn_kernels.scores.mixed import continuous, design, discrete
from causallearn_kernels.scores.mixed.filling import filled
from causallearn_kernels.scores.mixed.parents import Designs
from causallearn_kernels.scores.mixed.score import AnswerScore
from causallearn_kernels.scores.mixed.traits import estimate_traits
from causallearn_kernels.scores.mixed.variables import Variable

ROWS = 600
X, OTHER, NOISE = np.random.default_rng(0).normal(size=(3, ROWS))


def family(child, kind):
    """The design of `child` given X, the child, and X's functions as statsmodels wants them."""
    variables = [Variable(np.asarray(child, float), kind), Variable(X, "continuous")]
    return Designs(variables).build([(0, (1,))], variables[:1]), variables[:1], variables[1].functions.T.astype(float)


@pytest.fixture
def flat_prior(monkeypatch):
    monkeypatch.setattr(design, "SCALES", np.array([1e6, 1e6]))
    monkeypatch.setattr(design, "SCALE_PENALTIES", np.zeros(2))


def probit_deviance(levels, functions):
    return -2 * OrderedModel(levels, functions, distr="probit").fit(method="bfgs", maxiter=500, disp=False).llf


def test_the_ordinal_model_is_statsmodels_under_a_flat_prior(flat_prior):
    levels = np.digitize(np.sin(X) + NOISE, [-1, 0, 0.5, 1.5])
    fits = next(discrete.ordinal_fits(*family(levels, "ordinal")[:2], 1e-3))
    assert fits.deviance[0] == pytest.approx(probit_deviance(levels, family(levels, "ordinal")[2]), abs=0.02)


def test_the_hurdle_is_two_of_them(flat_prior, monkeypatch):
    monkeypatch.setattr(discrete, "HURDLE_HINT", -np.inf)
    levels = (OTHER > X**2 - 1) * np.digitize(X + NOISE, [-9, -1, 0, 1])
    own, children, functions = family(levels, "ordinal")
    monkeypatch.setattr(discrete, "COUNT_LEVELS", 2)
    _, _, fits = discrete.ordinal_fits(own, children, 1e-3)
    above = levels > 0
    expected = probit_deviance(above * 1, functions) + probit_deviance(levels[above], functions[above])
    assert fits.deviance[0] == pytest.approx(expected, abs=0.1)
    assert fits.row_deviances(0).sum() == pytest.approx(expected, abs=0.1)


def test_the_multinomial_model_is_statsmodels_under_a_flat_prior(flat_prior):
    pulls = np.array([0 * X, np.tanh(X), np.cos(X), -X / 2]) + np.random.default_rng(1).gumbel(size=(4, ROWS))
    own, children, functions = family(pulls.argmax(axis=0), "nominal")
    expected = -2 * MNLogit(pulls.argmax(axis=0), np.c_[np.ones(ROWS), functions]).fit(disp=False).llf
    assert discrete.nominal_fits(own, children, 1e-3).deviance[0] == pytest.approx(expected, abs=0.05)


def test_laplaces_penalty_is_the_integral_over_the_prior():
    answers, variance = (X + NOISE > 0.3) * 1, 0.4
    effects = discrete.Effects(X[None, None].astype(np.float32), np.array([[1 / variance]]), np.zeros(1))
    fits = discrete._cumulative(effects, answers[None], np.ones((1, ROWS)), 1e-3)

    def profile(slope):
        def deviance(cut):
            return -2 * stats.norm.logcdf((2 * answers - 1) * (slope * X - cut)).sum()

        return optimize.minimize_scalar(deviance).fun

    slopes = np.linspace(0.5, 1.5, 101)
    integrand = np.exp(-np.array([*map(profile, slopes)]) / 2) * stats.norm.pdf(slopes, scale=variance**0.5)
    assert fits.deviance[0] + fits.penalty[0] == pytest.approx(-2 * np.log(np.trapezoid(integrand, slopes)), abs=0.05)


def test_least_squares_costs_the_normal_marginal_likelihood():
    own, _, functions = family(np.sin(2 * X) + NOISE, "continuous")
    target, fit = own.targets[0, 0].astype(float), own.location
    variances = own.prior(own.t_squared(own.targets, own.coordinates(own.targets)))
    covariance = np.eye(ROWS) + functions * variances.variances[0, 0] @ functions.T
    expected = ROWS * np.log(target @ np.linalg.solve(covariance, target)) + np.linalg.slogdet(covariance)[1]
    found = ROWS * np.log(np.square(fit.residuals[0, 0]).sum()) + fit.penalty[0, 0] - variances.choice[0, 0]
    assert variances.variances[0, 0].all()
    assert found == pytest.approx(expected, abs=0.02)


def test_the_fitted_noise_is_the_direct_optimum_and_a_density(monkeypatch):
    monkeypatch.setattr(continuous, "TOLERANCE", 1e-6)
    values = np.exp(NOISE / 2).astype(np.float32)
    pieces = continuous.Pieces(values[None])
    knots = np.append(pieces.knots[0], values.max())
    piece = np.searchsorted(knots[1:-1], values, side="right")

    def deviance(heights):
        steps = np.exp(heights[1:])
        normals = np.interp(values, knots, heights[0] + np.append(0, steps.cumsum()))
        return (normals**2 - 2 * np.log(steps / np.diff(knots))[piece]).sum()

    expected = optimize.minimize(deviance, np.r_[-2, np.zeros(len(knots) - 1)]).fun
    found = continuous._best_steps(pieces.scatter, pieces)[1] + 2 * np.log(pieces.widths) @ pieces.counts
    assert found[0] == pytest.approx(expected, abs=0.2)


def test_the_table_is_the_dirichlet_multinomial():
    a, b = (X > 0) * 1, np.digitize(OTHER, [-0.5, 0.5])
    child = (a + b + (NOISE > 1)) % 3
    variables = [Variable(column * 1.0, "nominal") for column in (child, a, b)]
    fits, margin = discrete.table_fits(variables, [(0, (1, 2))]), np.bincount(child) / ROWS

    def by_prediction(weight):
        seen, total = np.zeros((2, 3, 3)), 0.0
        for i, j, level in zip(a, b, child, strict=True):
            total -= 2 * np.log((seen[i, j, level] + weight * margin[level]) / (seen[i, j].sum() + weight))
            seen[i, j, level] += 1
        return total

    expected = min(map(by_prediction, discrete.CONCENTRATIONS)) + discrete.CONCENTRATION_PENALTY
    assert fits.deviance[0] + fits.penalty[0] == pytest.approx(expected)


def test_polychoric_correlations_maximise_the_bivariate_normal_likelihood():
    first, second = np.digitize(X, [-1, 0, 1.2]), np.digitize(X + NOISE / 2, [-0.5, 0.3])
    counts = pd.crosstab(first, second).to_numpy()
    cuts = [stats.norm.ppf(np.append(0, counts.sum(axis=k).cumsum()) / ROWS).clip(-8, 8) for k in (1, 0)]

    def deviance(rho):
        below = stats.multivariate_normal(cov=[[1, rho], [rho, 1]]).cdf(np.dstack(np.meshgrid(*cuts, indexing="ij")))
        return -(counts * np.log(np.diff(np.diff(below), axis=0).clip(1e-12))).sum()

    expected = optimize.minimize_scalar(deviance, bounds=(0, 0.99), method="bounded").x
    assert estimate_traits(as_table(np.c_[first, second])).correlations[0, 1] == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize(
    ("child", "model"),
    [
        (np.sin(X) + NOISE / 2, "additive"),
        (X + np.exp(NOISE / 2), "additive, fitted noise"),
        (X + NOISE * (1.5 + np.tanh(X)), "additive, changing spread"),
        (np.exp(X + NOISE / 2), "logarithmic"),
        (np.tanh(X + NOISE / 2), "transformed"),
        (np.digitize(X + NOISE, [-1, 0, 1]), "ordinal"),
        ((OTHER > 0) * np.digitize(X + NOISE / 2, np.arange(-3, 3, 0.4)), "hurdle"),
        (np.array([2, 0, 4, 1, 3])[np.digitize(X + NOISE / 2, [-1, -0.3, 0.3, 1])], "multinomial"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_child_gets_its_model(child, model):
    assert ck.MixedScore({"x": X, "y": child}, reading="answers").model("y", "x") == model


def test_a_product_of_parents_is_fitted():
    score = ck.MixedScore({"x": X, "other": OTHER, "y": X * OTHER + NOISE / 2})
    deviance = ROWS * np.log(2 * np.pi * np.e * np.var(NOISE / 2) / np.var(X * OTHER + NOISE / 2))
    assert deviance < score.cost("y", ["x", "other"]) < deviance + 80


@given(st.sampled_from(["mixed", "counts", "interacting", "multiplicative", "nominal"]), st.integers(0, 999))
def test_costs_ignore_their_batch_and_rows_add_up_to_them(kind, seed):
    score = AnswerScore(as_table(ck.simulate(kind, nodes=4, edges=5, rows=300, rng=seed)[0]))
    families = [(0, parents) for size in range(4) for parents in combinations((1, 2, 3), size)] + [(3, (0, 1))]
    costs = score.costs(families)
    assert [score.costs([one])[0] for one in families] == pytest.approx(costs, abs=0.3)
    deviances = score.row_deviances(families).sum(axis=1)
    assert deviances + [score.penalty(one) for one in families] == pytest.approx(costs, abs=3)


def test_filled_cells_are_observed_values_that_keep_the_relation():
    y = np.where(np.random.default_rng(1).random(ROWS) < 0.3, np.nan, X**2 + NOISE / 3)
    values = filled(as_table(np.c_[X, y])).values[:, 1]
    assert np.array_equal(values[~np.isnan(y)], y[~np.isnan(y)])
    assert np.isin(values, y).all()
    assert np.corrcoef(values[np.isnan(y)], X[np.isnan(y)] ** 2)[0, 1] > 0.85
