"""A smooth monotone change of scale that tames skew and heavy tails.

Ranks would do that too, but their jitter enters the regressions of both X and Y and looks like dependence.
"""

import numpy as np
from scipy.special import ndtri

# A column is left alone if its mean squared distance to the normal scores is below this...
NEAR_NORMAL = 0.02
# ...or if no warp cuts that distance to this share. A needless warp bends relations that were linear.
WORTHWHILE = 0.5
QUANTILES = 100
# Where asinh turns from linear to logarithmic, in interquartile ranges.
BENDS = np.logspace(-3, 0.5, 8)


def standardise(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Mean 0 and variance 1, for values of any magnitude. A constant becomes 0."""
    low, high = values.min() / 2, values.max() / 2
    if low == high:
        return np.zeros(len(values))
    scaled = (values / 2 - low) / (high - low)
    weights = np.full(len(values), 1 / len(values)) if weights is None else weights
    scaled -= weights @ scaled
    return scaled / np.sqrt(weights @ scaled**2)


def warp(distinct: np.ndarray) -> np.ndarray | None:
    """asinh((x - centre) / bend) of sorted distinct values, as near to normal as it gets; None if not worthwhile.

    A centre at either end makes it a shifted logarithm.
    """
    count = len(distinct)
    distinct = distinct / np.abs(distinct[[0, -1]]).max()  # Differences of the largest floats would overflow.
    ranks = np.linspace(0, count - 1, min(count, QUANTILES)).round().astype(int)
    sample = distinct[ranks]
    scores = standardise(ndtri((ranks + 0.5) / count))
    plain = np.mean((standardise(sample) - scores) ** 2)
    if plain < NEAR_NORMAL:
        return None
    centres = sample[[0, len(sample) // 2, -1]].repeat(len(BENDS))
    spread = max(sample[3 * len(sample) // 4] - sample[len(sample) // 4], (sample[-1] - sample[0]) * 1e-100)
    bends = spread * np.tile(BENDS, 3)
    candidates = np.arcsinh((sample[:, None] - centres) / bends)
    candidates -= candidates.mean(axis=0)
    distances = 2 - 2 * (scores @ candidates) / np.sqrt(len(sample) * (candidates**2).sum(axis=0))
    best = distances.argmin()
    if distances[best] > WORTHWHILE * plain:
        return None
    return np.arcsinh((distinct - centres[best]) / bends[best])
