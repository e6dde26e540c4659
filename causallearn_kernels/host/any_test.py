"""Any of causal-learn's CI tests, or ours, on a table, with the checks that causal-learn leaves out."""

from typing import Any

import numpy as np
from causallearn.utils.cit import CIT, CIT_Base

from causallearn_kernels.data.screening import constant_columns
from causallearn_kernels.data.table import Table
from causallearn_kernels.host.cit import HSCIC, HSIC

OURS = {"hsic": HSIC, "hscic": HSCIC}
_KCI = ("kernelX", "kernelY", "kernelZ", "null_ss", "approx", "use_gp", "est_width", "polyd")
# causal-learn drops unknown options silently. Its `cache_path` is left out here because it serves stale p-values.
HOST_OPTIONS = {
    "fisherz": (),
    "mv_fisherz": (),
    "chisq": (),
    "gsq": (),
    "kci": (*_KCI, "kwidthx", "kwidthy", "kwidthz"),
    "fastkci": ("K", "J", "alpha", "use_gp"),
    "rcit": ("approx", "num_f", "num_f2", "rcit"),
    "d_separation": ("true_dag",),
}
NEED_NUMBERS = {"fisherz", "mv_fisherz", "kci", "fastkci", "rcit"}
NEED_LEVELS = {"chisq", "gsq"}
NEED_COMPLETE_ROWS = (NEED_NUMBERS | NEED_LEVELS) - {"mv_fisherz"}


def is_kernel_test(indep_test: Any) -> bool:
    if isinstance(indep_test, type):
        return issubclass(indep_test, HSCIC)
    return str(getattr(indep_test, "__name__", indep_test)) in OURS


def make_test(table: Table, indep_test: Any, **options: Any) -> CIT_Base:
    """The test that `indep_test` stands for: a registered name, `hsic` or `hscic` themselves, or a CIT class."""
    if isinstance(indep_test, type) and issubclass(indep_test, HSCIC):
        return indep_test(table, **options)
    if isinstance(indep_test, type) and issubclass(indep_test, CIT_Base):
        return _Checked(indep_test(table.values, **options), table)
    name = getattr(indep_test, "__name__", indep_test)
    if not isinstance(name, str):
        raise TypeError(f"indep_test must be the name of a test or a CIT class, not {indep_test!r}.")
    if name in OURS:
        return OURS[name](table, **options)
    if name in HOST_OPTIONS:
        _check_suitable(table, name, options)
    try:
        return _Checked(CIT(table.values, name, **options), table)
    except ValueError as error:
        if "Unknown method" not in str(error):
            raise
        known = ", ".join(map(repr, [*OURS, *HOST_OPTIONS]))
        raise ValueError(f"indep_test={name!r} is not known. Choose from {known}, or register it.") from None


def _check_suitable(table: Table, name: str, options: dict[str, Any]) -> None:
    if unknown := sorted(set(options) - set(HOST_OPTIONS[name])):
        valid = ", ".join(HOST_OPTIONS[name]) or "none"
        raise TypeError(f"There is no option {unknown[0]!r} for the search or the test {name!r}, which takes: {valid}.")
    for column, kind, levels, values in zip(table.names, table.kinds, table.levels, table.values.T, strict=True):
        if name in NEED_COMPLETE_ROWS and np.isnan(values).any():
            problem = "has missing values"
        elif name in NEED_NUMBERS and kind == "nominal" and len(levels) > 2:
            problem = "has unordered labels"
        elif name in NEED_LEVELS and kind == "continuous":
            problem = "is continuous"
        else:
            continue
        raise ValueError(f"Column {column!r} {problem}, which {name!r} cannot handle. Use indep_test='hscic'.")


class _Checked(CIT_Base):
    """Another test, which is spared constant columns and may not answer NaN.

    NaN from here means that missing cells leave too few rows, or no variation in X or Y.
    """

    def __init__(self, test: CIT_Base, table: Table) -> None:
        self._test, self._table = test, table
        self._has_gaps = bool(np.isnan(table.values).any())
        self.method = getattr(test, "method", None) or type(test).__name__
        self._constant = set() if self.method == "d_separation" else set(constant_columns(table))

    def __call__(self, X: int, Y: int, condition_set: Any = None) -> float:
        if self._constant & {X, Y}:
            return 1.0
        given = [k for k in (() if condition_set is None else condition_set) if k not in self._constant]
        if self._has_gaps and self.method != "d_separation":
            values = self._table.values[:, [X, Y, *given]]
            ends = values[~np.isnan(values).any(axis=1), :2]
            if len(ends) <= len(given) + 3 or not np.ptp(ends, axis=0).all():
                return np.nan
        pvalue = float(self._test(X, Y, given))
        if np.isnan(pvalue):
            names = [self._table.names[k] for k in (X, Y, *given)]
            raise ValueError(f"The test {self.method!r} gave NaN for the columns {names}. Use indep_test='hscic'.")
        return pvalue

    def obstacle(self, x: int, y: int, given: list[int]) -> str:
        return f"{[self._table.names[k] for k in (x, y, *given)]} vary together in too few complete rows"
