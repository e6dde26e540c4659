from itertools import product

import numpy as np
import pytest
from scipy import sparse

import causallearn_kernels as ck
from causallearn_kernels.basis import basis as basis_module
from causallearn_kernels.basis.basis import CONSTANT, SMOOTH_PRODUCTS, TRENDS, Basis
from causallearn_kernels.basis.expansion import Expansion
from causallearn_kernels.basis.interactions import interactions
from causallearn_kernels.basis.regression import Regression

RNG = np.random.default_rng(0)
ROWS = 1500
COLUMNS = {
    "normal": RNG.normal(size=ROWS),
    "skewed": np.exp(2 * RNG.normal(size=ROWS)),
    "mostly zero": np.maximum(RNG.normal(size=ROWS) - 1, 0),
    "rating": RNG.integers(5, size=ROWS).astype(float),
    "codes": RNG.integers(40, size=ROWS).astype(float),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_columns_functions_are_orthonormal_and_centred(name):
    functions = Expansion(COLUMNS[name], "ordinal" if name == "rating" else "continuous").leading(1000).astype(float)
    np.testing.assert_allclose(functions @ functions.T / ROWS, np.eye(len(functions)), atol=1e-4)
    np.testing.assert_allclose(functions.mean(axis=1), 0, atol=1e-4)


@pytest.mark.parametrize("share", [1.0, 0.8])
def test_residuals_equal_those_of_least_squares_on_the_complete_rows(share):
    rng = np.random.default_rng(1)
    basis = Basis(
        [Expansion(COLUMNS[name], "ordinal" if name == "rating" else "continuous") for name in ("normal", "rating")],
        ROWS,
    )
    complete = rng.random(ROWS) < share
    target = (np.sin(COLUMNS["normal"]) * COLUMNS["rating"] + rng.normal(size=ROWS)) * complete
    regression = Regression(basis, None if share == 1 else complete)
    design = basis.at(np.flatnonzero(complete)).T.astype(float)
    expected = target[complete] - design @ np.linalg.lstsq(design, target[complete])[0]
    found = regression.residuals(target.astype(np.float32))
    assert np.abs(found[complete] - expected).mean() < 0.01
    assert not found[~complete].any()
    assert regression.df[-1] == pytest.approx(np.linalg.matrix_rank(design), abs=1)


def test_interactions_are_the_products_of_lowest_total_order():
    factors, totals = interactions(((1, 2, 3),) * 3, 22)
    expected = {
        frozenset(3 * column + order for column, order in enumerate(orders) if order)
        for orders in product(range(4), repeat=3)
        if sum(orders) <= 4 and np.count_nonzero(orders) > 1
    }
    assert {frozenset(row[row > 0].tolist()) for row in factors} == expected
    assert (np.diff(totals) >= 0).all()


def test_row_blocks_change_nothing(monkeypatch):
    z = np.column_stack([COLUMNS["normal"], COLUMNS["skewed"]])
    x, y = np.sin(z[:, 0]) + np.random.default_rng(2).normal(size=(2, ROWS))
    whole = ck.hscic(x, y, z)
    monkeypatch.setattr(basis_module, "MAX_KEPT_ENTRIES", 0)
    monkeypatch.setattr(basis_module, "BLOCK_ENTRIES", 1)
    assert ck.hscic(x, y, z).pvalue == pytest.approx(whole.pvalue, rel=1e-2)


@pytest.mark.parametrize("share", [1.0, 0.8])
def test_absorbed_functions_are_fitted_together_with_the_basis(share):
    rng = np.random.default_rng(3)
    basis, complete = Basis([Expansion(COLUMNS["normal"], "continuous")], ROWS), rng.random(ROWS) < share
    groups = (COLUMNS["codes"] == np.arange(40)[:, None]).astype(np.float32)
    steps = (COLUMNS["normal"] > np.array([[0.3], [1.0], [1.0]])).astype(np.float32)
    regression = Regression(basis, None if share == 1 else complete).absorbing([sparse.csr_array(groups), steps])
    target = (3 * steps[0] + COLUMNS["codes"] % 3 + rng.normal(size=ROWS)).astype(np.float32)
    design = np.vstack([basis.at(slice(None)), groups, steps]).T[complete].astype(float)
    expected = target[complete] - design @ np.linalg.lstsq(design, target[complete])[0]
    assert np.abs(regression.residuals(regression.prepare(target))[complete] - expected).mean() < 0.01
    assert regression.df[-1] == pytest.approx(np.linalg.matrix_rank(design), abs=1)


@pytest.mark.parametrize(
    ("shape", "tier"), [(lambda a, b: 0 * a, CONSTANT), (np.add, TRENDS), (np.multiply, SMOOTH_PRODUCTS)]
)
def test_the_fit_stops_at_the_last_tier_that_is_needed(shape, tier):
    a, b, *noise = np.random.default_rng(4).normal(size=(43, ROWS))
    regression = Regression(Basis([Expansion(column, "continuous") for column in (a, b)], ROWS))
    targets = (shape(a, b) + noise).astype(np.float32)
    chosen = regression.choose_tiers(targets, regression.coordinates(targets), 1.5)
    assert chosen.min() == np.median(chosen) == tier
