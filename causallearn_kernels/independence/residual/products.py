"""Generalised covariance tests: is the mean of one product w = r_x r_y ζ(z) zero?"""

from itertools import chain, combinations, islice

import numpy as np
from scipy.special import erfc

from causallearn_kernels.basis.regression import RIDGE, Regression, whitener
from causallearn_kernels.basis.tuning import Tuning
from causallearn_kernels.independence.residual.residuals import Residuals

# Dependence may change with Z along at most this many functions, clipped so that no row dominates.
MAX_MODIFIERS, MODIFIER_CLIP = 16, 2.0
# Powers are formed for so many rows at a time, which fit the processor's cache.
BLOCK_ROWS = 8192


class Modifiers:
    """The features ζ(Z): each column's trend or contrasts, then its curve and the products of two trends."""

    def __init__(self, regression: Regression) -> None:
        columns = regression.basis.columns
        each = max(1, MAX_MODIFIERS // len(columns))
        trends = [trend for c in columns for trend in c.leading(c.orders[:each].count(1))][:MAX_MODIFIERS]
        curves = (c.leading(2)[1] for c in columns if not c.saturated)
        products = (a.trend * b.trend for a, b in combinations(columns, 2) if not (a.saturated and b.saturated))
        values = np.array([*islice(chain(trends, curves, products), MAX_MODIFIERS)])
        values = regression.masked(values.clip(-MODIFIER_CLIP, MODIFIER_CLIP))
        self.counts = len(trends), len(values) - len(trends)
        self.powers = _powers(values)
        self.variances = self.powers[1].sum(axis=1) / regression.rows
        centred = regression.masked(values - values.sum(axis=1, keepdims=True) / regression.rows)
        gram = centred @ centred.T
        self.orthonormal = whitener(gram, np.full(len(gram), 100 * RIDGE * regression.rows, np.float32)) @ centred

    @property
    def nbytes(self) -> int:
        return self.powers.nbytes + self.orthonormal.nbytes


def deviance(total: np.ndarray, variance: np.ndarray, jump: np.ndarray) -> np.ndarray:
    """The deviance of a centred sum, seen as a Poisson number of equal jumps. Without jumps it is total² / variance."""
    excess = np.maximum(total * jump / variance, -0.999)  # The count's excess over its mean, relative to that mean
    excess[np.abs(excess) < 1e-5] = 1e-5
    return total * total / variance * (2 * ((1 + excess) * np.log1p(excess) - excess) / (excess * excess))


def product_tests(x: Residuals, y: Residuals, z: Modifiers | None, tuning: Tuning) -> tuple[np.ndarray, np.ndarray]:
    """The deviance and its p-value for each pair of features, then for the first pair with each modifier."""
    rows, sums = x.rows, np.zeros(1)
    for start in range(0, x.values.shape[1], BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        if z is None:
            sums = sums + (x.values[:, block] @ y.values[:, block].T).reshape(1, -1)
            continue
        of_x, of_y = _powers(x.values[:, block]), _powers(y.values[:, block])
        modified = z.powers[..., block] @ (of_x[:, 0] * of_y[:, 0])[..., None]
        sums = sums + np.concatenate([(of_x @ of_y.mT).reshape(3, -1), modified[..., 0]], axis=1)
    total = sums[0]

    # The moments that the sum has if the residuals are independent.
    skewed, peaked = (x.moments[:, :, None] * y.moments[:, None]).reshape(2, -1)
    inflation = rows / (rows - np.minimum.outer(x.df, y.df).ravel())
    variance = np.full(len(inflation), float(rows))
    # Jumps match the sum's skewness on its side of zero. On the short side of a skewed sum, its kurtosis is no danger.
    skewed *= np.sign(total[: len(skewed)])
    peaked = np.sqrt(np.maximum(peaked - 6, 0))
    jump = np.maximum(np.maximum(skewed, peaked + np.minimum(skewed, 0)), 0)
    if z is not None:
        if tuning.spread:
            variance = np.maximum(rows + (_spread(x, z) @ _spread(y, z).T).ravel(), tuning.least_spread * rows)
        variance = np.concatenate([variance, variance[0] * z.variances])
        jump = np.concatenate([jump, np.full(len(z.variances), MODIFIER_CLIP * peaked[0])])
        inflation = np.concatenate([inflation, np.full(len(z.variances), inflation[0])])
    found = deviance(np.abs(total), variance * inflation + 1e-9, jump * tuning.skewness)
    # A squared correlation cannot exceed 1, which makes its tail lighter than the chi-square's.
    spare = rows / inflation
    found = -(spare - 1.5) * np.log1p(-np.minimum(found / spare, 0.9))
    if z is not None and tuning.sandwich:
        # The moments that the products themselves show, once they are tilted to have mean zero.
        squares = sums[1] + 1e-9
        jump = sums[2] / squares
        tilted = np.maximum(squares - jump * total, 1e-3 * squares)
        found = np.minimum(found, deviance(total, tilted, jump) / inflation)
    return found, erfc(np.sqrt(found / 2))


def strongest_product(x: Residuals, y: Residuals) -> tuple[np.ndarray, np.ndarray, float]:
    """The two features that are most correlated, and Bonferroni's bound from their plain t-statistic.

    The first pair has half of the level to itself.
    """
    totals = np.abs(x.values @ y.values.T)
    a, b = divmod(int(totals.argmax()), totals.shape[1])
    w = x.values[a] * y.values[b]
    squared = float(totals[a, b]) ** 2 / max(float(w @ w), x.rows) * (1 - min(x.df[a], y.df[b]) / x.rows)
    return x.values[a], y.values[b], 2 * (totals.size if a or b else 1) * float(erfc((squared / 2) ** 0.5))


def _spread(residuals: Residuals, z: Modifiers) -> np.ndarray:
    """How each residual's variance changes with Z, in orthonormal coordinates."""
    if "spread" not in residuals.derived:
        residuals.derived["spread"] = np.square(residuals.values) @ z.orthonormal.T
    return residuals.derived["spread"]


def _powers(values: np.ndarray) -> np.ndarray:
    powers = np.empty((3, *values.shape), np.float32)
    powers[0] = values
    np.multiply(values, values, powers[1])
    np.multiply(powers[1], values, powers[2])
    return powers
