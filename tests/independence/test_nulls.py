"""Level and power. Seeds are fixed."""

import numpy as np
import pytest
from scipy import stats

import causallearn_kernels as ck
from causallearn_kernels.independence.nulls import CELL_ROWS, cells, chi_square_tail, shuffles


def pvalues(draw, draws, **options):
    return np.array([ck.hscic(*draw(np.random.default_rng(seed)), **options).pvalue for seed in range(draws)])


def assert_level(found, alpha=0.05):
    assert stats.binomtest(int((found <= alpha).sum()), len(found), alpha, alternative="greater").pvalue > 0.001


def confounded(rng, shape, show=lambda z: z, columns=1, noise=0.5, rows=400):
    z = rng.normal(size=(rows, columns))
    a, b = noise * rng.normal(size=(2, rows))
    return shape(z) + a, shape(z) + b, show(z)


def coded(rng, levels):
    z = rng.integers(levels, size=500)
    return *(rng.normal(size=levels)[z] + rng.normal(size=(2, 500))), z


def rare_events(rng):
    x, y = np.zeros((2, 500))
    x[rng.choice(500, 10)] = y[rng.choice(500, 10)] = 1
    return x, y


def skipped_questions(rng):
    """One answer to each question is forced by Z, so one feature of each has no noise at all."""
    z = rng.integers(3, size=2000)
    x, y = np.where(z == 0, "skipped", rng.choice(["no", "yes"], size=(2, 2000)))
    return x, y, z


def arbitrary_table(rng):
    z = rng.integers(5, size=(1500, 4))
    return *(rng.normal(size=(5,) * 4)[tuple(z.T)] + rng.normal(size=(2, 1500))), z


def ratings(rng):
    """Items that measure one trait, of which X and Y follow the mean."""
    z = np.digitize(rng.normal(size=(1000, 1)) + rng.normal(size=(1000, 5)), [-1.5, -0.5, 0.5, 1.5])
    return *np.digitize(z.mean(axis=1) + rng.normal(size=(2, 1000)), [0.5, 1.5, 2.5, 3.5]), z


def sorted_rows(rng):
    x, y, z = confounded(rng, lambda z: np.sin(z[:, 0]))
    return x[np.argsort(x)], y[np.argsort(x)], z[np.argsort(x)]


NULLS = {
    "independent": lambda rng: rng.exponential(size=(2, 200)),
    "rare events": rare_events,
    "several columns": lambda rng: rng.normal(size=(2, 200, 3)),
    "low noise": lambda rng: confounded(rng, lambda z: np.abs(z[:, 0]), noise=0.1),
    "interaction": lambda rng: confounded(rng, lambda z: z[:, 0] * np.tanh(z[:, 1]), columns=2),
    "five columns": lambda rng: confounded(rng, lambda z: np.cos(z @ [1, -1, 0.5, 1, 1]), columns=5),
    "log-normal z": lambda rng: confounded(rng, lambda z: z[:, 0], lambda z: np.exp(3 * z)),
    "one 9999": lambda rng: confounded(rng, lambda z: z[:, 0], lambda z: np.r_[[[9999]], z[1:]]),
    "mostly zero z": lambda rng: confounded(rng, lambda z: np.maximum(z[:, 0], 1), lambda z: np.maximum(z, 1) - 1),
    "12 codes": lambda rng: coded(rng, 12),
    "60 codes": lambda rng: coded(rng, 60),
    "skipped questions": skipped_questions,
    "arbitrary table": arbitrary_table,
    "ratings": ratings,
    "sorted rows": sorted_rows,
}


@pytest.mark.parametrize("name", NULLS)
def test_the_default_holds_its_level(name):
    """A true level of 0.05 passes 99.6% of the time, and one of 0.10 about 10%."""
    assert np.mean(pvalues(NULLS[name], 400) <= 0.05) <= 0.08


@pytest.mark.parametrize(
    "link",
    [
        lambda x, a, b, z: b + 0.3 * a,
        lambda x, a, b, z: b + 0.3 * a**2,
        lambda x, a, b, z: b * np.exp(0.4 * a),
        lambda x, a, b, z: b + 0.4 * a * np.sign(z),
        lambda x, a, b, z: b + 0.6 * np.cos(1.5 * x),
    ],
    ids=["linear", "square", "spread", "sign changes with z", "effect of x itself"],
)
def test_the_default_finds_each_kind_of_dependence(link):
    def draw(rng):
        z, a, b = rng.normal(size=(3, 500))
        return 2 * z + a, z**2 + link(2 * z + a, a, b, z), z

    assert np.mean(pvalues(draw, 20) <= 0.05) >= 0.9


def discrete_confounder(rng):
    z = rng.integers(3, size=40)
    return *(z + (1 + z) * rng.normal(size=(2, 40))), z


@pytest.mark.parametrize("estimator", ["gram", "residual"])
@pytest.mark.parametrize(
    "draw", [lambda rng: rng.normal(size=(2, 40)), discrete_confounder], ids=["hsic", "given levels"]
)
def test_permutation_pvalues_are_uniform(estimator, draw):
    found = [
        ck.hscic(*draw(np.random.default_rng(seed)), estimator=estimator, null="permutation", permutations=9, rng=seed)
        for seed in range(300)
    ]
    counts = np.bincount([round(10 * result.pvalue) - 1 for result in found], minlength=10)
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("estimator", ["gram", "residual"])
def test_permutations_within_cells_of_one_continuous_column_are_near_their_level(estimator):
    def draw(rng):
        return confounded(rng, lambda z: z[:, 0], noise=1, rows=120)

    assert_level(pvalues(draw, 60, estimator=estimator, null="permutation", permutations=19))


def test_shuffles_stay_within_small_cells():
    rng = np.random.default_rng(0)
    levels = rng.integers(2, size=(200, 1))
    cell = cells(rng.normal(size=(200, 2)), levels)
    assert CELL_ROWS <= np.bincount(cell).min() <= np.bincount(cell).max() < 2 * CELL_ROWS
    assert len(set(zip(cell, levels[:, 0], strict=True))) == cell.max() + 1
    (orders,) = shuffles(cell, 5, seed=0, batch=5)
    assert (cell[orders] == cell).all()
    assert (np.sort(orders) == np.arange(200)).all()
    assert (np.concatenate(list(shuffles(cell, 5, seed=0, batch=2))) == orders).all()


def test_the_matched_tail_is_exact_for_a_chi_square():
    assert chi_square_tail(np.array(20.0 - 3), 6.0, np.sqrt(8 / 3)) == pytest.approx(stats.chi2.sf(20, 3))
