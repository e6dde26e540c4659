"""Low-rank factors of positive semi-definite matrices that are never formed whole."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack, solve_triangular

# Every entry of F Fᵀ lies within this share of the largest diagonal entry from the true one.
TOLERANCE = 1e-9
# Pivots are chosen among so many rows at a time, so that the work goes into matrix products.
CANDIDATES = 128


def factorise(diagonal: np.ndarray, rows_of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """F with FᵀF ≈ K, by pivoted Cholesky, given K's diagonal and a function that returns some of its rows."""
    left = diagonal.astype(float)
    tolerance = TOLERANCE * left.max()
    blocks = [np.empty((0, len(left)))]
    rng = np.random.default_rng(0)
    while len(unfinished := np.flatnonzero(left > tolerance)):
        # Sampling in proportion to what is left spreads the candidates; the largest alone would huddle together.
        lots = rng.exponential(size=len(unfinished)) / left[unfinished]
        candidates = unfinished[np.argsort(lots)[:CANDIDATES]]
        residual = rows_of(candidates)
        for block in blocks:
            residual -= block[:, candidates].T @ block
        # Pivots far below the largest error elsewhere would amplify rounding, so they wait for a later round.
        floor = min(max(tolerance / 2, 1e-6 * left.max()), left[candidates].max() / 2)
        triangle, pivots, rank, _ = lapack.dpstrf(residual[:, candidates], tol=floor, lower=True)
        blocks.append(solve_triangular(triangle[:rank, :rank], residual[pivots[:rank] - 1], lower=True))
        left -= np.einsum("ij,ij->j", blocks[-1], blocks[-1])
        left[candidates[pivots[: max(rank, 1)] - 1]] = 0
    return np.concatenate(blocks)
