"""What PC, FCI and KCL share: checking the options, testing in a canonical column order, and wrapping the result."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import signature
from typing import Any

import numpy as np
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

from causallearn_kernels.api.discovery import ConstraintDiscovery
from causallearn_kernels.data.options import check_alpha, check_count
from causallearn_kernels.data.table import Table
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.graph.marks import NONE, TAIL, reorder
from causallearn_kernels.host.any_test import is_kernel_test, make_test
from causallearn_kernels.host.cit import HSCIC, NAMED_IN_WARNING, describe_undecided
from causallearn_kernels.host.knowledge import read_knowledge
from causallearn_kernels.independence.power import complete_rows
from causallearn_kernels.independence.screen import GramScreen
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.skeleton import pairs
from causallearn_kernels.search.constraint.workers import Given
from causallearn_kernels.search.progress import progress_bar

# The record of tests grows with the square of this.
MAX_COLUMNS = 500
# Beyond this many cells, the columns' functions far outgrow the kernel test's cache, and a search can take hours.
MAX_CELLS = 50_000_000


class ConstraintProblem:
    """A search's input. The search sees column `order[k]` of the user's table as node k."""

    def __init__(
        self,
        call: Callable[..., ConstraintDiscovery],
        table: Table,
        alpha: float,
        max_k: int | None,
        background_knowledge: BackgroundKnowledge | None,
        test_options: dict[str, Any],
    ) -> None:
        self._method = call.__name__.upper()
        self.table = table
        self.alpha = check_alpha(alpha)
        self.max_k = None if max_k is None else check_count("max_k", max_k)
        if table.width > MAX_COLUMNS:
            raise ValueError(
                f"{self._method} is limited to {MAX_COLUMNS:,} columns, since it tests every pair, and the data has "
                f"{table.width:,}. Select the columns of interest first."
            )
        if table.values.size > MAX_CELLS and is_kernel_test(test_options["indep_test"]):
            raise ValueError(
                f"{self._method} is limited to {MAX_CELLS:,} cells, and the data has {table.rows:,} rows of "
                f"{table.width:,} columns. Use a random sample, such as data.sample({MAX_CELLS // table.width})."
            )
        self.order = table.canonical_order()
        self.knowledge = read_knowledge(background_knowledge, table.names).select(self.order)
        try:
            self.test = make_test(table, **test_options)
        except TypeError as error:
            own = ", ".join(list(signature(call).parameters)[1:-1])
            raise TypeError(f"{error} The options of ck.{call.__name__} itself are {own}.") from None

    @contextmanager
    def testing(self, show_progress: bool, verbose: bool, n_jobs: int | None) -> Iterator[TestCache]:
        """The test for the search to call, with its progress bar."""
        test, order, names = self.test, self.order, self.table.names

        def ask(x: int, y: int, given: Given) -> float:
            # The test sees the user's order, since its options may refer to columns by position.
            return test(order[x], order[y], [order[k] for k in given])

        def report(x: int, y: int, given: Given, pvalue: float) -> None:
            bar.update()
            if verbose:
                first, second, *rest = (names[order[k]] for k in (x, y, *given))
                bar.write(f"{first} and {second} given {rest}: p = {pvalue:.3g}")

        with one_blas_thread(), progress_bar(show_progress, f"{self._method}, tests") as bar:
            screen = GramScreen(self.table, order) if isinstance(test, HSCIC) else None
            yield TestCache(ask, self.knowledge, self.alpha, self.max_k, screen, report, n_jobs)

    def result(
        self, marks: np.ndarray, cache: TestCache, open_mark: int = TAIL, **evidence: np.ndarray
    ) -> ConstraintDiscovery:
        """The search's matrices as a result in the user's order. An untested pair gets `open_mark` at both ends."""
        order, back = self.order, np.argsort(self.order)
        untested = cache.untested & ~self.knowledge.excluded
        marks = np.where(untested & (marks == NONE), open_mark, marks)
        self._warn_of_undecided(marks, cache, untested)
        rows = np.zeros(marks.shape, dtype=int)
        for x, y in pairs(marks != NONE):
            rows[x, y] = rows[y, x] = complete_rows(self.table, tuple(order[k] for k in (x, y, *cache.best_set(x, y))))
        evidence = {"pvalue": cache.largest, **evidence, "rows": rows}
        apart = pairs(cache.separated & (marks == NONE))
        sets = {(order[x], order[y]): [order[k] for k in cache.best_set(x, y)] for x, y in apart}
        columns = {name: reorder(matrix, back) for name, matrix in evidence.items()}
        return ConstraintDiscovery(
            self._method,
            self.table,
            reorder(marks, back),
            evidence=columns,
            knowledge=self.knowledge.select(back.tolist()),
            separating_sets=sets,
            untested=reorder(untested, back),
        )

    def _warn_of_undecided(self, marks: np.ndarray, cache: TestCache, untested: np.ndarray) -> None:
        """One warning for all the edges that may owe their place to a test that could not tell."""
        order = self.order
        kept = [
            (min(order[x], order[y]), max(order[x], order[y]), [order[k] for k in given], untested[x, y])
            for (x, y), given in cache.undecided.items()
            if marks[x, y] != NONE
        ]
        if kept:
            blind = sorted((x, y) for x, y, _, is_untested in kept if is_untested)
            # Untested pairs are named anyway, so one reason serves for them all.
            explained = sorted(entry for entry in kept if not entry[3] or entry[:2] == blind[0])[:NAMED_IN_WARNING]
            reasons = dict.fromkeys(self.test.obstacle(*entry[:3]) for entry in explained)
            warnings.warn(describe_undecided(self.table, list(reasons), blind), stacklevel=4)
