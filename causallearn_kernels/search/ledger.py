"""The record of a search's independence tests."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

Given = tuple[int, ...]
Test = Callable[[int, int, Given], float]


class Ledger:
    """Calls `test(x, y, given)` once per question, and remembers every p-value.

    `after_test(x, y, given, pvalue)` hears of each new test, for progress bars and logs.
    """

    def __init__(self, test: Test, width: int, after_test: Callable[[int, int, Given, float], object] | None = None):
        self._test = test
        self._after_test = after_test
        self._pvalues: dict[tuple[int, int], dict[Given, float]] = defaultdict(dict)
        self.largest = np.full((width, width), np.nan)  # The largest p-value of each pair, NaN if it is untested.

    def __call__(self, x: int, y: int, given: Iterable[int] = ()) -> float:
        x, y, given = int(min(x, y)), int(max(x, y)), tuple(sorted(map(int, given)))
        known = self._pvalues[x, y]
        if given not in known:
            known[given] = pvalue = float(self._test(x, y, given))
            if not pvalue <= self.largest[x, y]:
                self.largest[x, y] = self.largest[y, x] = pvalue
            if self._after_test:
                self._after_test(x, y, given, pvalue)
        return known[given]

    def pvalues(self, x: int, y: int) -> dict[Given, float]:
        """The p-value of each set tried for this pair."""
        return self._pvalues[min(x, y), max(x, y)]

    def separating_sets(self, alpha: float) -> dict[tuple[int, int], Given]:
        """For each pair x < y that some test found independent, the set with the largest p-value."""
        return {
            pair: max(tried, key=tried.__getitem__)
            for pair, tried in self._pvalues.items()
            if self.largest[pair] > alpha
        }
