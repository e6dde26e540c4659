"""One column as orthonormal functions of its value, ordered from smooth to rough."""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from causallearn_kernels.basis.warp import standardise, warp
from causallearn_kernels.data.columns import Kind

# Functions of a continuous column that may enter interactions: the value itself, then the leading
# eigenfunctions of a Gaussian kernel, which are polynomials under an envelope of this width.
SMOOTH_FUNCTIONS = 7
ENVELOPE = 2.0
# Local detail comes from BUMPS * rows^BUMP_GROWTH bumps. Fewer leave confounding behind when noise is low.
BUMPS = 3.6
BUMP_GROWTH = 0.28
# Bases stop growing at this many rows, so that time is linear from there on.
GROWTH_ROWS = 30_000
# Numbers that repeat this often on average, with at most so many values, may be codes: each gets its own function.
CODE_REPEATS = 3
MAX_CODES = 128
# A value that holds this share of the rows, such as a mass at zero, gets its own function too.
ATOM_SHARE = 0.05
# The functions are tabulated on GRID_DENSITY * sqrt(rows) points, where that halves the work or more.
GRID_DENSITY = 10


def bump_count(rows: int) -> int:
    return int(BUMPS * min(rows, GROWTH_ROWS) ** BUMP_GROWTH)


class Expansion:
    """Functions of one column with mean 0 and variance 1, uncorrelated with each other.

    The column must vary. A missing cell is filled in, and it is for the regression to leave its row out.
    """

    def __init__(self, values: np.ndarray, kind: Kind) -> None:
        observed = ~np.isnan(values)
        distinct, codes, counts = np.unique(values[observed], return_inverse=True, return_counts=True)
        self.rows = len(codes)
        self._grid_points = int(GRID_DENSITY * self.rows**0.5)
        self.nominal = kind == "nominal"
        self.discrete = self.nominal or (kind == "ordinal" and len(distinct) <= MAX_CODES)
        if self.nominal:
            # Labels are arbitrary, so order the levels by frequency, then by first appearance.
            order = np.lexsort((np.unique(codes, return_index=True)[1], -counts))
            codes, counts = np.argsort(order)[codes], counts[order]
        self.codes = np.full(len(values), len(distinct) // 2)
        self.codes[observed] = codes
        self.shares = counts / self.rows
        self.largest_share = float(self.shares.max())
        # The scales on which a continuous column may be linear in others: warped first, if it needs that, then raw.
        warped = [] if self.discrete else [warp(distinct), distinct]
        self._scales = np.array([standardise(scale, self.shares) for scale in warped if scale is not None])

    @property
    def nbytes(self) -> int:
        """An upper bound, which holds once everything that is computed on demand is there."""
        points = len(self.shares)
        functions = points if self.nominal or points <= MAX_CODES else bump_count(self.rows) + 2 * SMOOTH_FUNCTIONS
        return 56 * len(self.codes) + 4 * functions * (points if self.nominal else min(points, 2 * self._grid_points))

    @cached_property
    def scales(self) -> np.ndarray:
        """The standardised values of a continuous column, one row per scale."""
        return self._scales.astype(np.float32).take(self.codes, axis=1)

    @property
    def trend(self) -> np.ndarray:
        """The smoothest function at every row."""
        return self.leading(1)[0] if self.discrete else self.scales[0]

    @cached_property
    def orders(self) -> tuple[int, ...]:
        """The roughness of each function that may enter interactions. 1 is a linear trend or a nominal contrast."""
        if self.nominal:
            return (1,) * (len(self.shares) - 1)
        return tuple(range(1, len(self.shares) if self.discrete else min(SMOOTH_FUNCTIONS + 1, len(self.shares))))

    @property
    def saturated(self) -> bool:
        """Whether the functions span every function of the column."""
        return self.discrete or len(self.shares) <= min(MAX_CODES, self.rows // CODE_REPEATS)

    @cached_property
    def lookup(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The functions on a grid of values, each row's place on the grid, and what rounding to the grid lost."""
        scales, codes = self._scales, self.codes
        shares: np.ndarray = self.shares
        lost = np.empty((0, len(codes)), np.float32)
        if len(shares) > 2 * self._grid_points and not self.saturated:
            position = (scales[0] - scales[0, 0]) / np.ptp(scales[0]) + np.linspace(0, 1, len(shares))
            cell = np.cumsum(np.diff((position * self._grid_points / 2).astype(int), prepend=0) > 0)
            shares = np.bincount(cell, self.shares)
            scales = np.array([np.bincount(cell, self.shares * scale) / shares for scale in self._scales])
            rounding = self._scales - scales[:, cell]
            lost = (rounding / (rounding.std(axis=1, keepdims=True) + 1e-12)).astype(np.float32).take(codes, axis=1)
            codes = cell[codes]
        root = np.sqrt(shares)
        functions = _orthonormal(self._smooth(scales) * root, complete=self.saturated)
        if not self.saturated:
            functions = _extend(functions, _bumps(scales[0], shares, bump_count(self.rows)) * root)
        return (functions[1:] / root).astype(np.float32, order="C"), codes, lost

    def leading(self, count: int) -> np.ndarray:
        """The first `count` functions at every row."""
        table, codes, _ = self.lookup
        return table[:count].take(codes, axis=1)

    def _smooth(self, scales: np.ndarray) -> np.ndarray:
        levels = len(self.shares)
        if self.nominal:
            return np.ones((1, levels))
        if self.discrete:
            return np.cos(np.outer(np.arange(levels), np.arccos(np.linspace(-1, 1, levels))))
        x = scales[0]
        eigenfunctions = [np.exp(-0.5 * (x / ENVELOPE) ** 2)]
        for _ in range(SMOOTH_FUNCTIONS - 2):
            eigenfunctions.append(eigenfunctions[-1] * x)
        # The square follows a curve into the tails, where the envelope and the bumps give out.
        smooth = np.array([np.ones(len(x)), x, *eigenfunctions, *scales[1:], x * x])
        return smooth[:levels]


def _orthonormal(functions: np.ndarray, complete: bool) -> np.ndarray:
    """Gram-Schmidt on the rows, in their order; if `complete`, with more rows to fill the space."""
    count, points = functions.shape
    reflectors = np.zeros((points, points if complete else count), order="F")
    reflectors[:, :count], scalars, *_ = lapack.dgeqrf(functions.T)
    signs = np.ones(reflectors.shape[1])
    signs[:count] = np.where(reflectors.diagonal()[:count] < 0, -1, 1)
    return (lapack.dorgqr(reflectors, scalars)[0] * signs).T


def _bumps(x: np.ndarray, shares: np.ndarray, count: int) -> np.ndarray:
    """Gaussian bumps at quantiles of the sorted grid `x`, each as wide as its local spacing."""
    count = min(count, len(x))
    tempered = np.cumsum(np.minimum(shares, 1 / count))
    centres = x[np.searchsorted(tempered, (np.arange(count) + 0.5) / count * tempered[-1])]
    widths = np.gradient(centres) + 1e-9
    bumps = np.exp(-0.5 * np.minimum(((x - centres[:, None]) / widths[:, None]) ** 2, 100))
    return np.vstack([bumps, np.arange(len(x)) == shares.argmax()]) if shares.max() > ATOM_SHARE else bumps


def _extend(orthonormal: np.ndarray, extra: np.ndarray) -> np.ndarray:
    """Append the principal components of what `extra` adds to the span."""
    extra = extra - (extra @ orthonormal.T) @ orthonormal
    variances, directions = np.linalg.eigh(extra @ extra.T)
    kept = np.flatnonzero(variances > 1e-7)[::-1]
    return np.vstack([orthonormal, (directions[:, kept] / np.sqrt(variances[kept])).T @ extra])
