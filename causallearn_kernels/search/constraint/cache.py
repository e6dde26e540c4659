"""The record of a search's independence tests."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing

import numpy as np

from causallearn_kernels.search.constraint.workers import Answers, Given, PairSets, Test, count_workers, run_ahead


class TestCache:
    """Calls `test(x, y, given)` once per question, and remembers every p-value.

    `after_test(x, y, given, pvalue)` hears of each new test, for progress bars and logs.
    """

    def __init__(
        self,
        test: Test,
        width: int,
        after_test: Callable[[int, int, Given, float], object] = lambda *_: None,
        n_jobs: int | None = None,
    ) -> None:
        self._test = test
        self._after_test = after_test
        self._workers = count_workers(n_jobs)
        self._ready: Answers = {}
        self._pvalues: dict[tuple[int, int], dict[Given, float]] = defaultdict(dict)
        self.largest = np.full((width, width), np.nan)  # The largest p-value of each pair, NaN if it is untested.

    def __call__(self, x: int, y: int, given: Iterable[int] = ()) -> float:
        x, y, given = int(min(x, y)), int(max(x, y)), _in_order(given)
        known = self._pvalues[x, y]
        if given not in known:
            pvalue = self._ready.pop((x, y, given), None)
            if pvalue is None:
                pvalue = float(self._test(x, y, given))
                self._after_test(x, y, given, pvalue)
            known[given] = pvalue
            if not pvalue <= self.largest[x, y]:
                self.largest[x, y] = self.largest[y, x] = pvalue
        return known[given]

    def look_ahead(self, planned: Iterable[PairSets], stop_above: float = 1.0) -> None:
        """Let the workers, if there are any, run tests that are likely to be asked for.

        An answer enters the record only once it is asked for, so the number of workers cannot change a result.
        """
        if self._workers == 1:
            return
        new = (
            (min(x, y), max(x, y), [s for s in dict.fromkeys(map(_in_order, sets)) if s not in self.pvalues(x, y)])
            for x, y, sets in planned
        )
        with closing(run_ahead(self._test, new, stop_above, self._workers)) as batches:
            for answers in batches:
                self._ready |= answers
                for question, pvalue in answers.items():
                    self._after_test(*question, pvalue)

    def pvalues(self, x: int, y: int) -> dict[Given, float]:
        """The p-value of each set tried for this pair."""
        return self._pvalues[min(x, y), max(x, y)]

    def best_set(self, x: int, y: int) -> Given:
        """The set with the largest p-value among those tried for this pair."""
        tried = self.pvalues(x, y)
        return max(tried, key=tried.__getitem__)

    def separating_sets(self, alpha: float) -> dict[tuple[int, int], Given]:
        """The best set of each pair x < y that some test found independent."""
        return {pair: self.best_set(*pair) for pair in self._pvalues if self.largest[pair] > alpha}


def _in_order(given: Iterable[int]) -> Given:
    return tuple(sorted(map(int, given)))
