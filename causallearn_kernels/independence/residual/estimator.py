"""The default estimator: covariances of residual features, with the work shared between the tests of a search."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import numpy as np
from cachetools import LRUCache

from causallearn_kernels.basis.basis import Basis
from causallearn_kernels.basis.expansion import Expansion
from causallearn_kernels.basis.regression import Regression
from causallearn_kernels.data.table import Table
from causallearn_kernels.independence.nulls import cells, permutation_pvalue, shuffles
from causallearn_kernels.independence.residual.features import eigenfunctions
from causallearn_kernels.independence.residual.products import Products, choose_products
from causallearn_kernels.independence.residual.pursuit import Pursuit
from causallearn_kernels.independence.residual.residuals import Residuals, residualise
from causallearn_kernels.independence.residual.statistic import BLOCK_ENTRIES, linear_bound, score
from causallearn_kernels.independence.residual.strata import Strata
from causallearn_kernels.independence.settings import Columns, Settings

Kept = TypeVar("Kept")


def byte_capped_cache(capacity: int) -> LRUCache:
    # The constant covers the Python objects around each array.
    return LRUCache(capacity, getsizeof=lambda kept: kept.nbytes + 2048)


class Fit(NamedTuple):
    """X and Y after regression on Z."""

    x: Residuals
    y: Residuals
    regression: Regression


class ResidualEstimator:
    """Works on one table. `cache` may be shared with the estimators of other tables."""

    def __init__(self, table: Table, settings: Settings, cache: LRUCache) -> None:
        self._table, self._settings, self._cache = table, settings, cache
        self._owner = object()
        self._spectrum = eigenfunctions(settings.kernel, settings.width)[1]

    def regression(self, z: Columns, complete: np.ndarray | None, gaps: Columns) -> Regression:
        """The regression on `z` over the `complete` rows, which are those where the columns in `gaps` have values."""

        def build() -> Regression:
            basis = self._kept(("basis", z), lambda: Basis([self.column(k) for k in z], self._table.rows))
            return Regression(basis, complete, self._settings.regularisation)

        return self._kept(("regression", z, gaps), build)

    def residuals(self, variable: Columns, z: Columns, gaps: Columns, regression: Regression) -> Residuals:
        def build() -> Residuals:
            pursuit = strata = None
            if Pursuit.applies(regression):
                pursuit = self._kept(("pursuit", z, gaps), lambda: Pursuit(regression))
            if len(z) > 1 and all(column.discrete for column in regression.basis.columns):
                strata = self._kept(("strata", z, gaps), lambda: Strata(regression))
            return residualise([self.column(k) for k in variable], regression, pursuit, strata, self._settings)

        return self._kept(("residuals", variable, z, gaps), build)

    def test(self, fit: Fit, settled_below: float = 0.0) -> tuple[float, float]:
        """The statistic and its p-value."""
        x, y, regression = fit
        modifiers, modifier_orders = regression.basis.modifiers
        products = choose_products(x.orders, y.orders, modifier_orders, self._spectrum)
        inflation = min(x.inflation, y.inflation)
        if settled_below and self._settings.is_fast and len(products.x) > 1:
            strength, pvalue = linear_bound(x, y, products, inflation)
            if pvalue < settled_below:
                return strength / regression.rows, pvalue
        strength, pvalue = score(x, y, modifiers, products, inflation)
        if self._settings.null == "permutation":
            pvalue = permutation_pvalue(-pvalue, -self._shuffled_pvalues(fit, products, inflation))
        return float(strength) / regression.rows, float(pvalue)

    def _shuffled_pvalues(self, fit: Fit, products: Products, inflation: float) -> np.ndarray:
        """The moment-matched p-value, which serves as the statistic, with X's residuals shuffled within cells of Z."""
        x, y, regression = fit
        columns = regression.basis.columns
        codes = np.array([column.codes for column in columns]).reshape(len(columns), regression.rows).T
        discrete = np.array([column.discrete for column in columns], dtype=bool)
        cell = cells(codes[:, ~discrete], codes[:, discrete])
        # Shuffling within exact levels keeps the residuals orthogonal to the basis. Otherwise it frees them.
        inflation = inflation if discrete.all() else 1.0
        batch = max(1, 2 * BLOCK_ENTRIES // (len(products.x) * max(len(products.x), regression.rows)))
        pvalues = []
        for orders in shuffles(cell, self._settings.permutations, self._settings.seed, batch):
            shuffled = x._replace(values=x.values.take(orders, axis=1).swapaxes(0, 1))
            pvalues.append(score(shuffled, y, regression.basis.modifiers[0], products, inflation)[1])
        return np.concatenate(pvalues)

    def column(self, k: int) -> Expansion:
        return self._kept(("column", k), lambda: Expansion(self._table.values[:, k], self._table.kinds[k]))

    def _kept(self, key: Hashable, build: Callable[[], Kept]) -> Kept:
        kept: Any = self._cache.get((self._owner, key))
        if kept is None:
            kept = build()
            with suppress(ValueError):  # cachetools refuses an item that is larger than the whole cache.
                self._cache[self._owner, key] = kept
        return kept
