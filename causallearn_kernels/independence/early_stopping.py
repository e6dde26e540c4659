"""Tests inside a search, which stop early on a subsample when the dependence is beyond doubt."""

import numpy as np

from causallearn_kernels.data.table import Table
from causallearn_kernels.independence.residual.estimator import byte_capped_cache
from causallearn_kernels.independence.settings import Columns, Settings
from causallearn_kernels.independence.tester import CACHE_BYTES, NoVariationError, Tester, TooFewRowsError


class EarlyStoppingTester:
    def __init__(self, table: Table, settings: Settings) -> None:
        cache = byte_capped_cache(CACHE_BYTES)
        self._full = Tester(table, settings, cache)
        self.unexplained = self._full.unexplained
        self._screens = []
        self._marginal: dict[tuple[Tester, Columns, Columns], float] = {}
        if settings.is_fast:
            # At random, since the leading rows of a sorted table are no sample of it.
            shuffled = np.random.default_rng(settings.seed).permutation(table.rows)
            rows = settings.tuning.first_rows
            while settings.tuning.growth * rows <= table.rows:
                self._screens.append(Tester(table.sample(np.sort(shuffled[:rows])), settings, cache))
                rows *= settings.tuning.growth

    def pvalue(self, x: Columns, y: Columns, z: Columns) -> float:
        decisive = self._full.settings.tuning.decisive
        for screen in self._screens:
            # A pair that a subsample cannot settle on its own is seldom settled there given Z.
            if (screen, x, y) not in self._marginal:
                self._marginal[screen, x, y] = _pvalue_or_one(screen, x, y, ())
            pvalue = self._marginal[screen, x, y]
            if z and pvalue < decisive:
                pvalue = _pvalue_or_one(screen, x, y, z)
            if pvalue < decisive:
                # The logarithm of a p-value grows in proportion to the rows.
                return pvalue ** (self._full.table.rows / screen.table.rows)
        return self._full.test(x, y, z, "shortcut" if self._full.settings.is_fast else "full").pvalue


def _pvalue_or_one(screen: Tester, x: Columns, y: Columns, z: Columns) -> float:
    try:
        return screen.test(x, y, z, "screen").pvalue
    except (TooFewRowsError, NoVariationError):
        return 1.0
