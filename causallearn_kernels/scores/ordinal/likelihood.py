"""The cumulative-link log-likelihood of a batch of models, with its gradient and exact Hessian.

A cell with child level y has probability F(u) - F(l), where u = cutpoint[y] - eta, l = cutpoint[y - 1] - eta
and eta = Xβ. A model's parameters are its cutpoints, then β.
"""

from typing import NamedTuple, Protocol, Self

import numpy as np

from causallearn_kernels.scores.newton import FAR, diagonal
from causallearn_kernels.scores.ordinal.links import Link


class Observations(Protocol):
    """The cells of a batch of models, end to end, with their design X. Weights have one entry for each cell."""

    @property
    def models(self) -> int: ...

    @property
    def child_levels(self) -> int:
        """The most levels of any child."""

    @property
    def child(self) -> np.ndarray:
        """Each cell's index into a flattened array of models x levels."""

    @property
    def counts(self) -> np.ndarray: ...

    def predict(self, effects: np.ndarray) -> np.ndarray:
        """Xβ."""

    def by_level(self, weights: np.ndarray) -> np.ndarray:
        """Y'w, where Y holds the dummies of the child's levels."""

    def totals(self, weights: np.ndarray) -> np.ndarray:
        """X'w."""

    def products(self, weights: np.ndarray) -> np.ndarray:
        """X'WX."""

    def cross(self, weights: np.ndarray) -> np.ndarray:
        """X'WY."""

    def only(self, kept: np.ndarray) -> Self: ...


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


@np.errstate(all="ignore")
def log_probabilities(link: Link, cutpoints: np.ndarray, eta: np.ndarray) -> np.ndarray:
    """The log-probability of each level of one model's child, for each value of eta."""
    bounds = np.concatenate([[-FAR], cutpoints, [FAR]]) - eta[:, None]
    return link.log_mass(bounds[:, :-1], bounds[:, 1:])


def cell_terms(cells: Observations, link: Link, parameters: np.ndarray) -> Terms:
    """The terms at `parameters` (models x parameters). Cutpoints out of order give NaN."""
    cuts, far = cells.child_levels - 1, np.full((cells.models, 1), FAR)
    eta = cells.predict(parameters[:, cuts:])
    upper = np.concatenate([parameters[:, :cuts], far], 1).take(cells.child) - eta
    lower = np.concatenate([-far, parameters[:, :cuts]], 1).take(cells.child) - eta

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


def gradient(cells: Observations, terms: Terms) -> np.ndarray:
    """The log-likelihood's gradient, as models x parameters."""
    by_cutpoint = cells.by_level(terms.upper_pull)[:, :-1] - cells.by_level(terms.lower_pull)[:, 1:]
    return np.concatenate([by_cutpoint, cells.totals(terms.lower_pull - terms.upper_pull)], 1)


def information(cells: Observations, terms: Terms) -> np.ndarray:
    """Minus the log-likelihood's Hessian, as models x parameters x parameters."""
    products, cuts = cells.products(terms.upper_weight + terms.lower_weight), cells.child_levels - 1
    matrix = np.zeros((cells.models, cuts + products.shape[1], cuts + products.shape[1]))
    matrix[:, cuts:, cuts:] = products
    matrix[:, cuts:, :cuts] = -cells.cross(terms.upper_weight)[:, :, :-1] - cells.cross(terms.lower_weight)[:, :, 1:]
    matrix[:, :cuts, cuts:] = matrix[:, cuts:, :cuts].mT
    upper, lower, widths = map(cells.by_level, terms[3:])
    among_cutpoints = matrix[:, :cuts, :cuts]
    diagonal(among_cutpoints)[:] = (upper + widths)[:, :-1] + (lower + widths)[:, 1:]
    diagonal(among_cutpoints[:, 1:, :-1])[:] = diagonal(among_cutpoints[:, :-1, 1:])[:] = -widths[:, 1:-1]
    return matrix
