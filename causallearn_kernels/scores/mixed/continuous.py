"""Models of a continuous child:  g(Y) = f(parents) + s(parents) noise.

g is the identity, the column's warp or a fitted increasing function. The spread s is constant or a sum of the parents'
functions. The noise is normal, or becomes so under a fitted increasing function. Both fitted functions are piecewise
linear, h = Σ θ_b u_b, where u_b rises from 0 to 1 across piece b. With S the scatter of the pieces u_b, after any
regression, and n_b the rows in each, the deviance θ'Sθ - 2 Σ n_b log(θ_b / width_b) is convex in θ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from causallearn_kernels.scores.mixed.design import FLOOR, Design
from causallearn_kernels.scores.mixed.fits import Fits
from causallearn_kernels.scores.newton import ascend, diagonal

# There are rows^PIECE_GROWTH pieces.
PIECE_GROWTH, MAX_PIECES = 0.31, 16
# What the warp, a changing spread, a fitted function and each of its knots pay. Normal data then seldom gets one.
WARP_PENALTY, SPREAD_PENALTY, BENDING_PENALTY, KNOT_PENALTY = 4.0, 3.0, 9.0, 2.0
# The fitted spread stays above this share of its mean, since a sum of functions can dip below zero.
LEAST_SPREAD = 0.2
TOLERANCE = 1.0
LOG_TWO_PI = float(np.log(2 * np.pi))


class Pieces:
    """The pieces of each row of `values`. The knots are its quantiles at evenly spaced normal scores."""

    def __init__(self, values: np.ndarray) -> None:
        ordered, rows = np.sort(values), values.shape[1]
        starts, self.normal_steps = _partition(rows)
        self.counts = np.diff(starts, append=rows)
        self.knots = ordered[:, starts]
        self.widths = np.diff(self.knots, append=ordered[:, -1:]) + np.float32(FLOOR)
        ordered -= self.knots.repeat(self.counts, axis=1)
        later = rows - self.counts.cumsum()
        sums = np.add.reduceat(ordered, starts, axis=1) / self.widths + later
        squares = np.add.reduceat(ordered * ordered, starts, axis=1) / self.widths**2 + later
        self.means = sums / rows
        self.scatter = sums[:, np.maximum.outer(*2 * [np.arange(len(starts))])]
        diagonal(self.scatter)[:] = (1 + FLOOR) * squares
        self.scatter -= sums[:, :, None] * self.means[:, None]

    def at(self, k: int, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The centred pieces of row k at these values, and the piece in which each value lies."""
        pieces = ((values - self.knots[k, :, None]) / self.widths[k, :, None]).clip(0, 1) - self.means[k, :, None]
        return pieces.astype(np.float32), np.searchsorted(self.knots[k, 1:], values, side="right")


class Scales:
    """The values of a continuous child on its fixed scales, warped first, with the log-slope of each at every row."""

    def __init__(self, targets: np.ndarray) -> None:
        order = np.argsort(targets[-1])
        self.log_slopes = np.zeros(targets.shape)
        if len(targets) > 1:
            steps = np.gradient(targets[:, order], axis=1) + 1e-12
            self.log_slopes[0, order] = np.log(np.abs(steps[0] / steps[1]))
        self.values = targets.astype(np.float32)
        self.partition = Pieces(self.values[:1])
        self.pieces, self.piece_of_row = self.partition.at(0, self.values[0])
        self.jacobians = self.log_slopes.sum(axis=1)


