"""Kernel tests between the columns of one table: complete rows, degenerate cases, and the choice of estimator."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from cachetools import LRUCache

from causallearn_kernels.data.screening import constant_columns
from causallearn_kernels.data.table import Table
from causallearn_kernels.independence.determinism import is_determined
from causallearn_kernels.independence.gram.estimator import gram_test
from causallearn_kernels.independence.limits import check_rows, check_size
from causallearn_kernels.independence.residual.estimator import Fit, ResidualEstimator, byte_capped_cache
from causallearn_kernels.independence.settings import Columns, Settings

CACHE_BYTES = 2**29
# A test needs this many complete rows beyond those that the regression on Z uses up.
MIN_SPARE_ROWS = 7
# While at least this share of the rows is complete, a test reuses the whole table's bases and masks the rest.
SHARED_ROWS = 2 / 3
# Only a variable of which Z leaves less than this share is checked for being determined by Z.
SUSPICIOUS_SHARE = 0.2

Effort = Literal["full", "shortcut", "screen"]


@dataclass(frozen=True)
class KernelTestResult:
    """The result of `hsic` or `hscic`.

    Attributes
    ----------
    statistic : float
        The strength of the dependence. It tends to 0 under independence.
    pvalue : float
        Small values are evidence of dependence.
    n : int
        The number of complete rows that the test used.
    """

    statistic: float
    pvalue: float
    n: int


class TooFewRowsError(ValueError):
    """The columns of a test have too few complete rows."""


class NoVariationError(ValueError):
    """X or Y is constant, or determined by Z, in the complete rows of a test."""

    def __init__(self, message: str, rows: int = 0) -> None:
        super().__init__(message)
        self.rows = rows


class Tester:
    """Tests on one table. The result does not depend on the order of the columns, nor on which is X and which Y.

    Unless `share_rows`, a test with incomplete rows is exactly the test on a table without them.
    """

    def __init__(
        self, table: Table, settings: Settings, cache: LRUCache | None = None, share_rows: bool = True
    ) -> None:
        check_rows(table.rows)
        self.table, self.settings = table, settings
        self._share_rows = share_rows and settings.is_fast
        self._cache = byte_capped_cache(CACHE_BYTES) if cache is None else cache
        self.estimator = ResidualEstimator(table, settings, self._cache)
        self._constant = frozenset(constant_columns(table))
        self._observed = ~np.isnan(table.values)
        self._gappy = frozenset(np.flatnonzero(~self._observed.all(axis=0)).tolist())
        self._rank = np.argsort(table.canonical_order()).tolist()
        self._determined: dict[tuple[int, Columns, Columns], bool] = {}

    def test(self, x: Columns, y: Columns, z: Columns, effort: Effort = "full") -> KernelTestResult:
        """Test X ⊥ Y | Z on the rows that are complete in these columns.

        With less than full `effort`, a clear dependence gets a tiny bound for its p-value, and no statistic.
        Any other case is then tested, with refinement where that could matter ("shortcut"), or gets 1 ("screen").
        Raises TooFewRowsError or NoVariationError where the data cannot decide.
        """
        involved = x + y + z
        if z:
            self.settings.check_conditional()
        gaps, complete = self._complete(involved)
        rows = self.table.rows if complete is None else int(np.count_nonzero(complete))
        check_size(self.table, x, y, z, rows, self.settings)
        if rows <= MIN_SPARE_ROWS + len(z):
            raise self._too_few(involved, rows)
        if complete is not None and not self._can_share(involved, complete, rows):
            return self._on_rows(complete, x, y, z, effort)

        for variable in (x, y):
            if self._constant.issuperset(variable):
                raise NoVariationError(f"{self._names(variable)} is constant in the complete rows", rows)
        x, y, z = self.canonical(x), self.canonical(y), self.canonical(z)
        if self._rank[y[0]] < self._rank[x[0]]:
            x, y = y, x

        if self.settings.estimator == "gram":
            for variable in (x, y):
                self._check_undetermined(variable, z, gaps, complete)
            return KernelTestResult(*gram_test(self.table, x, y, z, self.settings), rows)

        regression = self.estimator.regression(z, complete, gaps)
        if regression.spare_rows < MIN_SPARE_ROWS - 0.5:
            raise self._too_few(involved, rows)
        of_x, of_y = (self.estimator.residuals(variable, z, gaps, regression) for variable in (x, y))
        for variable, residuals in ((x, of_x), (y, of_y)):
            if residuals.unexplained < SUSPICIOUS_SHARE:
                self._check_undetermined(variable, z, gaps, complete)
        fit = Fit(x, y, z, gaps, regression, of_x, of_y)
        tuning, bound = self.settings.tuning, 1.0
        if effort != "full":
            bound = self.estimator.bound(fit, tuning.clear if effort == "shortcut" and len(z) == 1 else tuning.decisive)
        if effort == "screen" or bound < tuning.decisive:
            return KernelTestResult(np.nan, bound, rows)
        return KernelTestResult(*self.estimator.test(fit, refine=bound >= tuning.clear), rows)

    def unexplained(self, variable: Columns, z: Columns, beside: Columns) -> float:
        """The share of the variable's variance that Z leaves, in the rows that are complete in `beside` too."""
        (gaps, complete), z = self._complete(variable + z + beside), self.canonical(z)
        regression = self.estimator.regression(z, complete, gaps)
        return self.estimator.residuals(self.canonical(variable), z, gaps, regression).unexplained

    def canonical(self, columns: Columns) -> Columns:
        """The columns that vary, in an order that depends on their content alone."""
        return tuple(sorted(set(columns) - self._constant, key=self._rank.__getitem__))

    def _complete(self, columns: Columns) -> tuple[Columns, np.ndarray | None]:
        """Those of the columns that have missing cells, and if there are any, the rows without one."""
        gaps = tuple(sorted(self._gappy.intersection(columns)))
        return gaps, self._observed[:, gaps].all(axis=1) if gaps else None

    def _can_share(self, involved: Columns, complete: np.ndarray, rows: int) -> bool:
        if not self._share_rows or rows < SHARED_ROWS * self.table.rows:
            return False
        # A column can turn constant only if one value fills as many rows as are left.
        return all(np.ptp(self.table.values[complete, k]) > 0 for k in involved if self._largest_tie[k] >= rows)

    @cached_property
    def _largest_tie(self) -> list[int]:
        return [np.unique(column, return_counts=True, equal_nan=False)[1].max() for column in self.table.values.T]

    def _on_rows(self, complete: np.ndarray, x: Columns, y: Columns, z: Columns, effort: Effort) -> KernelTestResult:
        """The test on a table of its own, which holds only its columns and their complete rows."""
        involved = x + y + z
        own = Tester(self.table.select(involved).sample(complete), self.settings)
        x, y, z = (tuple(involved.index(k) for k in variable) for variable in (x, y, z))
        return own.test(x, y, z, effort)

    def _check_undetermined(self, variable: Columns, z: Columns, gaps: Columns, complete: np.ndarray | None) -> None:
        def determined(k: int) -> bool:
            if (k, z, gaps) not in self._determined:
                table = self.table.select((k, *z))
                table = table if complete is None else table.sample(complete)
                self._determined[k, z, gaps] = is_determined(table, 0, tuple(range(1, table.width)))
            return self._determined[k, z, gaps]

        if z and all(map(determined, variable)):
            rows = self.table.rows if complete is None else int(np.count_nonzero(complete))
            raise NoVariationError(f"{self._names(variable)} is determined by {self._names(z)}", rows)

    def _too_few(self, involved: Columns, rows: int) -> TooFewRowsError:
        return TooFewRowsError(f"{self._names(involved)} have {rows} complete rows together, too few for a test")

    def _names(self, columns: Columns) -> str:
        return ", ".join(repr(self.table.names[k]) for k in columns)
