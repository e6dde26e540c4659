"""A guess at a conditional test in microseconds, by which a search ranks its conditioning sets.

One Gram matrix of every column's leading functions gives the partial correlations of x's and y's functions given those
of any set. That adjusts for additive effects only, so the guess can order tests but never replace one.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from causallearn_kernels.basis.expansion import Expansion
from causallearn_kernels.data.screening import constant_columns
from causallearn_kernels.data.table import Table

# Functions per column. More follow a curve better, and the cost of a guess grows with their cube.
FUNCTIONS = 6
# The Gram matrix comes from a sample of a longer table.
MAX_ROWS = 20_000
# A guess counts no more rows than this, beyond which it would mostly measure its own want of fit.
TRUSTED_ROWS = 1000
# The weight of a squared correlation falls with this power of the two functions' roughness.
DECAY = 1.5
RIDGE = 1e-4


class AdditiveScreen:
    """Called with x, y and sets of one size, the dependence that each set leaves, as a standard normal deviate."""

    def __init__(self, table: Table, order: Sequence[int]) -> None:
        self._table, self._order = table, order  # The caller's node k is column order[k].

    def __call__(self, x: int, y: int, sets: Sequence[Sequence[int]]) -> np.ndarray:
        gram, smoothness = self._moments
        columns = np.array([(*given, x, y) for given in sets])
        size = FUNCTIONS * columns.shape[1]
        blocks = gram[columns[:, :, None], columns[:, None, :]].swapaxes(2, 3).reshape(-1, size, size)
        # These rows of the Cholesky factor hold what is left of y's functions: first along x's, then the rest.
        left = np.linalg.cholesky(blocks)[:, -FUNCTIONS:, -2 * FUNCTIONS :] ** 2
        squared_correlations = left[:, :, :FUNCTIONS] / left.sum(axis=2, keepdims=True)
        weights = np.outer(smoothness[y], smoothness[x])
        ratio = (squared_correlations * weights).sum(axis=(1, 2)) / weights.sum() * min(self._table.rows, TRUSTED_ROWS)
        variance = 2 / 9 * (weights * weights).sum() / weights.sum() ** 2
        return (np.cbrt(ratio) - 1 + variance) / np.sqrt(variance)  # Wilson and Hilferty's cube root of a chi-square

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The Gram matrix in blocks by pairs of columns, and each function's weight. A missing cell counts as 0."""
        table = self._table
        if table.rows > MAX_ROWS:
            table = table.sample(np.random.default_rng(0).choice(table.rows, MAX_ROWS, replace=False))
        functions = np.zeros((table.width, FUNCTIONS, table.rows), np.float32)
        smoothness = np.full((table.width, FUNCTIONS), 1e-12)
        constant = constant_columns(table)
        for node, k in enumerate(self._order):
            if k not in constant:
                column = Expansion(table.values[:, k], table.kinds[k])
                orders = np.array(column.orders[:FUNCTIONS])
                functions[node, : len(orders)] = column.leading(len(orders)) * ~np.isnan(table.values[:, k])
                smoothness[node, : len(orders)] = orders**-DECAY
        stacked = functions.reshape(-1, table.rows).astype(float)
        gram = stacked @ stacked.T / table.rows + RIDGE * np.eye(len(stacked))
        return gram.reshape(2 * (table.width, FUNCTIONS)).swapaxes(1, 2).copy(), smoothness
