"""Maximum likelihood for a batch of cumulative-link models."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import xlogy

from causallearn_kernels.scores.newton import FAR, Optimum, ascend, diagonal, make_definite, solve
from causallearn_kernels.scores.ordinal.likelihood import Observations, cell_terms, gradient, information
from causallearn_kernels.scores.ordinal.links import Link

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


def maximise(cells: Observations, link: Link, tolerance: float, precision: np.ndarray | None = None) -> Optimum:
    """Each model's highest log-likelihood, or a point close to the supremum if its data is separated.

    `precision` is that of a normal prior on each effect.
    """
    margins = cells.by_level(cells.counts)
    with np.errstate(all="ignore"):
        start, guess = _first_guess(cells, link, margins, precision)
    if precision is not None:
        precision = np.concatenate([np.zeros_like(margins[:, 1:]), precision], 1)
    height = multinomial_log_likelihood(margins)
    return ascend(_Batch(cells, link), start, guess, height, tolerance, precision=precision, concave=link.concave)


@dataclass(frozen=True)
class _Batch:
    cells: Observations
    link: Link

    def evaluate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        terms = cell_terms(self.cells, self.link, points)
        height = self.cells.by_level(terms.log_likelihood).sum(axis=1)
        return height, gradient(self.cells, terms), information(self.cells, terms)

    def only(self, kept: np.ndarray) -> Self:
        return type(self)(self.cells.only(kept), self.link)


def _first_guess(
    cells: Observations, link: Link, margins: np.ndarray, precision: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The model without effects, and a least-squares guess.

    The guess regresses the child's score at that model on the design. Parents that explain a share R^2 of the hidden
    variable leave less noise, which stretches every parameter by 1 / sqrt(1 - R^2).
    """
    rows = margins.sum(axis=1, keepdims=True)
    cutpoints = marginal_cutpoints(margins, link)
    density = np.zeros((cells.models, cells.child_levels + 1))
    density[:, 1:-1] = np.exp(link.log_density(cutpoints))
    scores = rows * (density[:, :-1] - density[:, 1:]) / np.maximum(margins, 1)
    scores /= np.vecdot(margins, scores**2)[:, None] / rows

    means = cells.totals(cells.counts) / rows
    scatter = cells.products(cells.counts) - rows[:, None] * means[:, :, None] * means[:, None, :]
    diagonal(scatter)[:] += 0 if precision is None else precision
    covariances = cells.totals(cells.counts * scores.take(cells.child))
    effects = solve(make_definite(scatter), covariances)

    explained = np.minimum(np.vecdot(effects, covariances)[:, None] / rows / link.variance, MAX_EXPLAINED)
    start = np.concatenate([cutpoints, np.zeros_like(effects)], 1)
    guess = np.concatenate([cutpoints + np.vecdot(means, effects)[:, None], effects], 1)
    return start, np.where(start < FAR, guess / np.sqrt(1 - explained), FAR)