def continuous_fits(design: Design, children: Sequence[Scales]) -> Fits:
    """The best of these models for each family. The children have equally many scales."""
    rows, fixed = design.rows, len(children[0].values)
    location = design.location
    pieces, counts = np.array([child.pieces for child in children]), children[0].partition.counts
    left = design.residuals(pieces, design.coordinates(pieces) * location.shrinkage[:, :1])
    scatter = left @ left.mT + FLOOR * np.array([child.partition.scatter[0] for child in children])
    diagonal(scatter)[:] *= 1 + FLOOR
    steps, _ = _best_steps(scatter, children[0].partition)
    transformed = steps[:, None].astype(np.float32) @ pieces
    size = transformed.std(axis=2)
    bent = design.fit(transformed / size[..., None])
    log_slopes = np.log(steps / size / [child.partition.widths[0] for child in children])

    jacobian = np.array([child.jacobians for child in children])
    jacobian = np.column_stack([jacobian, jacobian[:, 0] + log_slopes @ counts])
    bending = BENDING_PENALTY + KNOT_PENALTY * (len(counts) - 1)
    penalty = np.column_stack([location.penalty, bent.penalty + bending]) + (
        [WARP_PENALTY, 0, WARP_PENALTY] if fixed > 1 else 0
    )
    noise, spread, spread_penalty = _divided_by_spread(design, np.concatenate([location.residuals, bent.residuals], 1))
    jacobian -= np.log(spread).sum(axis=2)

    shape = Pieces(noise.reshape(-1, rows))
    shape_steps, shaped = _best_steps(shape.scatter, shape)
    shaped = (shaped + 2 * np.log(shape.widths) @ counts).reshape(jacobian.shape)
    normal = np.vecdot(noise, noise)
    is_shaped = shaped + bending < normal
    deviance = np.where(is_shaped, shaped, normal) - 2 * jacobian + rows * LOG_TWO_PI
    penalty += spread_penalty + bending * is_shaped
    best = (deviance + penalty).argmin(axis=1)

    def name(k: int) -> str:
        scale = [*["logarithmic", "additive"][-fixed:], "transformed"][best[k]]
        extras = [("changing spread", spread_penalty[k, best[k]]), ("fitted noise", is_shaped[k, best[k]])]
        return ", ".join([scale, *(extra for extra, used in extras if used)])

    def row_deviances(k: int) -> np.ndarray:
        scale, child = best[k], children[k]
        normals, log_slope = noise[k, scale], child.log_slopes[scale % fixed] - np.log(spread[k, scale])
        if scale == fixed:
            log_slope += log_slopes[k, child.piece_of_row]
        if is_shaped[k, scale]:
            flat = k * (fixed + 1) + scale
            own, piece = shape.at(flat, normals)
            normals = shape_steps[flat] @ own
            log_slope += np.log(shape_steps[flat] / shape.widths[flat])[piece]
        return normals**2 - 2 * log_slope + LOG_TWO_PI

    chosen = np.arange(len(best)), best
    return Fits(deviance[chosen], penalty[chosen], name, row_deviances)


def _divided_by_spread(design: Design, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The residuals with unit variance, their spread at each row, and its penalty. It changes only if that pays."""
    sizes = np.abs(residuals)
    sizes /= sizes.mean(axis=2, keepdims=True) + 1e-12
    fit = design.fit(sizes - 1, of_mean=False)
    spread = np.maximum(sizes - fit.residuals, LEAST_SPREAD)
    divided, floor = residuals / spread, FLOOR * design.rows
    constant, changing = np.vecdot(residuals, residuals) + floor, np.vecdot(divided, divided) + floor
    penalty = fit.penalty + SPREAD_PENALTY
    pays = design.rows * np.log(changing / constant) + 2 * np.log(spread).sum(axis=2) + penalty < 0
    spread[~pays] = 1
    spread *= np.sqrt(np.where(pays, changing, constant) / design.rows)[..., None]
    return residuals / spread, spread, penalty * pays


@dataclass(frozen=True)
class _Steps:
    scatter: np.ndarray
    counts: np.ndarray

    def evaluate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        pull, curvature = (self.scatter @ points[..., None])[..., 0], self.scatter.copy()
        diagonal(curvature)[:] += self.counts / points**2
        return np.log(points) @ self.counts - np.vecdot(pull, points) / 2, self.counts / points - pull, curvature

    def only(self, kept: np.ndarray) -> Self:
        return type(self)(self.scatter[kept], self.counts)


def _best_steps(scatter: np.ndarray, pieces: Pieces) -> tuple[np.ndarray, np.ndarray]:
    """The θ that minimises θ'Sθ - 2 Σ n_b log θ_b, and that minimum."""
    start = pieces.normal_steps
    start = start * np.sqrt(pieces.counts.sum() / np.maximum(scatter @ start @ start, FLOOR))[:, None]
    best = ascend(_Steps(scatter, pieces.counts), start, start, np.full(len(start), -np.inf), TOLERANCE)
    return best.point, -2 * best.height


@cache
def _partition(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The rank at which each piece starts, and how far a normal variable rises across it."""
    count = int(np.clip(rows**PIECE_GROWTH, 2, MAX_PIECES))
    reach = -ndtri(0.6 / np.sqrt(rows)) * (count > 2)
    starts = np.append(0, (rows * ndtr(np.linspace(-reach, reach, count - 1))).round().astype(int))
    return starts, np.diff(ndtri((np.append(starts, rows - 1) + 0.5) / rows))
