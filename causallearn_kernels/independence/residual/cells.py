"""The unbiased HSIC of residual features, summed over cells of Z. It finds a dependence that is spread thinly over
many contrasts, or that differs from cell to cell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causallearn_kernels.basis.expansion import Expansion
from causallearn_kernels.basis.regression import Regression
from causallearn_kernels.data.columns import combinations_of
from causallearn_kernels.independence.nulls import chi_square_tail
from causallearn_kernels.independence.residual.residuals import Residuals

# The unbiased statistic needs this many rows in a cell.
MIN_CELL_ROWS = 4
# The observed variance is taken from at most so many rows of so many cells, and only if the p-value is below this.
SANDWICH_ROWS, SANDWICH_CELLS, SANDWICH_BELOW = 2000, 16, 0.1


class Cells:
    """The complete rows, sorted into cells by their values in some discrete columns."""

    def __init__(self, columns: Sequence[Expansion], regression: Regression) -> None:
        cell = combinations_of([column.codes for column in columns], regression.basis.rows)
        sizes = np.bincount(cell, regression.complete).astype(int)
        usable = np.flatnonzero(regression.masked(sizes[cell] >= MIN_CELL_ROWS))
        self.rows = usable[np.argsort(cell[usable].astype(np.min_scalar_type(len(sizes))), kind="stable")]
        self.sizes = sizes[sizes >= MIN_CELL_ROWS]
        self.starts = np.cumsum(self.sizes) - self.sizes
        # Whether Z is constant within each cell, so that the rows are exchangeable there.
        self.exact = len(columns) == len(regression.basis.columns)

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts, axis=-1).astype(float)

    def slices(self) -> list[slice]:
        return list(map(slice, self.starts.tolist(), (self.starts + self.sizes).tolist()))


class Contrasts(NamedTuple):
    """A run of a variable's residual features."""

    residuals: Residuals
    start: int
    stop: int


class Side(NamedTuple):
    """One variable's features, centred within each cell."""

    values: np.ndarray
    lengths: np.ndarray  # Each row's sum of squares: the diagonal of the Gram matrix.
    trace: np.ndarray  # By cell, as are the following.
    norm: np.ndarray  # The squared norm of the U-centred Gram matrix.
    typical: np.ndarray  # The length that contributes most.


def hsic_pvalue(x: Contrasts, y: Contrasts, cells: Cells, sandwich: bool) -> float:
    """The p-value of the sum over cells, for these features of X and Y.

    Under permutations within the cells the sum has mean 0 and the variance below, exactly.
    """
    a, b, m = _side(x, cells), _side(y, cells), cells.sizes
    diagonal = cells.sums(a.lengths * b.lengths)
    total = _u_product(a.values, b.values, diagonal, a.trace * b.trace, cells).sum()
    variances = 2 * a.norm * b.norm / (m * (m - 3.0))
    variance = variances.sum()
    if variance < 1e-6:
        return 1.0
    # The third cumulant has a chi-square's part, and a Poisson part from pairs of rows that share rare values.
    smooth = 2 * variances @ (variances * (m - 1) / (a.trace * b.trace + 1e-9))
    rare = 2 * variances @ (a.typical * b.typical)
    if not cells.exact:  # The regression ties the rows of a cell to each other, by at most this much.
        spent = np.minimum.outer(*(side.residuals.df[side.start : side.stop] for side in (x, y))).mean()
        total -= diagonal.sum() * max(spent - 1, 0) / (x.residuals.rows - spent)
    pvalue = chi_square_tail(total, variance, (smooth + rare) / variance**1.5)
    if sandwich and not cells.exact and pvalue < SANDWICH_BELOW:
        largest, slices = np.argsort(m, kind="stable")[-SANDWICH_CELLS:], cells.slices()
        observed = sum(_observed_variance(a, b, slices[cell]) for cell in largest)
        ratio = max(observed / (variances[largest].sum() + 1e-9), 1)
        pvalue = chi_square_tail(
            total, ratio * variance, (ratio**2 * smooth + ratio * rare) / (ratio * variance) ** 1.5
        )
    return float(pvalue)


def _side(contrasts: Contrasts, cells: Cells) -> Side:
    residuals, start, stop = contrasts
    if (key := (start, stop, len(cells.sizes))) not in residuals.derived:
        values = residuals.values[start:stop].take(cells.rows, axis=1)
        values -= (cells.sums(values) / cells.sizes).astype(np.float32).repeat(cells.sizes, axis=1)
        lengths = np.einsum("ai,ai->i", values, values)
        trace, diagonal = cells.sums(lengths), cells.sums(lengths * lengths)
        norm = _u_product(values, values, diagonal, trace * trace, cells)
        norm[norm < 1e-5 * diagonal] = 0
        residuals.derived[key] = Side(values, lengths, trace, norm, diagonal / (trace + 1e-9))
    return residuals.derived[key]


def _u_product(a: np.ndarray, b: np.ndarray, diagonal: np.ndarray, traces: np.ndarray, cells: Cells) -> np.ndarray:
    """By cell, the inner product of two U-centred Gram matrices (Székely and Rizzo, 2014), from centred features."""
    m = cells.sizes
    if len(m) <= len(a) * len(b):
        crossed = np.array([np.square(a[:, cell] @ b[:, cell].T, dtype=float).sum() for cell in cells.slices()])
    else:
        crossed = np.sum([np.square(cells.sums(feature * b)).sum(axis=0) for feature in a], axis=0)
    return crossed - m / (m - 2) * diagonal + traces / ((m - 1.0) * (m - 2))


def _observed_variance(a: Side, b: Side, cell: slice) -> float:
    """2 Σ (K_x K_y)² over the pairs of different rows in a cell. It holds however the spreads change with Z."""
    size, products = cell.stop - cell.start, len(a.values) * len(b.values)
    rows = slice(cell.start, cell.stop, -(-size // SANDWICH_ROWS))
    x, y = a.values[:, rows], b.values[:, rows]
    used = x.shape[1]
    if 4 * products < used:  # The two matrices have the same norm.
        w = (x[:, None] * y).reshape(products, used)
        gram = w @ w.T
    else:
        gram = (x.T @ x) * (y.T @ y)
    diagonal = (a.lengths[rows] * b.lengths[rows]).astype(float)
    return 2 * (np.square(gram).sum(dtype=float) - diagonal @ diagonal) * size * (size - 1) / (used * (used - 1))
