"""A variable's features with the conditioning set regressed out."""

from collections.abc import Sequence
from typing import NamedTuple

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
from causallearn_kernels.independence.residual.pursuit import SHAPE_ROWS, Pursuit, SingleIndex
from causallearn_kernels.independence.residual.strata import Strata
from causallearn_kernels.independence.settings import Settings

# In the first regression, a coordinate is halved when its square is this many times the noise variance.
# Fitting noise there would blur the rough features of every row.
SHRINKAGE = 6.0
# The raw scale replaces the warped one if its residual variance is below this share of the other's.
RAW_ADVANTAGE = 0.9
# Nothing is subtracted from a column with this share of its rows at one value: that would turn the
# tied rows into a sharp function of Z.
HEAVY_ATOM = 0.2
# Higher tiers of the basis are left out if they explain less than noise would, plus this many standard
# deviations: of the variable's mean, and of its spread. Wider margins add power and false rejections.
MEAN_MARGIN = 0.7
SPREAD_MARGIN = 1.7


class Residuals(NamedTuple):
    values: np.ndarray  # features x rows
    orders: tuple[int, ...]
    spread: np.ndarray  # See Regression.spread.
    inflation: float  # See Regression.inflation.
    unexplained: float  # The share of the variable's variance that Z leaves.

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + self.spread.nbytes


class FirstStage(NamedTuple):
    features: Features
    tier: int = 0
    unexplained: float = 1.0
    fitted: np.ndarray | None = None


def residualise(
    columns: Sequence[Expansion],
    regression: Regression,
    pursuit: Pursuit | None,
    strata: Strata | None,
    settings: Settings,
) -> Residuals:
    """Regress twice: each continuous column on Z, then the kernel features of what is left on Z again.

    X ⊥ Y | Z does not change when a function of Z is subtracted from X, and the features of the remainder
    are far smoother functions of Z than those of X itself.
    """
    indices = [pursuit.find(regression.masked(column.trend)) if pursuit else None for column in columns]
    stages = [_first_stage(*pair, regression, settings) for pair in zip(columns, indices, strict=True)]
    features, orders = joint_features([stage.features for stage in stages])
    features = regression.masked(features)
    coordinates = regression.coordinates(features)

    tier, unexplained = stages[0].tier, min(stage.unexplained for stage in stages)
    for feature, own, margin in zip(features, coordinates, (MEAN_MARGIN, SPREAD_MARGIN), strict=False):
        needed, left = regression.assess(feature, own, margin)
        tier, unexplained = max(tier, needed), min(unexplained, left)
    extensions = [index.functions for index in indices if index]
    if pursuit and regression.rows >= SHAPE_ROWS:
        extensions += [pursuit.along(stage.fitted) for stage in stages if stage.fitted is not None]
    if extensions or orders.count(1) > 1:
        tier = len(regression.df) - 1

    values = regression.subtract(features, coordinates[:, : regression.basis.tier_ends[tier]])
    for functions in extensions:
        values -= (values @ functions.T) @ functions
    inflation = float(regression.inflation[tier])
    # Contrasts have no order of importance, so any of them may show what the basis missed.
    if strata and any(map(strata.explain, values[: max(2, orders.count(1))])):
        values, inflation = strata.centre(values), strata.inflation
        unexplained = min(unexplained, float(values[0] @ values[0]) / regression.rows)
    return Residuals(values, orders, regression.spread(values), inflation, unexplained)


def spread_of(noise: np.ndarray, rows: int) -> float:
    """The mean absolute value, which shrugs off outliers, scaled to equal the deviation of a normal variable."""
    return 1.2533 * float(np.abs(noise).sum()) / rows + 1e-12


def _first_stage(
    column: Expansion, index: SingleIndex | None, regression: Regression, settings: Settings
) -> FirstStage:
    """The features of a column, after subtracting its fit on Z where that helps."""
    if column.discrete:
        return FirstStage(discrete_features(column))
    if not regression.basis.columns or column.largest_share > HEAVY_ATOM:
        return FirstStage(continuous_features(column.trend, settings.kernel, settings.width))

    targets = regression.masked(column.scales)
    if index:
        targets = np.vstack([targets[0] - index.fitted, targets[1:]])
    coordinates = regression.coordinates(targets)
    left = (np.vecdot(targets, targets) - np.vecdot(coordinates, coordinates)).tolist()
    scale = int(left[-1] < RAW_ADVANTAGE * left[0])
    target, coordinates = targets[scale], coordinates[scale]

    noise_variance = max(left[scale], 1e-6 * regression.rows) / regression.spare_rows
    signal = (coordinates * coordinates / (SHRINKAGE * noise_variance)) ** 2
    noise = regression.subtract(target, coordinates * (signal / (1 + signal)))
    size = spread_of(noise, regression.rows)
    features = continuous_features(noise / size, settings.kernel, settings.width)
    x = column.scales[scale]
    fitted = x - noise
    features = with_direct_features(features, x, fitted, size, settings.kernel, settings.width)
    return FirstStage(
        features, regression.assess(target, coordinates, MEAN_MARGIN)[0], left[scale] / regression.rows, fitted
    )
