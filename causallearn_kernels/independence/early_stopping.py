"""Tests inside a search, which stop early on a subsample when the dependence is beyond doubt."""

import numpy as np

from causallearn_kernels.data.table import Table
from causallearn_kernels.independence.residual.estimator import byte_capped_cache
from causallearn_kernels.independence.settings import Columns, Settings
from causallearn_kernels.independence.tester import CACHE_BYTES, NoVariationError, Tester, TooFewRowsError

# Subsamples start at this size and grow by this factor, up to a third of the table.
FIRST_ROWS = 500
GROWTH = 6
# A subsample settles a test below this p-value, which is also the most that each adds to the false rejections.
DECISIVE = 1e-6
# On the whole table, a linear dependence settles a test below this p-value without a look at the other features.
OVERWHELMING = 1e-12


class EarlyStoppingTester:
    def __init__(self, table: Table, settings: Settings) -> None:
        cache = byte_capped_cache(CACHE_BYTES)
        self._full = Tester(table, settings, cache)
        self._screens = []
        self._marginal: dict[tuple[Tester, Columns, Columns], float] = {}
        if settings.is_fast:
            # At random, since the leading rows of a sorted table are no sample of it.
            shuffled = np.random.default_rng(settings.seed).permutation(table.rows)
            rows = FIRST_ROWS
            while 3 * rows <= table.rows:
                self._screens.append(Tester(table.sample(np.sort(shuffled[:rows])), settings, cache))
                rows *= GROWTH

    def within(self, rows: int) -> Tester:
        """The tester of the largest sample that has at most so many rows, or failing that of the smallest."""
        testers = [*self._screens, self._full]
        return next((tester for tester in reversed(testers) if tester.table.rows <= rows), testers[0])

    def pvalue(self, x: Columns, y: Columns, z: Columns) -> float:
        for screen in self._screens:
            # A pair that a subsample cannot settle on its own is seldom settled there given Z.
            if (screen, x, y) not in self._marginal:
                self._marginal[screen, x, y] = _pvalue_or_one(screen, x, y, ())
            pvalue = self._marginal[screen, x, y]
            if z and pvalue < DECISIVE:
                pvalue = _pvalue_or_one(screen, x, y, z)
            if pvalue < DECISIVE:
                # The logarithm of a p-value grows in proportion to the rows.
                return pvalue ** (self._full.table.rows / screen.table.rows)
        return self._full.test(x, y, z, OVERWHELMING).pvalue


def _pvalue_or_one(screen: Tester, x: Columns, y: Columns, z: Columns) -> float:
    try:
        return screen.test(x, y, z, DECISIVE).pvalue
    except (TooFewRowsError, NoVariationError):
        return 1.0
