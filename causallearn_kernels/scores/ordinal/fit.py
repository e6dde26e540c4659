"""Maximum likelihood for a batch of cumulative-link models, by Newton's method with step halving."""

import numpy as np
from scipy.special import xlogy

from causallearn_kernels.scores.ordinal.bundles import Design, bundle
from causallearn_kernels.scores.ordinal.cells import Cells
from causallearn_kernels.scores.ordinal.likelihood import (
    cell_terms,
    dummy_products,
    dummy_totals,
    gradient,
    information,
    make_definite,
    solve,
)
from causallearn_kernels.scores.ordinal.links import FAR, Link

# A fit ends when its next step promises less deviance than this, and that promise is counted. What is then left
# is about this much for separated data, and a thousandth of it otherwise.
TOLERANCE = 2e-3
# Separated data takes about 20 evaluations, other data 2 to 4.
MAX_EVALUATIONS = 300
# A step may exceed the largest parameter by this much. In a flat tail Newton's step is otherwise unbounded.
MAX_STRIDE = 4.0
# The first guess credits the parents with at most this share of the hidden variance; Newton's steps find the rest.
MAX_EXPLAINED = 0.9


def multinomial_log_likelihood(counts: np.ndarray) -> np.ndarray:
    """The maximum for a variable without parents, from its counts along the last axis."""
    return xlogy(counts, counts / counts.sum(axis=-1, keepdims=True)).sum(axis=-1)


def marginal_cutpoints(counts: np.ndarray, link: Link) -> np.ndarray:
    """The cutpoints that reproduce `counts` (models x levels). Those of spare levels are FAR."""
    below = np.cumsum(counts, axis=1)
    shares = below[:, :-1] / below[:, -1:]
    return np.where(shares < 1, link.quantile(np.where(shares < 1, shares, 0.5)), FAR)


@np.errstate(all="ignore")  # A step too far gives NaN or -inf, and is halved.
def maximise(cells: Cells, link: Link, tolerance: float = TOLERANCE) -> tuple[np.ndarray, np.ndarray]:
    """Each model's highest log-likelihood and its parameters. For separated data, a point close to the supremum."""
    cells, design = bundle(cells)
    margins = cells.totals(cells.counts, 0)
    point, step = _first_guess(cells, design.of_effects(cells.shape[0] - 1), link, margins)
    height = multinomial_log_likelihood(margins)
    heights, points = height.copy(), point.copy()
    models, running = np.arange(cells.models), np.ones(cells.models, bool)

    for _ in range(MAX_EVALUATIONS):
        trial = point + step
        terms = cell_terms(cells, link, design.expand(trial))
        reached = cells.totals(terms.log_likelihood, 0).sum(axis=1)
        slope, curvature = design.reduce(gradient(cells, terms)), design.reduce_both(information(cells, terms))
        rose = running & (reached >= height - 1e-3 * tolerance) & np.isfinite(curvature).all(axis=(1, 2))

        step /= 2
        point[rose], height[rose] = trial[rose], reached[rose]
        step[rose] = solve(make_definite(curvature[rose], concave=link.concave), slope[rose])
        promise = np.vecdot(slope, step)
        heights[models[rose]], points[models[rose]] = height[rose], point[rose]

        done = rose & (promise < tolerance)
        heights[models[done]] += promise[done] / 2
        points[models[done]] += step[done]
        running &= ~done
        if not running.any():
            break
        reach = MAX_STRIDE + np.abs(point).max(axis=1, where=point < FAR, initial=0)
        step *= np.minimum(1, reach / np.abs(step).max(axis=1))[:, None]
        if running.mean() < 0.75:
            cells = cells.only(running)
            models, point, step, height, running = (a[running] for a in (models, point, step, height, running))
    return np.minimum(heights, 0), points


def _first_guess(cells: Cells, design: Design, link: Link, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The model without effects, and the step from it to a least-squares guess.

    The guess regresses the child's score at that model on the dummies. Parents that explain a share R^2 of the hidden
    variable leave less noise, which stretches every parameter by 1 / sqrt(1 - R^2).
    """
    rows = margins[0].sum()
    cutpoints = marginal_cutpoints(margins, link)
    density = np.zeros((cells.models, cells.shape[0] + 1))
    density[:, 1:-1] = np.exp(link.log_density(cutpoints))
    scores = rows * (density[:, :-1] - density[:, 1:]) / np.maximum(margins, 1)
    scores /= np.vecdot(margins, scores**2)[:, None] / rows

    products = design.reduce_both(dummy_products(cells, cells.counts))
    means = products.diagonal(axis1=1, axis2=2) / rows
    covariances = design.reduce(dummy_totals(cells, cells.counts * scores.take(cells.slots[0])))
    effects = solve(make_definite(products - rows * means[:, :, None] * means[:, None, :]), covariances)

    explained = np.minimum(np.vecdot(effects, covariances) / rows / link.variance, MAX_EXPLAINED)
    start = np.concatenate([cutpoints, np.zeros_like(effects)], 1)
    guess = np.concatenate([cutpoints + np.vecdot(means, effects)[:, None], effects], 1)
    return start, np.where(start < FAR, guess / np.sqrt(1 - explained)[:, None] - start, 0)
