"""Null distributions: matched moments, and permutations of X within cells of similar Z."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from causallearn_kernels.data.columns import combinations_of

# Continuous Z is split until cells have fewer than twice this many rows. Smaller cells hold the level better;
# larger ones leave more room to shuffle, and so more power.
CELL_ROWS = 3
# Permuted statistics this close to the observed one count as ties, whatever the rounding.
TIE_TOLERANCE = 1e-4


def chi_square_tail(excess: np.ndarray, variance: np.ndarray, skewness: np.ndarray) -> np.ndarray:
    """P(T - E T > excess), for T a shifted and scaled chi-square with this variance and skewness."""
    df = 8 / (skewness * skewness)
    return chdtrc(df, np.maximum(df + excess * np.sqrt(2 * df / variance), 0))


def combined_pvalue(pvalues: np.ndarray, shares: np.ndarray) -> float:
    """Šidák's correction of the smallest p-value, where each has its share of the level. The shares sum to 1.

    It is exact for independent statistics, and conservative for quadratic forms in jointly normal variables.
    """
    return float(0.0 - np.expm1((np.log1p(-np.minimum(pvalues, 1 - 1e-15)) / (shares + 1e-300))[shares > 0].max()))


def cells(continuous: np.ndarray, discrete: np.ndarray) -> np.ndarray:
    """A cell for each row: the levels of the discrete columns, halved again and again along the continuous ones."""
    cell = combinations_of([pd.factorize(column)[0] for column in discrete.T], len(discrete))
    if not continuous.shape[1]:
        return cell
    ranks = pd.DataFrame(continuous).rank().to_numpy()
    while (sizes := np.bincount(cell)).max() >= 2 * CELL_ROWS:
        spread = [np.bincount(cell, rank**2) - np.bincount(cell, rank) ** 2 / sizes for rank in ranks.T]
        widest = ranks[np.arange(len(cell)), np.argmax(spread, axis=0)[cell]]
        place = np.argsort(np.lexsort((widest, cell))) - (np.cumsum(sizes) - sizes)[cell]
        upper = (sizes[cell] >= 2 * CELL_ROWS) & (place >= sizes[cell] // 2)
        cell = pd.factorize(2 * cell + upper)[0]
    return cell


def shuffles(cell: np.ndarray, count: int, seed: int, batch: int = 1) -> Iterator[np.ndarray]:
    """`count` random permutations of the rows that keep each row in its cell, `batch` to an array."""
    rng = np.random.default_rng(seed)
    home = np.argsort(np.argsort(cell, kind="stable"))
    for start in range(0, count, batch):
        yield np.argsort(cell + rng.random((min(batch, count - start), len(cell))), axis=1).take(home, axis=1)


def permutation_pvalue(observed: float, permuted: np.ndarray) -> float:
    """The share of statistics at least as large as the observed one, which counts among them."""
    return float((1 + np.count_nonzero(permuted >= observed - TIE_TOLERANCE * abs(observed))) / (1 + len(permuted)))
