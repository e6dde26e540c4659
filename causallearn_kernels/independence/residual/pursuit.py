"""Projection pursuit: a function of one linear combination of the conditioning columns.

With many columns the basis holds interactions of low order only, and misses a shape such as sin(z₁ + ... + z₅).
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from causallearn_kernels.basis.expansion import bump_count
from causallearn_kernels.basis.regression import RIDGE, Regression, whitener

# With fewer continuous columns the basis needs no help; with more, random directions find nothing.
PURSUIT_COLUMNS = range(4, 9)
# Directions are searched through this many waves, with frequencies in this range, on at most so many rows.
WAVES = 256
FREQUENCIES = (1.5, 3.0)
SEARCH_ROWS = 8000
# A wave is followed up if it explains this many times the noise variance, which chance alone seldom gives.
PROMISING = 15.0
# The fit is kept if each of its parameters explains this many times the noise variance.
CONVINCING = 1.5
# The direction is refined at most this often, and no further once it turns by less than this.
STEPS = 4
SETTLED = 0.01
# From this many rows on, what the basis misses of a variable's shape is large enough to matter.
SHAPE_ROWS = 3000


class SingleIndex(NamedTuple):
    """Orthonormal functions that extend the basis, and the part of the target that they were fitted to."""

    functions: np.ndarray
    fitted: np.ndarray


class Pursuit:
    def __init__(self, regression: Regression) -> None:
        self._regression = regression
        self._z = np.array([column.scales[0] for column in regression.basis.columns if not column.discrete])
        self._rows = regression.scattered_rows(SEARCH_ROWS)
        phases = _frequencies(len(self._z)) @ self._z[:, self._rows]
        self._waves = np.cos(phases), np.sin(phases)

    @staticmethod
    def applies(regression: Regression) -> bool:
        continuous = sum(not column.discrete for column in regression.basis.columns)
        return continuous in PURSUIT_COLUMNS and regression.spare_rows > 3 * bump_count(regression.rows)

    @property
    def nbytes(self) -> int:
        return self._regression.nbytes + self._z.nbytes + 2 * self._waves[0].nbytes

    def find(self, target: np.ndarray) -> SingleIndex | None:
        """The single index that explains most of what the basis leaves of `target`, if there is a clear one."""
        regression = self._regression
        coordinates = regression.coordinates(target)
        residual = regression.subtract(target, coordinates)
        direction = self._best_wave(residual, regression.df[-1])
        if direction is None:
            # The products absorb much of a single index, so it may show only against the columns' own functions.
            additive = regression.subtract(target, coordinates[: regression.basis.tier_ends[1]])
            direction = self._best_wave(additive, regression.df[1])
        if direction is None:
            return None

        for _ in range(STEPS):  # Gauss-Newton on the direction
            direction = direction / ((direction @ self._z).std() + 1e-6)
            bumps, slopes = self._bumps(direction @ self._z)
            bumps_left = regression.residuals(bumps)
            slope = _solve(bumps_left, residual)[0] @ slopes
            left = np.vstack([bumps_left, regression.residuals(slope * self._z)])
            weights, whiten = _solve(left, residual)
            step = weights[len(bumps) :]
            direction = direction + step
            if np.abs(step - (step @ direction) / (direction @ direction) * direction).max() < SETTLED:
                break

        explained = weights @ (left @ residual)
        noise = (residual @ residual - explained) / (regression.spare_rows - len(left))
        if explained <= CONVINCING * len(left) * noise:
            return None
        return SingleIndex(whiten @ left, weights[: len(bumps)] @ bumps + slope * (step @ self._z))

    def along(self, fitted: np.ndarray) -> np.ndarray:
        """Orthonormal functions of a variable's fitted values that extend the basis.

        The shape of the noise often changes with the fitted value, as when an effect saturates.
        """
        ranks = np.searchsorted(np.sort(fitted[self._rows]), fitted) + 0.5
        scores = ndtri(ranks / (len(fitted[self._rows]) + 1)).astype(np.float32)
        left = self._regression.residuals(self._bumps(scores)[0])
        return _solve(left, scores)[1] @ left

    def _best_wave(self, residual: np.ndarray, df: float) -> np.ndarray | None:
        """The frequency of the wave that explains most of `residual`, if that is more than chance."""
        sample = residual[self._rows]
        power = (self._waves[0] @ sample) ** 2 + (self._waves[1] @ sample) ** 2
        # The regression has absorbed a part of each wave, and of the noise along it.
        promising = 2 * power.max() > PROMISING * (sample @ sample) * (1 - df / self._regression.rows)
        return _frequencies(len(self._z))[power.argmax()] if promising else None

    def _bumps(self, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Gaussian bumps over the range of a standardised index, and their derivatives."""
        rows = self._regression.rows
        reach, count = float(ndtri(1 - 0.5 / rows)), max(12, bump_count(rows) // 2)
        width = 1.1 * 2 * reach / (count - 1)
        distances = ((index - np.linspace(-reach, reach, count, dtype=np.float32)[:, None]) / width).clip(-8, 8)
        bumps = self._regression.masked(np.exp(-0.5 * distances**2))
        return bumps, distances * bumps / -width


def _solve(functions: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least-squares weights, and the matrix that orthonormalises the functions."""
    gram = (functions @ functions.T).astype(float)
    whiten = whitener(gram, 10 * RIDGE * (gram.diagonal() + 1)).astype(np.float32)
    return (whiten @ (functions @ target)) @ whiten, whiten


@lru_cache(maxsize=len(PURSUIT_COLUMNS))
def _frequencies(columns: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    directions = rng.normal(size=(WAVES, columns))
    lengths = rng.uniform(*FREQUENCIES, size=(WAVES, 1))
    return (directions * lengths / np.linalg.norm(directions, axis=1, keepdims=True)).astype(np.float32)
