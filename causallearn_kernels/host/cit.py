"""The kernel tests as causal-learn CIT classes."""

import warnings
from collections.abc import Iterable, Sequence
from functools import cache, partial
from os import PathLike
from typing import Any, Self

import numpy as np
from cachetools import LRUCache
from causallearn.utils.cit import CIT_Base, register_ci_test

from causallearn_kernels.data.screening import constant_columns, screen, untestable_pairs
from causallearn_kernels.data.table import Levels, Table, Types, as_table
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.host.pvalue_file import PValueFile, Question
from causallearn_kernels.independence.early_stopping import EarlyStoppingTester
from causallearn_kernels.independence.limits import check_rows
from causallearn_kernels.independence.power import pvalue_with_power
from causallearn_kernels.independence.settings import Columns, read_settings
from causallearn_kernels.independence.tester import NoVariationError, TooFewRowsError

# Remembered p-values take about 400 bytes each.
PVALUE_CACHE_BYTES = 2**27
BYTES_PER_PVALUE = 400
# A warning lists so many reasons and pairs.
NAMED_IN_WARNING = 8


class HSCIC(CIT_Base):
    """The kernel test for causal-learn's searches: HSIC when the conditioning set is empty, HSCIC otherwise.

    Rows with missing values are dropped per test. A test that the data cannot decide, because the conditioning set
    determines X or Y, or nearly does, or too few rows are complete, gives 0, so that it never removes an edge.

    Parameters
    ----------
    data : array or DataFrame
    cache_path : path, optional
        A file in which p-values are kept between runs.
    node_names, types, levels
        As in `pc`. Without names, `types` and `levels` take column positions.
    **options
        `estimator`, `null`, `kernel`, `width`, `regularisation`, `permutations` and `rng`, as for `hscic`.

    Examples
    --------
    >>> import numpy as np
    >>> from causallearn.utils.cit import CIT
    >>> z, a, b = np.random.default_rng(0).normal(size=(3, 500))
    >>> test = CIT(np.column_stack([z**2 + a, z**2 + b, z]), "hscic")
    >>> test(0, 1) < 0.001, test(0, 1, [2]) > 0.05
    (True, True)
    """

    method = "hscic"

    def __init__(
        self,
        data: Any,
        cache_path: str | PathLike[str] | None = None,
        *,
        node_names: Sequence[Any] | None = None,
        types: Types = None,
        levels: Levels = None,
        **options: Any,
    ) -> None:
        # CIT_Base.__init__ is not called: it accepts arrays only, and its cache serves stale values.
        self.settings = read_settings(**options)
        table = as_table(data, node_names=node_names, types=types, levels=levels)
        check_rows(table.rows)
        # Our own searches have screened their table already, and tell the user of undecided tests themselves.
        self._in_own_search = isinstance(data, Table)
        self._table = table = table if self._in_own_search else screen(table, refuse=False)
        self.data, self.sample_size, self.num_features = table.values, table.rows, table.width
        self.cache_path = cache_path
        self._constant = frozenset(constant_columns(table))
        self._warned = False
        self._file = None if cache_path is None else PValueFile(cache_path, table, self.settings)
        self._start_caches()

    def __call__(self, X: Any, Y: Any, condition_set: Iterable[Any] | None = None) -> float:
        """The p-value of X ⊥ Y given `condition_set`. X and Y are columns or lists of columns."""
        x, y, z = self._columns(X), self._columns(Y), self._columns(() if condition_set is None else condition_set)
        question = (x, y, z) if x < y else (y, x, z)
        pvalue = self.pvalue_cache.get(question)
        if pvalue is None:
            pvalue = self.pvalue_cache[question] = self._answer(question)
        return pvalue

    def obstacle(self, x: int, y: int, given: Iterable[int]) -> str:
        """Why the data cannot decide this test, or "" if it can."""
        try:
            pvalue_with_power(self.tester, self._table, (x,), (y,), self._columns(given))
        except (TooFewRowsError, NoVariationError) as reason:
            return str(reason)
        return ""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # `pc` copies its test several times. Nothing that a call changes affects a result, so sharing is safe.
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name not in ("tester", "pvalue_cache", "_position")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state
        self._start_caches()

    def _start_caches(self) -> None:
        self._position = cache(partial(self._table.position, positional=True))
        self.tester = EarlyStoppingTester(self._table, self.settings)
        self.pvalue_cache: LRUCache[Question, float] = LRUCache(PVALUE_CACHE_BYTES // BYTES_PER_PVALUE)
        if self._file:
            self.pvalue_cache.update(self._file.load())

    def _columns(self, columns: Any) -> Columns:
        if isinstance(columns, int | np.integer | str):
            return (self._position(columns),)
        return tuple(sorted(set(map(self._position, columns))))

    def _answer(self, question: Question) -> float:
        x, y, z = question
        if not (x and y) or len({*x, *y, *z}) < len(x + y + z):
            raise ValueError("X, Y and the conditioning set must be different columns, with at least one in X and Y.")
        if self._constant.issuperset(x) or self._constant.issuperset(y):
            return 1.0
        try:
            with one_blas_thread():
                pvalue = pvalue_with_power(self.tester, self._table, x, y, z)
        except (TooFewRowsError, NoVariationError) as reason:
            if self._in_own_search:
                return np.nan
            if not self._warned:
                self._warned = True
                untested = np.argwhere(np.triu(untestable_pairs(self._table), 1)).tolist()
                varying = [pair for pair in untested if self._constant.isdisjoint(pair)]
                warnings.warn(describe_undecided(self._table, [str(reason)], varying), stacklevel=3)
            return 0.0
        if self._file:
            self._file.save(question, pvalue)
        return pvalue


class HSIC(HSCIC):
    """The same test as `HSCIC`, under the name "hsic"."""

    method = "hsic"


def describe_undecided(table: Table, reasons: list[str], untested: Sequence[Sequence[int]]) -> str:
    """The one warning of a search about tests that could not tell, and pairs that could not be tested at all."""
    text = "".join(f"{reason}. " for reason in reasons[:NAMED_IN_WARNING])
    text += "Tests that the data cannot decide never remove an edge."
    if untested:
        shown = ", ".join(" and ".join(repr(table.names[k]) for k in pair) for pair in untested[:NAMED_IN_WARNING])
        text += f" Edges without any test, for want of rows in which both ends vary: {len(untested):,} ({shown}"
        text += ", ...)." if len(untested) > NAMED_IN_WARNING else ")."
    return text


def register(function_hsic: Any, function_hscic: Any) -> None:
    """Make both classes known to causal-learn by name, and by our functions, which users pass like `fisherz`."""
    for cit, function in ((HSIC, function_hsic), (HSCIC, function_hscic)):
        register_ci_test(cit.method, cit)
        register_ci_test(function, cit)
