"""The record of a search's independence tests."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing
from itertools import islice
from math import isnan

import numpy as np

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.search.constraint.workers import (
    Answers,
    Given,
    Pair,
    Plan,
    Questions,
    Test,
    count_workers,
    run_ahead,
)

# For each pair and set, a guess at the dependence that the set leaves, as a standard normal deviate.
Screen = Callable[[Iterable[tuple[Pair, Given]]], Mapping[tuple[Pair, Given], float]]

# The tests of so many pairs are sorted by their sets. More share more regressions, and hold longer plans in memory.
PAIRS_PER_BATCH = 2000


class TestCache:
    """Calls `test(x, y, given)` once per question, and remembers every p-value. NaN means that it could not tell.

    A p-value above `alpha` separates a pair. No set has more than `max_k` members, nor one that `knowledge` allows to
    be a cause of neither end. `after_test(x, y, given, pvalue)` hears of each new test, for progress bars and logs.
    """

    __test__ = False  # For pytest, which goes by the name.

    def __init__(
        self,
        test: Test,
        knowledge: Knowledge,
        alpha: float = 0.05,
        max_k: int | None = None,
        screen: Screen | None = None,
        after_test: Callable[[int, int, Given, float], object] = lambda *_: None,
        n_jobs: int | None = None,
    ) -> None:
        width = len(knowledge.required)
        self._test, self._after_test, self._workers = test, after_test, count_workers(n_jobs)
        self.alpha, self.max_k, self.screen = alpha, width if max_k is None else max_k, screen
        self._causes = [set(np.flatnonzero(column).tolist()) for column in knowledge.may_cause.T]
        self._ready: Answers = {}
        self._pvalues: dict[Pair, dict[Given, float]] = defaultdict(dict)
        # Each pair's largest p-value and its unconditional one, NaN if there is none.
        self.largest, self.marginal = np.full((2, width, width), np.nan)
        # The pairs with a test that could not tell, and the first such set.
        self.undecided: dict[Pair, Given] = {}

    def __call__(self, x: int, y: int, given: Iterable[int] = ()) -> float:
        x, y, given = min(x, y), max(x, y), tuple(sorted(given))
        known = self._pvalues[x, y]
        if given not in known:
            pvalue = self._ready.pop((x, y, given), None)
            if pvalue is None:
                pvalue = float(self._test(x, y, given))
                self._after_test(x, y, given, pvalue)
            known[given] = pvalue
            if isnan(pvalue):
                self.undecided.setdefault((x, y), given)
            elif not pvalue <= self.largest[x, y]:
                self.largest[x, y] = self.largest[y, x] = pvalue
            if not given:
                self.marginal[x, y] = self.marginal[y, x] = pvalue
        return known[given]

    def admissible(self, x: int, y: int, candidates: Iterable[int]) -> list[int]:
        """The candidates that may be conditioned on for this pair."""
        return [k for k in candidates if k != x and k != y and (k in self._causes[x] or k in self._causes[y])]

    def allows(self, x: int, y: int, given: Collection[int]) -> bool:
        return len(self.admissible(x, y, given)) == len(given) <= self.max_k

    def run(self, plan: Plan, stop_above: float = 1.0) -> None:
        """Test each pair x < y given its allowed sets in turn, until a p-value exceeds `stop_above`.

        Every pair's first set goes before any second one, and equal sets go together, so that the test can reuse its
        regression on them.
        """
        entries = iter(plan.items())
        while batch := list(islice(entries, PAIRS_PER_BATCH)):
            queues = [
                (x, y, [*dict.fromkeys(tuple(sorted(s)) for s in sets if self.allows(x, y, s))])
                for (x, y), sets in batch
            ]
            if self._workers > 1:
                self._look_ahead(queues, stop_above)
            turn = 0
            while queues := sorted((q for q in queues if turn < len(q[2])), key=lambda q: q[2][turn]):
                queues = [(x, y, sets) for x, y, sets in queues if not self(x, y, sets[turn]) > stop_above]
                turn += 1

    def _look_ahead(self, queues: Questions, stop_above: float) -> None:
        """A worker's answer enters the record only once it is asked for, so their number cannot change a result."""
        new = [(x, y, [s for s in sets if s not in self._pvalues[x, y]]) for x, y, sets in queues]
        with closing(run_ahead(self._test, new, stop_above, self._workers)) as batches:
            for answers in batches:
                self._ready |= answers
                for question, pvalue in answers.items():
                    self._after_test(*question, pvalue)

    @property
    def untested(self) -> np.ndarray:
        """The pairs of which the data says nothing, not even without conditioning."""
        asked = np.zeros(self.largest.shape, dtype=bool)
        for x, y in self.undecided:
            asked[x, y] = asked[y, x] = True
        return asked & np.isnan(self.largest)

    @property
    def separated(self) -> np.ndarray:
        """The pairs that some test found independent."""
        return self.largest > self.alpha

    def pvalues(self, x: int, y: int) -> dict[Given, float]:
        """The p-value of each set that could tell, among those tried for this pair."""
        return {given: p for given, p in self._pvalues[min(x, y), max(x, y)].items() if not isnan(p)}

    def best_set(self, x: int, y: int) -> Given:
        """The set with the largest p-value among those tried for this pair."""
        tried = self.pvalues(x, y)
        return max(tried, key=tried.__getitem__, default=())
