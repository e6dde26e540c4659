"""The record of a search's independence tests."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing

import numpy as np

from causallearn_kernels.search.constraint.workers import Answers, Given, Plan, Test, count_workers, run_ahead


class TestCache:
    """Calls `test(x, y, given)` once per question, and remembers every p-value.

    A p-value above `alpha` separates a pair, and no set has more than `max_k` members. `after_test(x, y, given,
    pvalue)` hears of each new test, for progress bars and logs.
    """

    __test__ = False  # For pytest, which goes by the name.

    def __init__(
        self,
        test: Test,
        width: int,
        alpha: float = 0.05,
        max_k: int | None = None,
        after_test: Callable[[int, int, Given, float], object] = lambda *_: None,
        n_jobs: int | None = None,
    ) -> None:
        self._test, self._after_test, self._workers = test, after_test, count_workers(n_jobs)
        self.alpha, self.max_k = alpha, width if max_k is None else max_k
        self._ready: Answers = {}
        self._pvalues: dict[tuple[int, int], dict[Given, float]] = defaultdict(dict)
        # Each pair's largest p-value and its unconditional one, NaN if it is untested.
        self.largest, self.marginal = np.full((2, width, width), np.nan)

    def __call__(self, x: int, y: int, given: Iterable[int] = ()) -> float:
        x, y, given = min(x, y), max(x, y), tuple(sorted(given))
        known = self._pvalues[x, y]
        if given not in known:
            pvalue = self._ready.pop((x, y, given), None)
            if pvalue is None:
                pvalue = float(self._test(x, y, given))
                self._after_test(x, y, given, pvalue)
            known[given] = pvalue
            self.largest[x, y] = self.largest[y, x] = np.fmax(pvalue, self.largest[x, y])
            if not given:
                self.marginal[x, y] = self.marginal[y, x] = pvalue
        return known[given]

    def run(self, plan: Plan, stop_above: float = 1.0) -> None:
        """Test each pair x < y given its sets in turn, until a p-value exceeds `stop_above`.

        A worker's answer enters the record only once it is asked for, so their number cannot change a result.
        """
        allowed = (
            (x, y, list(dict.fromkeys(tuple(sorted(s)) for s in sets if len(s) <= self.max_k)))
            for (x, y), sets in plan.items()
        )
        planned = list(allowed) if self._workers > 1 else allowed
        if self._workers > 1:
            new = [(x, y, [s for s in sets if s not in self._pvalues[x, y]]) for x, y, sets in planned]
            with closing(run_ahead(self._test, new, stop_above, self._workers)) as batches:
                for answers in batches:
                    self._ready |= answers
                    for question, pvalue in answers.items():
                        self._after_test(*question, pvalue)
        for x, y, sets in planned:
            any(self(x, y, given) > stop_above for given in sets)

    @property
    def separated(self) -> np.ndarray:
        """The pairs that some test found independent."""
        return self.largest > self.alpha

    def pvalues(self, x: int, y: int) -> dict[Given, float]:
        """The p-value of each set tried for this pair."""
        return self._pvalues[min(x, y), max(x, y)]

    def best_set(self, x: int, y: int) -> Given:
        """The set with the largest p-value among those tried for this pair."""
        tried = self.pvalues(x, y)
        return max(tried, key=tried.__getitem__, default=())
