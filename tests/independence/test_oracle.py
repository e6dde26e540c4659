"""The default test once more, in float64 and with dense matrices, as docs/kernel-tests.md states it.

It takes the functions of single columns from the package, and fits every tier without refinement.
"""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from causallearn_kernels.basis.basis import Basis
from causallearn_kernels.basis.expansion import Expansion
from causallearn_kernels.basis.regression import Regression
from causallearn_kernels.basis.tuning import TUNING
from causallearn_kernels.data.table import as_table
from causallearn_kernels.independence.residual.cells import Cells, Contrasts, hsic_pvalue
from causallearn_kernels.independence.residual.features import GRID, eigenfunctions
from causallearn_kernels.independence.residual.products import Modifiers
from causallearn_kernels.independence.residual.residuals import residualise
from causallearn_kernels.independence.settings import read_settings
from causallearn_kernels.independence.tester import Tester

PLAIN = replace(read_settings(), tuning=replace(TUNING, tier_margin=-1e6, rounds=0, raw_advantage=0.0))


def kernel_features(values):
    return np.array([np.interp(values, GRID, function) for function in eigenfunctions("gaussian", 1.0)[0]])


def residual_features(column, annihilator, conditional):
    """The residuals with variance 1, and the order of each. Order 0 marks a feature of the variable itself."""
    if column.discrete:
        features, orders = column.leading(99), list(column.orders)
    elif not conditional:
        features, orders = kernel_features(column.scales[0]), [*range(1, 9)]
    else:
        x = column.scales[0].astype(float)
        noise = x @ annihilator
        direct = (kernel_features(x) - kernel_features(x - 2 * noise))[1:5]
        features = np.vstack([kernel_features(noise / (np.sqrt(np.pi / 2) * np.abs(noise).mean())), direct])
        orders = [*range(1, 9), 0, 0, 0, 0]
    residuals = features @ annihilator
    return residuals / residuals.std(axis=1, keepdims=True), orders


def poisson_deviance(total, variance, jump):
    if abs(jump * total) < 1e-6 * variance:
        return total**2 / variance
    expected = variance / jump**2
    count = max(expected + total / jump, 1e-3 * expected)
    return 2 * (count * np.log(count / expected) - (count - expected))


def product_pvalue(a, b, modifier, spread, spare):
    """`spread` projects on the constant and the modifiers, and is None without Z."""
    n, w = len(a), a * b * (1 if modifier is None else modifier)
    total, skewed = w.sum(), stats.skew(a) * stats.skew(b) * np.sign(w.sum())
    peaked = max(stats.kurtosis(a) * stats.kurtosis(b) - 6, 0) ** 0.5
    variance = n if spread is None else max(a**2 @ spread @ b**2, n / 4)
    jump = max(skewed, peaked + min(skewed, 0), 0)
    if modifier is not None:
        variance, jump = variance * np.mean(modifier**2), 2 * peaked
    deviance = poisson_deviance(abs(total), variance * n / spare, jump)
    deviance = -(spare - 1.5) * np.log(1 - min(deviance / spare, 0.9))
    if spread is not None:
        jump = (w**3).sum() / (w @ w)
        deviance = min(deviance, poisson_deviance(total, max(w @ w - jump * total, 1e-3 * w @ w), jump) * spare / n)
    return stats.chi2.sf(deviance, 1)


def u_centred(gram):
    m, off = len(gram), gram - np.diag(gram.diagonal())
    centred = off - (off.sum(axis=0) + off.sum(axis=1)[:, None]) / (m - 2) + off.sum() / ((m - 1) * (m - 2))
    return centred - np.diag(centred.diagonal())


def table_pvalue(a, b, cell, spare=None):
    """`spare` is None if the rows of a cell are exchangeable."""
    total = variance = smooth = rare = diagonal = observed = 0
    for rows in (cell == level for level in np.unique(cell) if np.sum(cell == level) >= 4):
        m = rows.sum()
        k, g = ((c := f[:, rows] - f[:, rows].mean(axis=1, keepdims=True)).T @ c for f in (a, b))
        own = 2 * np.sum(u_centred(k) ** 2) * np.sum(u_centred(g) ** 2) / (m * (m - 3))
        total += np.sum(u_centred(k) * u_centred(g))
        variance += own
        smooth += 2 * own**2 * (m - 1) / (k.trace() * g.trace())
        rare += 2 * own * np.sum(k.diagonal() ** 2) / k.trace() * np.sum(g.diagonal() ** 2) / g.trace()
        diagonal += k.diagonal() @ g.diagonal()
        observed += 2 * (np.sum((k * g) ** 2) - np.sum((k * g).diagonal() ** 2))

    def tail(ratio):
        third = ratio**2 * smooth + ratio * rare
        return stats.pearson3.sf(total / (ratio * variance) ** 0.5, third / (ratio * variance) ** 1.5)

    if spare is None:
        return tail(1)
    total -= diagonal * (len(cell) - spare - 1) / spare
    return tail(max(observed / variance, 1)) if tail(1) < 0.1 else tail(1)


