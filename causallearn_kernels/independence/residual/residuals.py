"""A variable's features with the conditioning set regressed out."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from causallearn_kernels.basis.expansion import Expansion
from causallearn_kernels.basis.regression import Regression
from causallearn_kernels.independence.residual.features import (
    Features,
    continuous_features,
    discrete_features,
    joint_features,
    with_direct_features,
)
from causallearn_kernels.independence.settings import Settings

# A residual with less than this sum of squares, a part of what one row can give, is of a feature that Z determines.
NEGLIGIBLE = 0.3


@dataclass(eq=False)
class Residuals:
    """Residual features with variance 1, as features x rows. Incomplete rows hold zeros."""

    values: np.ndarray
    orders: tuple[int, ...]
    contrasts: int  # So many leading features make up the variable's value, rather than its spread or shape.
    rows: int
    tiers: np.ndarray  # on which each feature was regressed
    df: np.ndarray  # which that used up
    fits: np.ndarray  # The coordinates of the fits of the variable's trends, or of its labels.
    unexplained: float  # The share of the variable's variance that Z leaves.
    derived: dict[Hashable, Any] = field(default_factory=dict, init=False)  # Kept for its next test.

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + self.fits.nbytes + (2 * self.contrasts + 6) * self.values[0].nbytes

    @cached_property
    def moments(self) -> np.ndarray:
        """Each feature's skewness and excess kurtosis."""
        squares = self.values * self.values
        third, fourth = np.vecdot(squares, self.values), np.vecdot(squares, squares)
        return np.array([third, fourth - 3 * self.rows], float) / self.rows


class Centred(NamedTuple):
    features: Features
    fit: np.ndarray | None = None  # The coordinates of what was subtracted.
    tier: int = 0
    unexplained: float = 1.0


def residualise(columns: Sequence[Expansion], regression: Regression, settings: Settings) -> Residuals:
    """Regress twice: each continuous column on Z, then the kernel features of what is left on Z again."""
    parts = [_centred(column, regression, settings) for column in columns]
    features, orders = joint_features([part.features for part in parts])
    features = regression.prepare(features)
    coordinates = regression.coordinates(features)
    tiers = regression.choose_tiers(features, coordinates, settings.tuning.tier_margin)
    tiers[: len(parts)] = np.maximum(tiers[: len(parts)], [part.tier for part in parts])
    coordinates *= regression.basis.within_tier[tiers]
    values = features - regression.fitted(coordinates[:, : regression.basis.tier_ends[tiers.max()]])
    variances = np.vecdot(values, values) / regression.rows
    values *= ((variances * regression.rows > NEGLIGIBLE) / np.sqrt(variances + 1e-12))[:, None]

    contrasts = len(orders) if all(column.discrete for column in columns) else orders.count(1)
    fits = np.array([part.fit for part in parts if part.fit is not None] or coordinates[: orders.count(1)])
    unexplained = min(float(variances[0]), *(part.unexplained for part in parts))
    return Residuals(values, orders, contrasts, regression.rows, tiers, regression.df[tiers], fits, unexplained)


def _mean_deviation(noise: np.ndarray, rows: int) -> float:
    """The mean absolute value, which shrugs off outliers, scaled to equal the deviation of a normal variable."""
    return 1.2533 * float(np.abs(noise).sum()) / rows + 1e-12


def _centred(column: Expansion, regression: Regression, settings: Settings) -> Centred:
    """The features of a column, after subtracting its fit on Z where that helps.

    X ⊥ Y | Z does not change when a function of Z is subtracted from X, and the features of the remainder
    are far smoother functions of Z than those of X itself.
    """
    tuning, rows = settings.tuning, regression.rows
    if column.discrete:
        return Centred(discrete_features(column))
    if not (regression.basis.columns and tuning.centring) or column.largest_share > tuning.heavy_atom:
        return Centred(continuous_features(column.trend, settings))

    targets = regression.prepare(column.scales)
    coordinates = regression.coordinates(targets)
    left = np.maximum(np.vecdot(targets, targets) - np.vecdot(coordinates, coordinates), 1e-6 * rows).tolist()
    scale = int(left[-1] < tuning.raw_advantage * left[0])
    tier = regression.choose_tiers(targets, coordinates, tuning.tier_margin)[scale]
    fit = coordinates[scale] * regression.basis.within_tier[tier]
    noise = targets[scale] - regression.fitted(fit[: regression.basis.tier_ends[tier]])
    features = continuous_features(noise / _mean_deviation(noise, rows), settings)
    if tuning.direct_share:
        features = with_direct_features(features, column.scales[scale], noise, settings)
    return Centred(features, fit, tier, left[scale] / rows)
