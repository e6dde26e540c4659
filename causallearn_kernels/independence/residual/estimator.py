"""The default estimator: covariances of residual features, with the work shared between the tests of a search."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from math import prod
from typing import Any, NamedTuple, TypeVar

import numpy as np
from cachetools import LRUCache

from causallearn_kernels.basis.basis import Basis
from causallearn_kernels.basis.expansion import Expansion, bump_count
from causallearn_kernels.basis.regression import Regression
from causallearn_kernels.data.columns import Kind
from causallearn_kernels.data.table import Table
from causallearn_kernels.independence.nulls import cells, permutation_pvalue, shuffles
from causallearn_kernels.independence.residual.axis import Axis
from causallearn_kernels.independence.residual.products import strongest_product
from causallearn_kernels.independence.residual.refinement import Refiner
from causallearn_kernels.independence.residual.residuals import Residuals, residualise
from causallearn_kernels.independence.residual.statistic import Given, combined_test
from causallearn_kernels.independence.settings import Columns, Settings

Kept = TypeVar("Kept")


def byte_capped_cache(capacity: int) -> LRUCache:
    # The constant covers the Python objects around each array.
    return LRUCache(capacity, getsizeof=lambda kept: kept.nbytes + 2048)


class Fit(NamedTuple):
    """X and Y after regression on Z, in the rows where the columns in `gaps` have values."""

    x: Columns
    y: Columns
    z: Columns
    gaps: Columns
    regression: Regression
    of_x: Residuals
    of_y: Residuals


class ResidualEstimator:
    """Works on one table. `cache` may be shared with the estimators of other tables."""

    def __init__(self, table: Table, settings: Settings, cache: LRUCache) -> None:
        self._table, self._settings, self._cache = table, settings, cache
        self._owner = object()

    def regression(self, z: Columns, complete: np.ndarray | None, gaps: Columns) -> Regression:
        """The regression on `z` over the `complete` rows, which are those where the columns in `gaps` have values."""

        def basis() -> Basis:
            return Basis([self.column(k) for k in z], self._table.rows, self._settings.tuning)

        def build() -> Regression:
            return Regression(self._kept(("basis", z), basis), complete, self._settings.regularisation)

        return self._kept(("regression", z, gaps), build)

    def residuals(self, variable: Columns, z: Columns, gaps: Columns, regression: Regression) -> Residuals:
        def build() -> Residuals:
            return residualise([self.column(k) for k in variable], regression, self._settings)

        return self._kept(("residuals", variable, z, gaps), build)

    def bound(self, fit: Fit, below: float) -> float:
        """One product's bound on the p-value, if it is below this and refining could not explain it away. Else 1."""
        of_x, of_y, pvalue = strongest_product(fit.of_x, fit.of_y)
        if pvalue >= below or (fit.z and self._refiner(fit).may_explain(of_x, of_y, fit.of_x)):
            return 1.0
        return pvalue

    def test(self, fit: Fit, refine: bool) -> tuple[float, float]:
        """The statistic and its p-value."""
        settings, x, y = self._settings, fit.of_x, fit.of_y
        given = self._kept(("given", fit.z, fit.gaps), lambda: Given(fit.regression))
        labels = self._as_labels(fit) if settings.null == "moments" else None
        statistic, pvalue = combined_test(x, y, given, settings, labels)
        # What the regressions have missed matters when it is about to be taken for dependence.
        if refine and fit.z and pvalue < settings.tuning.refine_below:
            x, y = self._refined(fit.x, x, fit), self._refined(fit.y, y, fit)
            if x is not fit.of_x or y is not fit.of_y:
                statistic, pvalue = combined_test(x, y, given, settings)
        if settings.null == "permutation":
            pvalue = self._permutation_pvalue(pvalue, x, y, given)
        return statistic, pvalue

    def column(self, k: int, kind: Kind | None = None) -> Expansion:
        kind = kind or self._table.kinds[k]
        return self._kept(("column", k, kind), lambda: Expansion(self._table.values[:, k], kind))

    def _as_labels(self, fit: Fit) -> tuple[Residuals, Residuals] | None:
        """X and Y with numbers that may be codes read as labels, if there are any and their table is well filled."""
        if len(fit.x + fit.y) > 2 or not all(column.discrete for column in fit.regression.basis.columns):
            return None
        columns = [self.column(k) for k in fit.x + fit.y]
        coded = [column.saturated and not column.discrete for column in columns]
        rarest = [column.shares.min() for column in columns if column.saturated]
        if not any(coded) or fit.regression.rows * prod(rarest) < self._settings.tuning.filled * (3 - len(rarest)):
            return None

        def labels(k: int) -> Residuals:
            return self._kept(
                ("labels", k, fit.z, fit.gaps),
                lambda: residualise([self.column(k, "nominal")], fit.regression, self._settings),
            )

        return labels(*fit.x) if coded[0] else fit.of_x, labels(*fit.y) if coded[1] else fit.of_y

    def _refined(self, variable: Columns, residuals: Residuals, fit: Fit) -> Residuals:
        def again(regression: Regression) -> Residuals:
            return residualise([self.column(k) for k in variable], regression, self._settings)

        return self._kept(("refined", variable, fit.z, fit.gaps), lambda: self._refiner(fit).refine(residuals, again))

    def _refiner(self, fit: Fit) -> Refiner:
        def axis(k: int) -> Axis:
            return self._kept(("axis", k), lambda: Axis(self.column(k).scales[-1], bump_count(self._table.rows)))

        def build() -> Refiner:
            axes = [axis(k) for k in fit.z if not self.column(k).saturated]
            return Refiner(fit.regression, axes, self._settings.tuning)

        return self._kept(("refiner", fit.z, fit.gaps), build)

    def _permutation_pvalue(self, observed: float, x: Residuals, y: Residuals, given: Given) -> float:
        """The moment-matched p-value serves as the statistic, with X's residuals shuffled within cells of Z."""
        settings, columns = self._settings, given.regression.basis.columns
        codes = np.array([column.codes for column in columns]).reshape(len(columns), x.rows).T
        discrete = np.array([column.discrete for column in columns], dtype=bool)
        # Shuffling within exact levels keeps the residuals orthogonal to the basis. Otherwise it frees them.
        df = x.df if discrete.all() else np.ones(len(x.df))
        shuffled = [
            combined_test(replace(x, values=x.values[:, order], df=df), y, given, settings)[1]
            for (order,) in shuffles(
                cells(codes[:, ~discrete], codes[:, discrete]), settings.permutations, settings.seed
            )
        ]
        return permutation_pvalue(-observed, -np.array(shuffled))

    def _kept(self, key: Hashable, build: Callable[[], Kept]) -> Kept:
        kept: Any = self._cache.get((self._owner, key))
        if kept is None:
            kept = build()
            with suppress(ValueError):  # cachetools refuses an item that is larger than the whole cache.
                self._cache[self._owner, key] = kept
        return kept
