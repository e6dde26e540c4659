"""Newton's method with step halving, for a batch of likelihoods at once."""

from typing import NamedTuple, Protocol, Self

import numpy as np

# Stands for an infinite parameter, such as an outer cutpoint, where inf would give 0 * inf.
FAR = 1e100
# Separated data takes about 20 evaluations, other data 2 to 4.
MAX_EVALUATIONS = 300
# A step may exceed the largest parameter by this much. In a flat tail Newton's step is otherwise unbounded.
MAX_STRIDE = 4.0
# Added to the information's diagonal, in proportion and outright, for parameters that the data do not determine.
RIDGE = 1e-10
# Some likelihoods are summed in single precision. A smaller step, or a smaller share of the height, is lost in that.
ROUNDING = 1e-6


class Likelihoods(Protocol):
    """A batch of models. The first axis of every array runs over them."""

    def evaluate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The log-likelihood, its gradient and the information. A point out of bounds gives NaN or -inf."""

    def only(self, kept: np.ndarray) -> Self: ...


class Optimum(NamedTuple):
    height: np.ndarray
    point: np.ndarray
    information: np.ndarray


@np.errstate(all="ignore")
def ascend(
    batch: Likelihoods,
    safe: np.ndarray,
    guess: np.ndarray,
    height: np.ndarray,
    tolerance: float,
    *,
    precision: np.ndarray | None = None,
    concave: bool = True,
) -> Optimum:
    """Maximise each log-likelihood, less half of Σ precision x parameter² if there is such a normal prior.

    The search sets out from `guess`, and falls back toward `safe` while it is below `height`. It ends when its
    next step promises less deviance than `tolerance`, and that promise is counted.
    """
    point, step, height = safe.copy(), guess - safe, height.copy()
    best = Optimum(height.copy(), point.copy(), np.tile(np.eye(point.shape[1]), (len(point), 1, 1)))
    models, running = np.arange(len(point)), np.ones(len(point), bool)
    for evaluation in range(MAX_EVALUATIONS):
        trial = point + step
        reached, slope, curvature = batch.evaluate(trial)
        if precision is not None:
            pull = precision[models] * trial
            reached, slope = reached - np.vecdot(pull, trial) / 2, slope - pull
            diagonal(curvature)[:] += precision[models]
        stuck = (np.abs(step).max(axis=1) < ROUNDING) & (evaluation > 0)
        higher = reached >= height - 1e-3 * tolerance - ROUNDING * np.abs(height)
        rose = running & (higher | (stuck & np.isfinite(reached))) & np.isfinite(curvature).all(axis=(1, 2))

        step /= 2
        point[rose], height[rose] = trial[rose], reached[rose]
        best.information[models[rose]] = curvature = make_definite(curvature[rose], concave=concave)
        step[rose] = solve(curvature, slope[rose])
        promise = np.vecdot(slope, step)
        done = rose & (promise < tolerance)
        best.height[models[rose]] = (height + np.where(done, promise / 2, 0))[rose]
        best.point[models[rose]] = (point + done[:, None] * step)[rose]
        running &= ~done & ~stuck
        if not running.any():
            break
        reach = MAX_STRIDE + np.abs(point).max(axis=1, where=point < FAR, initial=0)
        step *= np.minimum(1, reach / np.abs(step).max(axis=1))[:, None]
        if running.mean() < 0.75:
            batch = batch.only(running)
            models, point, step, height, running = (a[running] for a in (models, point, step, height, running))
    return best


def diagonal(matrices: np.ndarray) -> np.ndarray:
    """A writable view of the diagonals of a stack of matrices."""
    return np.einsum("...ii->...i", matrices)


def make_definite(matrices: np.ndarray, *, concave: bool = True) -> np.ndarray:
    """The matrices, made safe to invert, in place if they are concave. Negative curvature counts as positive."""
    entries = diagonal(matrices)
    if concave:
        entries += RIDGE * (np.abs(entries) + 1)
        return matrices
    # Cauchy's tails are so flat that an outright ridge would stall a fit, so it is added after scaling.
    scale = np.sqrt(np.where(np.abs(entries) > RIDGE**2, np.abs(entries), 1))
    scale = scale[..., None] * scale[..., None, :]
    values, vectors = np.linalg.eigh(matrices / scale)
    return scale * ((vectors * (np.abs(values) + RIDGE)[..., None, :]) @ vectors.mT)


def solve(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]
