"""A variable's features with the conditioning set regressed out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causallearn_kernels.kernels.expansion import Expansion
from causallearn_kernels.kernels.features import continuous_features, discrete_features, joint_features
from causallearn_kernels.kernels.pursuit import Pursuit, Ridge
from causallearn_kernels.kernels.regression import Regression
from causallearn_kernels.kernels.settings import Settings

# In the first regression, a coordinate is halved when its square is this many times the noise variance.
# Fitting noise there would blur the rough features of every row.
SHRINKAGE = 6.0
# The raw scale replaces the warped one if its residual variance is below this share of the other's.
RAW_ADVANTAGE = 0.9
# Nothing is subtracted from a column with this share of its rows at one value: that would turn the
# tied rows into a sharp function of Z.
HEAVY_ATOM = 0.2
# Higher tiers are left out if their energy exceeds that of noise by less than this many standard deviations,
# for the first feature and for the second.
TIER_MARGINS = np.array([[0.7], [1.7]])


class Residuals(NamedTuple):
    values: np.ndarray  # features x rows
    orders: tuple[int, ...]
    spread: np.ndarray  # See Regression.spread.
    tier: int
    unexplained: float  # The share of the variable's variance that Z leaves, at most.

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + self.spread.nbytes


def residualise(
    columns: Sequence[Expansion], regression: Regression, pursuit: Pursuit | None, settings: Settings
) -> Residuals:
    """Regress twice: each continuous column on Z, then the kernel features of what is left on Z again.

    X ⊥ Y | Z does not change when a function of Z is subtracted from X, and the features of the remainder
    are far smoother functions of Z than those of X itself.
    """
    parts, ridges, shares_left = [], [], []
    for column in columns:
        if column.discrete:
            parts.append(discrete_features(column))
        trend = parts[-1].values[0] if column.discrete else column.scales[0]
        ridge = pursuit.find(regression.masked(trend)) if pursuit else None
        ridges += [ridge] if ridge else []
        if not column.discrete:
            noise, share_left = _noise(column, regression, ridge)
            parts.append(continuous_features(noise, settings.kernel, settings.width))
            shares_left.append(share_left)

    features, orders = joint_features(parts)
    features = regression.masked(features)
    coordinates = regression.coordinates(features)
    tier, share_left = _sufficient_tier(features, coordinates, regression)
    if ridges or orders.count(1) > 1:
        tier = len(regression.freedom) - 1
    values = regression.subtract(features, coordinates[:, : regression.basis.tier_ends[tier]])
    for ridge in ridges:
        values -= (values @ ridge.functions.T) @ ridge.functions
    return Residuals(values, orders, regression.spread(values), tier, min([share_left, *shares_left]))


def _noise(column: Expansion, regression: Regression, ridge: Ridge | None) -> tuple[np.ndarray, float]:
    """The column less its fit on Z, standardised, and the share of its variance that this is."""
    targets = regression.masked(column.scales)
    if not regression.basis.columns:
        return targets[0], 1.0
    if ridge:
        targets = np.vstack([targets[0] - ridge.fitted, targets[1:]])
    coordinates = regression.coordinates(targets)
    energy = coordinates * coordinates
    left = np.maximum(np.vecdot(targets, targets) - energy.sum(axis=1), 1e-6 * regression.rows)
    share_left = float(left.min()) / regression.rows
    if column.shares.max() > HEAVY_ATOM:
        return column.scales[0], share_left
    scale = int(left[-1] < RAW_ADVANTAGE * left[0])
    signal = energy[scale] * float(regression.spare_rows / (SHRINKAGE * left[scale]))
    signal *= signal
    noise = regression.subtract(targets[scale], coordinates[scale] * (signal / (1 + signal)))
    # The mean absolute value, scaled to match the standard deviation of a normal variable, shrugs off outliers.
    return noise / (1.2533 * float(np.abs(noise).sum()) / regression.rows + 1e-12), share_left


def _sufficient_tier(features: np.ndarray, coordinates: np.ndarray, regression: Regression) -> tuple[int, float]:
    """The first tier beyond which the leading features show only noise, and the share that Z leaves of the first."""
    leading = features[:2]
    energy = (coordinates[:2] ** 2).cumsum(axis=1)
    total = np.vecdot(leading, leading)[:, None]
    left = np.maximum(total - energy[:, -1:], 1e-6 * total + 1e-20)
    beyond = energy[:, -1:] - energy[:, regression.basis.tier_ends - 1]
    expected = np.maximum(regression.freedom[-1] - regression.freedom, 0)
    excess = beyond * (regression.spare_rows / left) - expected
    enough = (excess <= TIER_MARGINS[: len(leading)] * np.sqrt(2 * expected)).all(axis=0)
    return int(enough.argmax()), float(left[0, 0] / max(total[0, 0] - energy[0, 0], 1e-20))
