"""A guess at a conditional test in microseconds, by which a search ranks its conditioning sets.

One Gram matrix holds every column's leading functions and some products of two trends. It gives the partial
correlations of x's and y's functions given those of any set. That adjusts for less than the test does, so the guess can
order tests but never replace one.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations, groupby, islice

import numpy as np

from causallearn_kernels.basis.expansion import Expansion
from causallearn_kernels.data.screening import constant_columns
from causallearn_kernels.data.table import Table

Question = tuple[tuple[int, int], tuple[int, ...]]  # A pair and a conditioning set.

# Functions per column. More follow a curve better, and the cost of a guess grows with their cube.
FUNCTIONS = 6
# A short table gets one for each so many rows, but at least half as many.
ROWS_PER_FUNCTION = 80
# Products per column, on average. They are those that best predict some other column.
PRODUCTS = 5
# The Gram matrix comes from a sample of a longer table.
MAX_ROWS = 10_000
# A guess counts no more rows than this, beyond which it would mostly measure its own want of fit.
TRUSTED_ROWS = 1000
# The weight of a squared correlation falls with this power of the two functions' roughness.
DECAY = 1.5
RIDGE = 1e-4
# Matrices with about so many entries in all are factorised at a time.
BATCH_ENTRIES = 2**18


class GramScreen:
    """Called with pairs and their sets, the dependence that each set leaves, as a standard normal deviate.

    The caller's node k is column `order[k]`. A missing cell counts as the column's mean.
    """

    def __init__(self, table: Table, order: Sequence[int]) -> None:
        table = table.sample(np.random.default_rng(0).permutation(table.rows)[:MAX_ROWS])
        width, self._rows = table.width, table.rows
        count = int(np.clip(table.rows // ROWS_PER_FUNCTION, FUNCTIONS // 2, FUNCTIONS))
        functions = np.zeros((width, count, table.rows), np.float32)
        self._weights = np.full((width, count), 1e-12)
        constant = constant_columns(table)
        for node, k in enumerate(order):
            if k not in constant:
                column = Expansion(table.values[:, k], table.kinds[k])
                orders = np.array(column.orders[:count])
                functions[node, : len(orders)] = column.leading(len(orders)) * ~np.isnan(table.values[:, k])
                self._weights[node, : len(orders)] = orders**-DECAY

        trends = functions[:, 0]
        first, second = _useful_products(trends[:, : 2 * TRUSTED_ROWS])
        products = trends[first] * trends[second]
        nothing = np.zeros(table.rows)  # It stands for the products that were not chosen.
        stacked = np.vstack([*functions, products - products.mean(axis=1, keepdims=True), nothing])
        self._gram = stacked @ stacked.T / table.rows
        self._own = np.arange(width * count).reshape(width, count)
        self._product = np.full((width, width), len(stacked) - 1)
        self._product[first, second] = self._product[second, first] = width * count + np.arange(len(first))

    def __call__(self, questions: Iterable[Question]) -> dict[Question, float]:
        deviates: dict[Question, float] = {}
        for size, group in groupby(sorted(questions, key=_size), _size):
            while batch := list(islice(group, 1 + BATCH_ENTRIES // (FUNCTIONS * (size + 2)) ** 2)):
                columns = np.array([given + pair for pair, given in batch])
                deviates.update(zip(batch, self._deviates(columns).tolist(), strict=True))
        return deviates

    def _deviates(self, columns: np.ndarray) -> np.ndarray:
        """Each row of `columns` holds a set, then x, then y."""
        count = self._own.shape[1]
        first, second = np.array(list(combinations(range(columns.shape[1] - 2), 2)), dtype=int).reshape(-1, 2).T
        products = np.sort(self._product[columns[:, first], columns[:, second]])
        products = products[:, (products < len(self._gram) - 1).any(axis=0)]
        used = np.hstack([products, self._own[columns].reshape(len(columns), -1)])
        blocks = self._gram.take(len(self._gram) * used[:, :, None] + used[:, None, :])
        blocks += RIDGE * np.eye(used.shape[1])
        # These rows of the Cholesky factor hold what is left of y's functions: first along x's, then the rest.
        left = np.linalg.cholesky(blocks)[:, -count:, -2 * count :] ** 2
        squared_correlations = left[:, :, :count] / left.sum(axis=2, keepdims=True)
        weights = self._weights[columns[:, -1], :, None] * self._weights[columns[:, -2], None, :]
        weights /= weights.sum(axis=(1, 2), keepdims=True)
        ratio = (squared_correlations * weights).sum(axis=(1, 2)) * min(self._rows, TRUSTED_ROWS)
        variance = 2 / 9 * (weights * weights).sum(axis=(1, 2))
        return (np.cbrt(ratio) - 1 + variance) / np.sqrt(variance)  # Wilson and Hilferty's cube root of a chi-square


def _useful_products(trends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of trends whose product has the largest covariance with what all trends leave of a third."""
    width, rows = trends.shape
    precision = np.linalg.inv(trends @ trends.T / rows + 0.01 * np.eye(width))
    residuals = (precision / np.sqrt(precision.diagonal())[:, None]).astype(np.float32) @ trends
    strength = np.zeros((width, width))
    for k, residual in enumerate(residuals):
        covariances = np.abs((trends * residual) @ trends.T)
        covariances[k] = covariances[:, k] = 0
        np.maximum(strength, covariances, out=strength)
    first, second = np.triu_indices(width, 1)
    best = np.argsort(-strength[first, second], kind="stable")[: PRODUCTS * width]
    return first[best], second[best]


def _size(question: Question) -> int:
    return len(question[1])
