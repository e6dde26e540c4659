"""Samples of (X, Y, Z) with a known answer, to measure the level and power of conditional independence tests.

In every scenario X = f(Z, a) and Y = g(Z, b), for standard normal noises a and b that are independent of Z.
So X and Y are independent given Z exactly when no link ties b to a. The columns of Z are correlated.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

from causallearn_kernels.data.options import check_choice, check_count
from causallearn_kernels.study.mechanisms import random_curve, random_distortion, standardise

Array = np.ndarray
Generator = np.random.Generator
Sample = tuple[Array, Array, Array]

# The correlation of neighbouring columns of Z.
Z_CORRELATION = 0.5
# At this many rows a link has the strength listed in `ALTERNATIVES`.
REFERENCE_ROWS = 500


def _linear(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    return _index(z, rng) + 0.8 * a, 0.8 * b - _index(z, rng), z


def _curved(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    shared = _curves(z, rng)
    return shared + 0.6 * _skewed(a), shared + 0.5 * _curves(z, rng) + 0.6 * _bounded(b), z


def _precise(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    shared = _curves(z, rng)
    return shared + 0.2 * _bounded(a), 0.2 * b - shared, z


def _distorted(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    shared = _curves(z, rng)
    return random_distortion(shared + 0.8 * a, rng), random_distortion(shared + 0.8 * b, rng), z


def _shared_spread(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    spread = 0.3 + special.expit(2 * _index(z, rng))
    return 0.5 * _curves(z, rng) + spread * a, spread * _skewed(b), z


def _radial(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    shared = standardise(np.hypot(z[:, 0] - 0.5, z[:, -1])) + np.tanh(z[:, 0]) * z[:, z.shape[1] // 2]
    return shared + 0.7 * a, shared + 0.7 * _bounded(b), z


def _threshold(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    shared = 1.5 * (z[:, 0] > 0.3) + 0.5 * _index(z, rng)
    return shared + a, shared + b, z


def _clustered(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    z = 0.4 * z + rng.normal(0, 1.5, (4, z.shape[1]))[rng.integers(4, size=len(z))]
    shared = _curves(z, rng)
    return shared + 0.6 * a, shared + 0.6 * b, z


def _heavy_tails(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    z = z / np.sqrt(rng.chisquare(3, (len(z), 1)) / 3)
    shared = _index(z, rng)
    return shared + 0.6 * np.sinh(a), shared + 0.6 * np.sinh(b), z


def _incomes(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    shared = _index(z, rng)
    return 3e4 * np.exp(0.6 * shared + 0.5 * a), np.logaddexp(0, shared + b) ** 2, np.round(1e3 * np.exp(1.2 * z))


def _miscoded(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    x, y, z = _linear(z, a, b, rng)
    # X and Y are redrawn in those rows, or the lost value would be a hidden common cause.
    wrong = rng.random(len(z)) < 0.01
    z[wrong, -1] = -999
    return np.where(wrong, a, x), np.where(wrong, b, y), z


def _likert(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    z = np.digitize(z, [-1.3, -0.5, 0.2, 1.0])
    shared = _index(z, rng)
    return np.digitize(shared + a, [-1.5, -0.3, 0.6, 1.8]), np.digitize(shared + b, [-2, -1, 0, 0.7, 1.4, 2.2]), z


def _sites(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    shares = 1 / np.arange(2, 12)
    site = rng.choice(len(shares), len(z), p=shares / shares.sum())
    shared = rng.standard_normal(len(shares))[site] + 0.4 * np.tanh(z[:, 1:]).sum(axis=1)
    return shared + _skewed(a), shared + b, np.column_stack([site, z[:, 1:]])


def _treatment(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    shared = _curves(z, rng)
    return shared + a > 0.6, shared + b, z


def _counts(z: Array, a: Array, b: Array, rng: Generator) -> Sample:
    rate = np.exp(0.8 * _index(z, rng))
    return stats.poisson.ppf(special.ndtr(a), 0.7 * rate), stats.poisson.ppf(special.ndtr(b), 5 * rate), z


SCENARIOS: dict[str, Callable[[Array, Array, Array, Generator], Sample]] = {
    "linear": _linear,
    "curved": _curved,
    "precise": _precise,
    "distorted": _distorted,
    "shared spread": _shared_spread,
    "radial": _radial,
    "threshold": _threshold,
    "clustered": _clustered,
    "heavy tails": _heavy_tails,
    "incomes": _incomes,
    "miscoded": _miscoded,
    "likert": _likert,
    "sites": _sites,
    "treatment": _treatment,
    "counts": _counts,
}

# Y's noise as a function of X's noise a, its own noise b, the first column z of Z and the strength s.
LINKS: dict[str, Callable[[Array, Array, Array, float], Array]] = {
    "shift": lambda a, b, z, s: b + s * a,
    "valley": lambda a, b, z, s: b + s * standardise(np.abs(a)),
    "ripple": lambda a, b, z, s: b + s * standardise(np.cos(2.5 * a)),
    "spread": lambda a, b, z, s: b * np.exp(1.5 * s * np.tanh(a)),
    "moderated": lambda a, b, z, s: b + s * a * standardise(np.tanh(z)),
}

# (scenario, link, strength): weak enough that no test always finds them.
ALTERNATIVES = (
    ("linear", "shift", 0.14),
    ("curved", "shift", 0.16),
    ("curved", "valley", 0.2),
    ("linear", "ripple", 0.25),
    ("distorted", "spread", 0.18),
    ("linear", "moderated", 0.22),
    ("incomes", "valley", 0.22),
    ("likert", "shift", 0.2),
    ("treatment", "shift", 0.25),
    ("counts", "shift", 0.2),
)


def triple(
    scenario: str, *, rows: int = 500, width: int = 1, link: str | None = None, strength: float = 0.0, rng: Any = 0
) -> np.ndarray:
    """Draw the columns X, Y, Z1, ..., Zwidth.

    Parameters
    ----------
    scenario
        How Z confounds X and Y; a key of `SCENARIOS`.
    rows, width
        The numbers of rows and of columns of Z. With ``width=0``, X and Y each get a Z of their own, which is dropped.
    link, strength
        A key of `LINKS` makes X and Y dependent given Z. The strength shrinks with the square root of the rows,
        so that power stays comparable between sizes.
    rng
        A seed or a numpy Generator.

    Examples
    --------
    >>> triple("curved", rows=100, width=3).shape
    (100, 5)
    """
    draw = SCENARIOS[check_choice("scenario", scenario, SCENARIOS)]
    rows, width, rng = check_count("rows", rows, 2), check_count("width", width), np.random.default_rng(rng)
    z = _correlated(rows, max(width, 1), rng)
    a, b = rng.standard_normal((2, rows))
    if link is not None:
        tie = LINKS[check_choice("link", link, LINKS)]
        b = standardise(tie(a, b, z[:, 0], strength * np.sqrt(REFERENCE_ROWS / rows)))
    x, y, z = draw(z, a, b, rng)
    if width == 0:
        return np.column_stack([x, draw(_correlated(rows, 1, rng), a, b, rng)[1]]).astype(float)
    return np.column_stack([x, y, z]).astype(float)


def _correlated(rows: int, width: int, rng: Generator) -> Array:
    lags = np.abs(np.subtract.outer(np.arange(width), np.arange(width)))
    return rng.multivariate_normal(np.zeros(width), Z_CORRELATION**lags, rows, method="cholesky")


def _index(z: Array, rng: Generator) -> Array:
    return standardise(z @ rng.uniform(0.4, 1, z.shape[1]))


def _curves(z: Array, rng: Generator) -> Array:
    return _index(np.column_stack([random_curve(standardise(column), rng) for column in z.T]), rng)


def _skewed(noise: Array) -> Array:
    return standardise(np.exp(0.5 * noise))


def _bounded(noise: Array) -> Array:
    return standardise(special.ndtr(noise))
