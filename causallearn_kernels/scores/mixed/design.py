"""Least squares for a batch of families, under normal priors whose widths the data choose.

The functions of a design fall into blocks: a parent's trend, its curves, the products of parents. They are made
orthogonal in their order. A coefficient with information d, t-statistic t and prior variance v then adds

    log(1 + v d) - t² v d / (1 + v d)

to -2 log marginal likelihood. Each block takes the prior scale that makes its sum least, or is left out. Only a trend
must stay in a model of the mean: later functions are made orthogonal to it, and so would use it for nothing.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

# Prior variances, in units of the noise variance, and what choosing each costs. The wide ones are for low noise.
# The penalties make a trend cost about the same whatever its size, or weak edges would be the cheaper way round.
SCALES = np.array([0, 0.04, 0.4, 4, 100, 5000])
SCALE_PENALTIES = np.array([0, 3.5, 1.5, 0.5, 2, 4])
# Keeps collinear functions apart, and is the least share of a variance that single precision can tell from zero.
FLOOR = 1e-5


class Functions(NamedTuple):
    """Centred functions of the parents. Spare places hold zeros."""

    values: np.ndarray  # families x functions x rows
    block: np.ndarray  # families x functions
    profile: np.ndarray  # each function's prior variance, relative to its block's scale
    is_trend: np.ndarray


class Prior(NamedTuple):
    variances: np.ndarray  # families x targets x functions
    choice: np.ndarray  # families x targets: the penalty for choosing them
    change: np.ndarray  # families x targets x blocks: what each block adds to the cost


class Regression(NamedTuple):
    """Posterior means. A target costs its residuals' deviance plus `penalty`."""

    residuals: np.ndarray  # families x targets x rows
    weights: np.ndarray  # families x targets x functions
    shrinkage: np.ndarray  # the share of each orthogonal coordinate that is fitted
    penalty: np.ndarray  # families x targets


class Whitening:
    """Gram-Schmidt for a batch of designs, from their inner products."""

    def __init__(self, gram: np.ndarray, rows: int) -> None:
        self.gram, self.rows, ridge = gram, rows, FLOOR * rows
        factors = np.linalg.cholesky(gram + ridge * np.eye(gram.shape[1]))
        self.information = np.maximum(factors.diagonal(axis1=1, axis2=2) ** 2 - ridge, 0)
        self.whitener = np.array([lapack.dtrtri(factor.T)[0].T for factor in factors])
        self._spare_rows = np.maximum(rows - 1 - (self.information > ridge).sum(axis=1), 0)[:, None]

    def noise(self, totals: np.ndarray | float, coordinates: np.ndarray) -> np.ndarray:
        """The residual variance of targets with these sums of squares. One row of their whole variance steadies it."""
        left = np.maximum(totals - np.vecdot(coordinates, coordinates), FLOOR * totals) + totals / self.rows
        return (left / (self._spare_rows + 1) + 1e-30)[..., None]


class Design(Whitening):
    """The functions, their inner products and the children's `targets`. Each block pays its `price` if it is used."""

    def __init__(
        self, functions: Functions, gram: np.ndarray, targets: np.ndarray, price: np.ndarray | float = 0
    ) -> None:
        super().__init__(gram, functions.values.shape[2])
        self.functions, self.targets, self._price = functions, targets, price

    @cached_property
    def location(self) -> Regression:
        return self.fit(self.targets)

    def extended(self, more: Functions, price: np.ndarray) -> "Design":
        """The design with further blocks, which were chosen among many and pay each family's `price` for that."""
        joined = Functions(*(np.concatenate(parts, 1) for parts in zip(self.functions, more, strict=True)))
        below, size = more.values @ joined.values.mT, self.gram.shape[1]
        gram = np.concatenate([np.concatenate([self.gram, below[:, :, :size].mT], 2), below], 1)
        return Design(
            joined, gram, self.targets, price[:, None, None] * (np.arange(more.block.max() + 1) >= more.block.min())
        )

    def coordinates(self, targets: np.ndarray) -> np.ndarray:
        return np.vecdot(self.functions.values[:, None], targets[:, :, None]) @ self.whitener.mT

    def residuals(self, targets: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
        return targets - (coordinates @ self.whitener).astype(np.float32) @ self.functions.values

    def t_squared(self, targets: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
        return coordinates**2 / self.noise(np.vecdot(targets, targets), coordinates)

    def prior(self, t_squared: np.ndarray, pooled: int = 1, of_mean: np.ndarray | bool = True) -> Prior:
        _, block, profile, is_trend = self.functions
        required = is_trend[:, None] & np.reshape(of_mean, (-1, 1))
        return choose_prior(t_squared, self.information, block, profile, pooled, self._price, required)

    def fit(self, targets: np.ndarray, of_mean: bool = True) -> Regression:
        """The regression of centred targets, which are families x targets x rows."""
        coordinates = self.coordinates(targets)
        prior = self.prior(self.t_squared(targets, coordinates), of_mean=of_mean)
        signal = prior.variances * self.information[:, None]
        shrinkage = signal / (1 + signal)
        weights, residuals = coordinates * shrinkage @ self.whitener, self.residuals(targets, coordinates * shrinkage)
        size = np.vecdot(coordinates**2, shrinkage * (1 - shrinkage)) / (np.vecdot(residuals, residuals) + 1e-30)
        penalty = prior.choice + np.log1p(signal).sum(axis=2) + self.rows * np.log1p(size)
        return Regression(residuals, weights.astype(np.float32), shrinkage, penalty)


def choose_prior(
    t_squared: np.ndarray,
    information: np.ndarray,
    block: np.ndarray,
    profile: np.ndarray,
    pooled: np.ndarray | int = 1,
    price: np.ndarray | float = 0,
    required: np.ndarray | bool = False,
) -> Prior:
    """The best scale of each block. Each entry of `t_squared` is a sum over `pooled` targets that share a prior."""
    signal = (information * profile)[:, None, None] * SCALES[:, None]
    terms = pooled * np.log1p(signal) - t_squared[:, :, None] * (signal / (1 + signal))
    terms[:, :, 0] += np.where(required, np.inf, 0)
    count, targets, blocks = *t_squared.shape[:2], int(block.max()) + 1
    slots = np.arange(count * targets * len(SCALES)).reshape(count, targets, -1, 1) * blocks + block[:, None, None]
    sums = np.bincount(slots.ravel(), terms.ravel(), count * targets * len(SCALES) * blocks)
    sums = sums.reshape(count, targets, -1, blocks) + SCALE_PENALTIES[:, None]
    sums[:, :, 1:] += price if np.isscalar(price) else np.expand_dims(price, 2)
    best = sums.argmin(axis=2)
    variances = (
        SCALES[best[np.arange(count)[:, None, None], np.arange(targets)[:, None], block[:, None]]] * profile[:, None]
    )
    return Prior(variances, (SCALE_PENALTIES[best] + price * (best > 0)).sum(axis=2), sums.min(axis=2))