def oracle(x, y, z):
    n, basis = x.rows, Basis(z, x.rows)
    design = basis.at(slice(None)).T.astype(float)
    gram = design.T @ design
    hat = design @ np.linalg.solve(gram + 1e-5 * np.diag(gram.diagonal() + 1), design.T)
    (a, of_a), (b, of_b) = (residual_features(column, np.eye(n) - hat, bool(z)) for column in (x, y))
    spare, spread, modifiers, shares = n - hat.trace(), None, [], []
    if z:
        found = Modifiers(Regression(basis))
        modifiers = found.powers[0].astype(float)
        shares = [
            s / count for s, count in zip(TUNING.modifier_shares, found.counts, strict=True) for _ in range(count)
        ]
        spanned = np.vstack([np.ones(n), modifiers])
        spread = np.linalg.pinv(spanned) @ spanned

    parts = [(s, product_pvalue(a[0], b[0], m, spread, spare)) for s, m in zip(shares, modifiers, strict=True)]
    p, q = (len(f) if column.discrete else 1 for f, column in ((a, x), (b, y)))
    by_order = [TUNING.direct_share, *TUNING.order_shares]
    for i, j in np.ndindex(len(a), len(b)):
        if min(of_a[i], of_b[j]) > 0 or 1 in (of_a[i], of_b[j]):
            share = by_order[of_a[i]] * by_order[of_b[j]] * (TUNING.beside_table if p * q > 1 and i + j else 1)
            parts.append((share, product_pvalue(a[i], b[j], None, spread, spare)))
    whole, tied = np.zeros(n), spare if z else None
    if p * q > 1:
        parts.append((TUNING.table_share, table_pvalue(a[:p], b[:q], whole, tied)))
    for groups, other, column in ((a[:p], b, y), (b[:q], a, x)):
        if len(groups) > 1 and not column.discrete:
            parts.append((TUNING.table_share * by_order[2], table_pvalue(groups, other[1:2], whole, tied)))
    if discrete := [column.codes for column in z if column.discrete]:
        exact, cell = len(discrete) == len(z), np.unique(discrete, axis=1, return_inverse=True)[1].ravel()
        share = TUNING.table_share if exact and x.discrete and y.discrete else TUNING.strata_share
        parts.append((share, table_pvalue(a[:p], b[:q], cell, None if exact else spare)))
    shares, pvalues = np.transpose(parts)
    return -np.expm1(max(np.log1p(-np.minimum(pvalues, 1 - 1e-15)) * shares.sum() / shares))


LEVELS = st.sampled_from([None, 2, 4])


@given(st.integers(0, 1000), st.sampled_from([0.0, 0.15, 0.3]), LEVELS, LEVELS, st.lists(LEVELS, max_size=2))
def test_the_pvalue_is_that_of_the_plain_statement(seed, effect, x_levels, y_levels, z_levels):
    rng = np.random.default_rng(seed)
    z, (a, b) = rng.normal(size=(len(z_levels), 300)), rng.normal(size=(2, 300))
    shared = 0.5 * np.sin(z).sum(axis=0)
    columns = [shared + a, shared + b + effect * (a + a * a / 2), *z]
    for k, levels in enumerate([x_levels, y_levels, *z_levels]):
        if levels:
            columns[k] = np.digitize(columns[k], np.linspace(-0.6, 0.7, levels - 1))
    table = as_table(np.column_stack(columns))
    tester = Tester(table, PLAIN)
    z = tester.canonical(tuple(range(2, table.width)))
    x, y, *given = (Expansion(table.values[:, k], table.kinds[k]) for k in (0, 1, *z))
    found, expected = tester.test((0,), (1,), z).pvalue, oracle(x, y, given)
    assert stats.norm.isf(found / 2) == pytest.approx(stats.norm.isf(expected / 2), abs=0.05)


def test_the_moments_of_the_sum_are_those_of_all_permutations():
    rng = np.random.default_rng(0)
    k, g = (u_centred(f.T @ f) for f in (rng.normal(size=(2, 6)), rng.exponential(size=(3, 6))))
    sums = [np.sum(k[np.ix_(order, order)] * g) for order in permutations(range(6))]
    assert np.mean(sums) == pytest.approx(0, abs=1e-9)
    assert np.var(sums) == pytest.approx(2 * np.sum(k * k) * np.sum(g * g) / (6 * 3))


@pytest.mark.parametrize("strata", [2, 150], ids=["few cells", "many cells"])
def test_the_sum_over_labels_is_that_of_the_plain_statement(strata):
    rng = np.random.default_rng(1)
    x, y, z = rng.integers([[6], [7], [strata]], size=(3, 900)).astype(float)
    x, y, z = (Expansion(v, "nominal") for v in (x, np.where(rng.random(900) < 0.1, x, y), z))
    regression = Regression(Basis([z], 900))
    a, b = (residualise([column], regression, PLAIN) for column in (x, y))
    found = hsic_pvalue(Contrasts(a, 0, 6), Contrasts(b, 0, 7), Cells([z], regression), sandwich=True)
    assert found == pytest.approx(table_pvalue(a.values.astype(float), b.values.astype(float), z.codes), rel=0.01)
