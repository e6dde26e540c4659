"""The estimator of Sun, Janzing, Schölkopf and Fukumizu (2007), from low-rank factors of the Gram matrices.

With G the centred Gram matrices of (X, Z), (Y, Z) and Z under product kernels, and R = nε (G_Z + nεI)⁻¹,

    HSIC = Tr[G_X G_Y] / n²        HSCIC = Tr[R G_X R G_Y] / n²

Both equal Σ_ij K_X[i, j] B[i, j] / n², where K_X is the kernel of X alone and B = (R G_Y R) ∘ K_Z. Shuffling X
leaves B as it is, so one factor of B serves every permutation.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.spatial.distance import cdist

from causallearn_kernels.basis.warp import standardise
from causallearn_kernels.data.table import Table
from causallearn_kernels.independence.nulls import cells, chi_square_tail, permutation_pvalue, shuffles
from causallearn_kernels.independence.settings import KERNELS, Columns, Settings

# The default ε is this times n^(-1/4). The estimator is consistent if ε shrinks more slowly than n^(-1/3).
EPSILON_SCALE = 1e-3
# Permutations are evaluated in batches of about this many entries.
BATCH_ENTRIES = 2**20
# Every entry of F Fᵀ lies within this share of the largest diagonal entry from the true one.
TOLERANCE = 1e-9
# Permutations leave out the components of a factor that hold this share of its trace together.
NEGLECTED = 1e-4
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


def default_epsilon(rows: int) -> float:
    return EPSILON_SCALE * rows**-0.25


class Kernel:
    """The kernel of some columns: the chosen one on the standardised continuous columns together, with its width
    times the root of their number, multiplied by a delta kernel on the discrete ones."""

    def __init__(self, table: Table, columns: Columns, settings: Settings) -> None:
        continuous = [standardise(table.values[:, k]) for k in columns if table.kinds[k] == "continuous"]
        self.points = np.array(continuous).reshape(len(continuous), table.rows).T
        self.points /= np.clip(settings.width, 1e-100, 1e100) * np.sqrt(max(1, len(continuous)))
        self.labels = table.values[:, [k for k in columns if table.kinds[k] != "continuous"]]
        self._cell = cells(self.points[:, :0], self.labels)
        self._profile = KERNELS[settings.kernel]

    def rows(self, chosen: np.ndarray) -> np.ndarray:
        values = self._profile(cdist(self.points[chosen], self.points, "sqeuclidean"))
        return values * (self._cell[chosen, None] == self._cell) if self.labels.size else values

    def factor(self) -> np.ndarray:
        return factorise(np.ones(len(self.points)), self.rows)


def gram_test(table: Table, x: Columns, y: Columns, z: Columns, settings: Settings) -> tuple[float, float]:
    """HSCIC / ‖C_ZZ‖², which is HSIC when Z is empty, and its p-value. The table must be complete."""
    n = table.rows
    kernel_z = Kernel(table, z, settings)
    weights, norm = _weights(Kernel(table, y, settings), kernel_z, settings.regularisation)
    factor_x = Kernel(table, x, settings).factor()
    observed = np.square(factor_x @ weights.T).sum()
    if settings.null == "moments":
        pvalue = _moments_pvalue(observed, _centre(factor_x), weights)
    else:
        cell = cells(kernel_z.points, kernel_z.labels)
        pvalue = _permutation_pvalue(_leading(factor_x), _leading(weights), cell, settings)
    return float(observed / (n * n * norm)), pvalue


def _centre(factor: np.ndarray) -> np.ndarray:
    factor -= factor.mean(axis=1, keepdims=True)
    return factor


def _weights(kernel_y: Kernel, kernel_z: Kernel, epsilon: float | None) -> tuple[np.ndarray, float]:
    """A factor of B, and ‖C_ZZ‖² = mean(K_Z²)."""
    n = len(kernel_y.points)
    factor = _centre(factorise(np.ones(n), lambda chosen: kernel_y.rows(chosen) * kernel_z.rows(chosen)))
    if not (kernel_z.points.size or kernel_z.labels.size):
        return factor, 1.0
    factor_z = kernel_z.factor()
    norm = np.square(factor_z @ factor_z.T).sum() / n**2
    factor_z = _centre(factor_z)
    ridged = factor_z @ factor_z.T
    ridged.flat[:: len(ridged) + 1] += n * max(epsilon or default_epsilon(n), 1e-13)
    factor -= np.linalg.solve(ridged, factor_z @ factor.T).T @ factor_z  # R, by Woodbury's identity
    diagonal = np.einsum("ij,ij->j", factor, factor)
    return factorise(diagonal, lambda chosen: (factor[:, chosen].T @ factor) * kernel_z.rows(chosen)), norm


def _leading(factor: np.ndarray) -> np.ndarray:
    """The principal components that matter. A permutation test of the statistic from these alone is still exact."""
    variances, directions = np.linalg.eigh(factor @ factor.T)
    kept = np.cumsum(variances) >= NEGLECTED * variances.sum()
    return (directions[:, kept].T @ factor).astype(np.float32)


def _permutation_pvalue(factor_x: np.ndarray, weights: np.ndarray, cell: np.ndarray, settings: Settings) -> float:
    rank, n = factor_x.shape
    batch = max(1, BATCH_ENTRIES // (rank * n))
    statistics = []
    for orders in shuffles(cell, settings.permutations, settings.seed, batch):
        crossed = factor_x.take(orders, axis=1).reshape(-1, n) @ weights.T
        statistics.append(np.vecdot(crossed, crossed).reshape(rank, -1).sum(axis=0))
    return permutation_pvalue(np.square(factor_x @ weights.T).sum(), np.concatenate(statistics))


def _moments_pvalue(observed: float, factor_x: np.ndarray, factor_y: np.ndarray) -> float:
    """Under independence Tr[G_X G_Y] tends to Σ λ_a μ_b χ²₁ / (n - 1), for the eigenvalues λ and μ of G_X and G_Y."""
    traces = np.ones(3)
    for factor in (factor_x, factor_y):
        scatter = factor @ factor.T / np.sqrt(factor.shape[1] - 1)
        traces *= np.trace(scatter), np.square(scatter).sum(), np.vecdot(scatter @ scatter, scatter).sum()
    if traces[2] <= 0:
        return 1.0
    variance = 2 * traces[1]
    return float(chi_square_tail(observed - traces[0], variance, 8 * traces[2] / variance**1.5))
