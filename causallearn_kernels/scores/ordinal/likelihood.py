"""The cumulative-link log-likelihood of a batch of models, with its gradient and exact Hessian.

A cell with child level y has probability F(u) - F(l), where u = cutpoint[y] - eta, l = cutpoint[y - 1] - eta
and eta is the sum of its parents' effects. A model's parameters are its cutpoints, then for each parent the effects
of its levels but the first, whose effect is zero.
"""

from itertools import accumulate, combinations, pairwise
from typing import NamedTuple

import numpy as np

from causallearn_kernels.scores.ordinal.cells import Cells
from causallearn_kernels.scores.ordinal.links import FAR, Link

# Added to the information's diagonal, in proportion and outright, for parameters that the data do not determine.
RIDGE = 1e-10


class Terms(NamedTuple):
    """Each cell's share of the log-likelihood and of its derivatives.

    Minus the second differential is  upper_weight du^2 + lower_weight dl^2 + width_weight (du - dl)^2.
    """

    log_likelihood: np.ndarray
    upper_pull: np.ndarray  # the derivative by u
    lower_pull: np.ndarray  # minus the derivative by l
    upper_weight: np.ndarray
    lower_weight: np.ndarray
    width_weight: np.ndarray


def blocks(shape: tuple[int, ...]) -> list[slice]:
    """Where the cutpoints, and then each parent's effects, stand among the parameters."""
    return [slice(*ends) for ends in pairwise(accumulate((size - 1 for size in shape), initial=0))]


@np.errstate(all="ignore")
def log_probabilities(link: Link, cutpoints: np.ndarray, eta: np.ndarray) -> np.ndarray:
    """The log-probability of each level of one model's child, for each value of eta."""
    bounds = np.concatenate([[-FAR], cutpoints, [FAR]]) - eta[:, None]
    return link.log_mass(bounds[:, :-1], bounds[:, 1:])


def cell_terms(cells: Cells, link: Link, parameters: np.ndarray) -> Terms:
    """The terms at `parameters` (models x parameters). Cutpoints out of order give NaN."""
    cutpoints, *effects = (parameters[:, block] for block in blocks(cells.shape))
    zero, far = np.zeros((cells.models, 1)), np.full((cells.models, 1), FAR)
    eta = sum(np.concatenate([zero, b], 1).take(slot) for b, slot in zip(effects, cells.slots[1:], strict=True))
    upper = np.concatenate([cutpoints, far], 1).take(cells.slots[0]) - eta
    lower = np.concatenate([-far, cutpoints], 1).take(cells.slots[0]) - eta

    log_mass = link.log_mass(lower, upper)
    upper_ratio = np.exp(link.log_density(upper) - log_mass)
    lower_ratio = np.exp(link.log_density(lower) - log_mass)
    upper_pull, lower_pull = cells.counts * upper_ratio, cells.counts * lower_ratio
    difference = upper_ratio - lower_ratio
    return Terms(
        cells.counts * log_mass,
        upper_pull,
        lower_pull,
        upper_pull * (difference - link.log_density_slope(upper)),
        lower_pull * (link.log_density_slope(lower) - difference),
        upper_pull * lower_ratio,
    )


def gradient(cells: Cells, terms: Terms) -> np.ndarray:
    """The log-likelihood's gradient, as models x parameters."""
    by_cutpoint = cells.totals(terms.upper_pull, 0)[:, :-1] - cells.totals(terms.lower_pull, 0)[:, 1:]
    return np.concatenate([by_cutpoint, dummy_totals(cells, terms.lower_pull - terms.upper_pull)], 1)


def information(cells: Cells, terms: Terms) -> np.ndarray:
    """Minus the log-likelihood's Hessian, as models x parameters x parameters."""
    cutpoints, *effects = blocks(cells.shape)
    matrix = np.zeros((cells.models, effects[-1].stop, effects[-1].stop))
    matrix[:, cutpoints.stop :, cutpoints.stop :] = dummy_products(cells, terms.upper_weight + terms.lower_weight)
    for position, block in enumerate(effects, 1):
        upper = cells.cross_totals(terms.upper_weight, position, 0)
        lower = cells.cross_totals(terms.lower_weight, position, 0)
        mixed = upper[:, :, :-1] + lower[:, :, 1:]
        matrix[:, block, cutpoints] = -mixed[:, 1:]
        matrix[:, cutpoints, block] = -mixed[:, 1:].mT
    widths = cells.totals(terms.width_weight, 0)
    among_cutpoints = matrix[:, cutpoints, cutpoints]
    diagonal(among_cutpoints)[:] = mixed.sum(axis=1) + widths[:, :-1] + widths[:, 1:]
    diagonal(among_cutpoints[:, 1:, :-1])[:] = diagonal(among_cutpoints[:, :-1, 1:])[:] = -widths[:, 1:-1]
    return matrix


def dummy_totals(cells: Cells, weights: np.ndarray) -> np.ndarray:
    """X'w for each model, where X holds the dummies of the parents' levels."""
    return np.concatenate([cells.totals(weights, position)[:, 1:] for position in range(1, len(cells.shape))], 1)


def dummy_products(cells: Cells, weights: np.ndarray) -> np.ndarray:
    """X'WX for each model."""
    effects = blocks(cells.shape[1:])
    matrix = np.zeros((cells.models, effects[-1].stop, effects[-1].stop))
    for (first, rows), (second, columns) in combinations(enumerate(effects, 1), 2):
        matrix[:, rows, columns] = cells.cross_totals(weights, first, second)[:, 1:, 1:]
    matrix = matrix + matrix.mT
    diagonal(matrix)[:] = dummy_totals(cells, weights)
    return matrix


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
