"""The links against scipy's distributions, and the derivatives against finite differences."""

import numpy as np
import pytest
from scipy import stats

from causallearn_kernels.scores.newton import FAR
from causallearn_kernels.scores.ordinal.cells import Counter
from causallearn_kernels.scores.ordinal.likelihood import cell_terms, gradient, information
from causallearn_kernels.scores.ordinal.links import LINKS

NOISE = {
    "probit": stats.norm,
    "logit": stats.logistic,
    "cloglog": stats.gumbel_l,
    "loglog": stats.gumbel_r,
    "cauchit": stats.cauchy,
}


@pytest.mark.parametrize("name", LINKS)
def test_links_are_scipys_distributions(name):
    link, noise, t = LINKS[name], NOISE[name], np.linspace(-2.5, 2.5, 11)
    assert np.exp(link.log_mass(t, t + 0.7)) == pytest.approx(noise.cdf(t + 0.7) - noise.cdf(t))
    assert link.log_density(t) == pytest.approx(noise.logpdf(t))
    assert link.quantile(noise.cdf(t)) == pytest.approx(t, abs=1e-8)


@pytest.mark.parametrize("name", LINKS)
def test_both_far_tails_keep_their_precision(name):
    link, noise, t, far = LINKS[name], NOISE[name], np.array([6.0, 40.0, 60.0]), np.full(3, FAR)
    with np.errstate(divide="ignore"):
        assert link.log_mass(t, far) == pytest.approx(noise.logsf(t), rel=1e-9)
        assert link.log_mass(-far, -t) == pytest.approx(noise.logcdf(-t), rel=1e-9)


@pytest.mark.parametrize("name", LINKS)
@pytest.mark.parametrize("sizes", [(4, 3, 2, 5), (2, 3)])
def test_gradient_and_hessian_match_finite_differences(name, sizes):
    rng = np.random.default_rng(0)
    codes = np.array([rng.integers(size, size=300) for size in sizes])
    cells = Counter(codes).cells([(0, tuple(range(1, len(sizes))))])
    point = np.append(np.linspace(-1, 1, sizes[0] - 1), rng.normal(0, 0.3, sum(sizes[1:]) - len(sizes) + 1))

    def terms(at):
        return cell_terms(cells, LINKS[name], at[None])

    def derivative(function):
        return np.array([function(point + h) - function(point - h) for h in 1e-5 * np.eye(len(point))]) / 2e-5

    slope = derivative(lambda at: terms(at).log_likelihood.sum())
    curvature = derivative(lambda at: gradient(cells, terms(at))[0])
    assert gradient(cells, terms(point))[0] == pytest.approx(slope, abs=1e-5)
    assert information(cells, terms(point))[0] == pytest.approx(-curvature, abs=1e-5)
