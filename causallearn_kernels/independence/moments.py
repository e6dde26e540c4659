"""Moment-matched null distributions."""

import numpy as np
from scipy.special import chdtrc


def chi_square_tail(excess: np.ndarray, variance: np.ndarray, skewness: np.ndarray) -> np.ndarray:
    """P(T - E T > excess), for T a shifted and scaled chi-square with this variance and skewness."""
    freedom = 8 / (skewness * skewness)
    return chdtrc(freedom, np.maximum(freedom + excess * np.sqrt(2 * freedom / variance), 0))


def smallest_pvalue(pvalues: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Šidák's correction of the smallest p-value, where each has its share of the level.

    It is exact for independent statistics, and conservative for quadratic forms in jointly normal variables.
    """
    return 0.0 - np.expm1((np.log1p(-np.minimum(pvalues, 1 - 1e-15)) / shares).max(axis=-1))
