"""The kernel tests as causal-learn CIT classes."""

import warnings
from collections.abc import Iterable, Sequence
from functools import cache
from os import PathLike
from typing import Any, Self

import numpy as np
from cachetools import LRUCache
from causallearn.utils.cit import CIT_Base, register_ci_test

from causallearn_kernels.data.screening import constant_columns, copied_columns, describe_copy, warn_of_constants
from causallearn_kernels.data.table import Levels, Table, Types, as_table
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.host.pvalue_file import PValueFile, Question
from causallearn_kernels.independence.early_stopping import EarlyStoppingTester
from causallearn_kernels.independence.limits import check_rows
from causallearn_kernels.independence.settings import Columns, read_settings
from causallearn_kernels.independence.tester import NoVariationError, TooFewRowsError

# Remembered p-values take about 400 bytes each.
PVALUE_CACHE_BYTES = 2**27
BYTES_PER_PVALUE = 400


class HSCIC(CIT_Base):
    """The kernel test for causal-learn's searches: HSIC when the conditioning set is empty, HSCIC otherwise.

    Rows with missing values are dropped per test. A test that the data cannot decide, because X or Y is determined
    by the conditioning set or too few rows are complete, gives 0, so that it never removes an edge.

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
        self._table = table = as_table(data, node_names=node_names, types=types, levels=levels)
        check_rows(table.rows)
        self.data, self.sample_size, self.num_features = table.values, table.rows, table.width
        self.cache_path = cache_path
        if not isinstance(data, Table):  # Our own searches have screened their table already.
            warn_of_constants(table)
            if copies := copied_columns(table):
                warnings.warn(describe_copy(table, *copies[0]), stacklevel=3)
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
        self._position = cache(self._table.position)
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
                pvalue = self.tester.pvalue(x, y, z)
        except (TooFewRowsError, NoVariationError) as reason:
            if not self._warned:
                self._warned = True
                warnings.warn(f"{reason}. Tests that the data cannot decide never remove an edge.", stacklevel=3)
            return 0.0
        if self._file:
            self._file.save(question, pvalue)
        return pvalue


class HSIC(HSCIC):
    """The same test as `HSCIC`, under the name "hsic"."""

    method = "hsic"


def register(function_hsic: Any, function_hscic: Any) -> None:
    """Make both classes known to causal-learn by name, and by our functions, which users pass like `fisherz`."""
    for cit, function in ((HSIC, function_hsic), (HSCIC, function_hscic)):
        register_ci_test(cit.method, cit)
        register_ci_test(function, cit)
