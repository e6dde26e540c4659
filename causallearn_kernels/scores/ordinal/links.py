"""The links: distributions F of the hidden noise in P(child <= l) = F(cutpoint_l - effects).

Everything is a logarithm, since one stray answer in a nearly determined item can lie far out in a tail.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

LinkName = Literal["probit", "logit", "cloglog", "loglog", "cauchit"]
Curve = Callable[[np.ndarray], np.ndarray]

# Below this, the normal distribution function is about to underflow.
NORMAL_TAIL = -30.0
# Keeps exp() finite where the Gumbel density is zero anyway.
GUMBEL_TAIL = 200.0


class Link(NamedTuple):
    """A noise distribution with density f."""

    log_mass: Callable[[np.ndarray, np.ndarray], np.ndarray]  # log(F(upper) - F(lower)), from lower and upper
    log_density: Curve
    log_density_slope: Curve  # f' / f
    quantile: Curve
    variance: float
    concave: bool = True  # whether log f, and so the log-likelihood, is concave


def _normal_log_mass(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    # Mirror each interval into the left tail, where the difference keeps its precision.
    lower, upper = np.minimum(lower, -upper), np.minimum(upper, -lower)
    log_mass = np.log(special.ndtr(upper) - special.ndtr(lower))
    if (far := upper < NORMAL_TAIL).any():
        high, low = special.log_ndtr(upper[far]), special.log_ndtr(lower[far])
        log_mass[far] = high + np.log(-np.expm1(low - high))
    return log_mass


def _logistic_log_mass(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    spread = -np.expm1(lower - upper) / ((1 + np.exp(-np.abs(upper))) * (1 + np.exp(-np.abs(lower))))
    return np.log(spread) + np.minimum(upper, 0) - np.maximum(lower, 0)


def _hazard(t: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(t, GUMBEL_TAIL))


def _gumbel_log_mass(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    below = _hazard(lower)
    return np.log(-np.expm1(below - _hazard(upper))) - below


def _mirrored(link: Link) -> Link:
    """The link of the negated noise."""
    return link._replace(
        log_mass=lambda lower, upper: link.log_mass(-upper, -lower),
        log_density=lambda t: link.log_density(-t),
        log_density_slope=lambda t: -link.log_density_slope(-t),
        quantile=lambda p: -link.quantile(1 - p),
    )


_CLOGLOG = Link(
    log_mass=_gumbel_log_mass,
    log_density=lambda t: np.minimum(t, GUMBEL_TAIL) - _hazard(t),
    log_density_slope=lambda t: 1 - _hazard(t),
    quantile=lambda p: np.log(-np.log1p(-p)),
    variance=np.pi**2 / 6,
)

LINKS = {
    "probit": Link(
        log_mass=_normal_log_mass,
        log_density=lambda t: -0.5 * t * t - 0.5 * np.log(2 * np.pi),
        log_density_slope=np.negative,
        quantile=special.ndtri,
        variance=1.0,
    ),
    "logit": Link(
        log_mass=_logistic_log_mass,
        log_density=lambda t: -np.abs(t) - 2 * np.log(1 + np.exp(-np.abs(t))),
        log_density_slope=lambda t: -np.tanh(t / 2),
        quantile=special.logit,
        variance=np.pi**2 / 3,
    ),
    "cloglog": _CLOGLOG,
    "loglog": _mirrored(_CLOGLOG),
    "cauchit": Link(
        log_mass=lambda lower, upper: np.log(np.arctan2(upper - lower, 1 + upper * lower) / np.pi),
        log_density=lambda t: -np.log(np.pi * (1 + t * t)),
        log_density_slope=lambda t: -2 * t / (1 + t * t),
        quantile=lambda p: np.tan(np.pi * (p - 0.5)),
        variance=np.inf,
        concave=False,
    ),
}
