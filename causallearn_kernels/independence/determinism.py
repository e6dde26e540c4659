"""Whether a column is an exact function of others. A test would then compare rounding errors."""

import numpy as np

from causallearn_kernels.basis.warp import standardise
from causallearn_kernels.data.table import Table
from causallearn_kernels.independence.nulls import cells

# A fit is exact if no residual exceeds this share of the standard deviation. It allows for float32 data.
EXACT = 2e-6
# An exact fit means something only with this many more rows than parameters.
SPARE_ROWS = 5
# With fewer rows a step function of Z can arise by chance.
MIN_MONOTONE_ROWS = 30
# Most candidates fail on this many scattered rows already.
GLANCE_ROWS = 200


def is_determined(table: Table, column: int, given: tuple[int, ...]) -> bool:
    """Whether `column` is a lookup on, a weighted sum of, or a product of powers of the others, or a monotone
    function of one of them. The table must be complete in these columns."""
    x = _numbers(table, column)
    z = np.column_stack([_numbers(table, k) for k in given])
    discrete = np.array([table.kinds[k] != "continuous" for k in given])
    glance = slice(None, None, -(-table.rows // GLANCE_ROWS))
    checks = [lambda x, z: _is_lookup(x, z[:, discrete]), _is_linear, _is_product, _is_monotone]
    return any(check(x[glance], z[glance]) and check(x, z) for check in checks)


def _numbers(table: Table, column: int) -> np.ndarray:
    """The values as the user gave them, if they were numbers."""
    values, levels = table.values[:, column], table.levels[column]
    numeric = levels and all(isinstance(level, int | float) for level in levels)
    return np.array(levels, dtype=float)[values.astype(int)] if numeric else values


def _is_lookup(x: np.ndarray, z: np.ndarray) -> bool:
    if not z.size:
        return False
    cell = cells(z[:, :0], z)
    first = np.unique(cell, return_index=True)[1]
    return len(x) - len(first) >= SPARE_ROWS and bool((x[first][cell] == x).all())


def _is_linear(x: np.ndarray, z: np.ndarray) -> bool:
    if len(x) <= z.shape[1] + SPARE_ROWS:
        return False
    target, design = standardise(x), np.column_stack([standardise(column) for column in z.T])
    return bool(np.abs(target - design @ np.linalg.lstsq(design, target)[0]).max() < EXACT)


def _is_product(x: np.ndarray, z: np.ndarray) -> bool:
    usable = (z != 0).all(axis=0)
    return bool(x.all() and usable.any()) and _is_linear(np.log(np.abs(x)), np.log(np.abs(z[:, usable])))


def _is_monotone(x: np.ndarray, z: np.ndarray) -> bool:
    if len(x) < MIN_MONOTONE_ROWS or len(x) - np.unique_counts(x).counts.max() < SPARE_ROWS:
        return False
    for column in z.T:
        order = np.argsort(column)
        rises, falls = x[order[1:]] > x[order[:-1]], x[order[1:]] < x[order[:-1]]
        tied = column[order[1:]] == column[order[:-1]]
        if not (rises.any() and falls.any()) and not ((rises | falls) & tied).any():
            return True
    return False
