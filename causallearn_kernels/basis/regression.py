"""Least squares on a basis, for many targets at once. Matrices are targets x rows."""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from causallearn_kernels.basis.basis import Basis

# The default ridge, relative to each function's sum of squares. It only keeps collinear functions apart:
# real shrinkage would leave a part of the confounding in both residuals.
RIDGE = 1e-5
# Leverage is averaged over at most this many rows.
LEVERAGE_ROWS = 256


def whitener(gram: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """The inverse Cholesky factor of gram + diag(ridge). It orthonormalises functions in their order."""
    while True:
        factor, failed = lapack.dpotrf(gram + np.diag(ridge), lower=True, overwrite_a=True)
        if not failed:
            return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        ridge = 10 * ridge  # Rounding has made a singular matrix slightly indefinite.


class Regression:
    """The basis made orthonormal over the rows in `complete` (all if None), tier after tier.

    Coordinates refer to that orthonormal basis, so a fit on the first tiers is a fit on the first coordinates.
    Targets must be zero outside the complete rows, and so are all results.
    """

    def __init__(self, basis: Basis, complete: np.ndarray | None = None, ridge: float | None = None) -> None:
        self.basis, self.complete = basis, complete
        self.rows = basis.rows if complete is None else int(np.count_nonzero(complete))
        gram, order = basis.gram, basis.order
        penalty = (ridge or RIDGE) * (gram.diagonal()[order] + 1)
        if complete is not None:
            dropped = np.flatnonzero(~complete)
            for start in range(0, len(dropped), 4096):
                block = basis.at(dropped[start : start + 4096])
                gram = gram - block @ block.T
        inverse = whitener(gram.take(order, axis=0).take(order, axis=1), penalty)
        # Degrees of freedom up to the end of each tier. Collinear functions count for nothing.
        self.df: list[float] = (basis.within_tier @ (1 - (inverse * inverse) @ penalty)).tolist()
        self.spare_rows = self.rows - self.df[-1]
        self._whiten = np.empty(inverse.shape, np.float32)
        self._whiten[:, order] = inverse

    @property
    def nbytes(self) -> int:
        return self.basis.nbytes + self._whiten.nbytes

    def masked(self, targets: np.ndarray) -> np.ndarray:
        return targets if self.complete is None else targets * self.complete

    def coordinates(self, targets: np.ndarray) -> np.ndarray:
        return sum(targets[..., rows] @ block.T for rows, block in self.basis.blocks()) @ self._whiten.T

    def subtract(self, targets: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
        """The targets less the functions with these leading coordinates."""
        weights = coordinates @ self._whiten[: coordinates.shape[-1]]
        residuals = np.empty_like(targets)
        for rows, block in self.basis.blocks():
            np.subtract(targets[..., rows], weights @ block, out=residuals[..., rows])
        return self.masked(residuals)

    def residuals(self, targets: np.ndarray) -> np.ndarray:
        return self.subtract(targets, self.coordinates(targets))

    def assess(self, target: np.ndarray, coordinates: np.ndarray, margin: float) -> tuple[int, float]:
        """The first tier beyond which `target` shows only noise, and the share of its variance that the basis leaves.

        Noise explains a chi-square's worth; up to `margin` standard deviations more still passes for noise.
        """
        explained = (self.basis.within_tier @ (coordinates * coordinates)).tolist()
        total = float(target @ target)
        left = max(total - explained[-1], 1e-6 * total, 1e-20)
        for tier, df in enumerate(self.df):
            expected = max(self.df[-1] - df, 0)
            if (explained[-1] - explained[tier]) * self.spare_rows / left <= expected + margin * (2 * expected) ** 0.5:
                break
        return tier, left / max(total - float(coordinates[0]) ** 2, 1e-20)

    def scattered_rows(self, count: int) -> slice | np.ndarray:
        """At most `count` complete rows, evenly spaced."""
        every = slice(None, None, -(-self.rows // count))
        return every if self.complete is None else np.flatnonzero(self.complete)[every]

    @cached_property
    def inflation(self) -> np.ndarray:
        """By tier, how far Σ r_x² r_y² understates the variance of Σ r_x r_y: Σ(1 - h) / Σ(1 - h)² for leverages h."""
        orthonormal = self._whiten @ self.basis.at(self.scattered_rows(LEVERAGE_ROWS))
        free = np.maximum(1 - self.basis.within_tier @ (orthonormal * orthonormal), 1e-3)
        return free.sum(axis=1) / (free * free).sum(axis=1)

    @cached_property
    def _modifier_whitener(self) -> np.ndarray:
        modifiers = self.masked(self.basis.modifiers[0])
        return whitener(modifiers @ modifiers.T, np.full(len(modifiers), RIDGE * self.rows, np.float32))

    def spread(self, residuals: np.ndarray) -> np.ndarray:
        """A coarse fit of each residual's variance given Z, in orthonormal coordinates."""
        return ((residuals * residuals) @ self.basis.modifiers[0].T) @ self._modifier_whitener.T
