"""Least squares on a basis, for many targets at once. Matrices are targets x rows."""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import splu

from causallearn_kernels.basis.basis import Basis

# The default ridge, relative to each function's sum of squares. It only keeps collinear functions apart:
# real shrinkage would leave a part of the confounding in both residuals.
RIDGE = 1e-5

# Functions x rows. They are sparse if each is zero in most rows, as for groups and splines.
Functions: TypeAlias = np.ndarray | sparse.csr_array


def whitener(gram: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """The inverse Cholesky factor of gram + diag(ridge). It orthonormalises functions in their order."""
    while True:
        factor, failed = lapack.dpotrf((gram + np.diag(ridge)).T, lower=True, overwrite_a=True)
        if not failed:
            return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        ridge = 10 * ridge  # Rounding has made a singular matrix slightly indefinite.


class Regression:
    """The basis made orthonormal over the rows in `complete` (all if None), tier after tier.

    Coordinates refer to that orthonormal basis, so a fit on the first tiers is a fit on the first coordinates.
    The `absorbed` functions come before every tier, like fixed effects. Targets must have passed through `prepare`.
    """

    def __init__(
        self,
        basis: Basis,
        complete: np.ndarray | None = None,
        ridge: float | None = None,
        absorbed: Sequence[Functions] = (),
    ) -> None:
        self.basis, self.complete, self._ridge, self.absorbed = basis, complete, ridge, absorbed
        self.rows = basis.rows if complete is None else int(np.count_nonzero(complete))
        gram, df = basis.gram, 0.0
        penalty = (ridge or RIDGE) * (gram.diagonal() + 1)
        if complete is not None:
            dropped = np.flatnonzero(~complete)
            for start in range(0, len(dropped), 4096):
                block = basis.at(dropped[start : start + 4096])
                gram = gram - block @ block.T

        self._local = self._smooth = None
        if local := [functions for functions in absorbed if sparse.issparse(functions)]:
            stacked = sparse.vstack(local, format="csr", dtype=float)
            if complete is not None:
                stacked.data *= complete[stacked.indices]
            inner = stacked @ stacked.T
            size = inner.diagonal() + 1e-9
            solver = splu((inner + sparse.diags_array(1e-8 * size)).tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0)
            df += np.count_nonzero(solver.U.diagonal()[solver.perm_c] > 1e-4 * (size + 1e-3))
            crossed = self._crossed(stacked)
            gram, self._local = gram - crossed.T @ solver.solve(crossed), (stacked, solver)
        if smooth := [functions for functions in absorbed if not sparse.issparse(functions)]:
            stacked = np.concatenate(smooth)
            orthonormal = _orthonormalised(self.prepare(stacked), np.vecdot(stacked, stacked))
            crossed = self._crossed(orthonormal).astype(float)
            gram, self._smooth, df = gram - crossed.T @ crossed, orthonormal, df + len(orthonormal)

        inverse = whitener(gram, penalty)
        # Degrees of freedom up to the end of each tier. Collinear functions count for nothing.
        self.df = df + basis.within_tier @ (1 - (inverse * inverse) @ penalty)
        self.spare_rows = self.rows - float(self.df[-1])
        self._whiten = inverse.astype(np.float32)

    @property
    def nbytes(self) -> int:
        return self.basis.nbytes + self._whiten.nbytes

    def absorbing(self, functions: Sequence[Functions]) -> "Regression":
        """The regression on these functions too."""
        return Regression(self.basis, self.complete, self._ridge, [*self.absorbed, *functions])

    def masked(self, targets: np.ndarray) -> np.ndarray:
        return targets if self.complete is None else targets * self.complete

    def prepare(self, targets: np.ndarray) -> np.ndarray:
        """The targets with zeros in incomplete rows, less their fit on the absorbed functions."""
        targets = self.masked(targets)
        if self._local is not None:
            functions, solver = self._local
            targets = targets - (functions.T @ solver.solve(functions @ targets.T)).T.astype(np.float32)
        if self._smooth is not None:
            targets = targets - (targets @ self._smooth.T) @ self._smooth
        return targets

    def coordinates(self, targets: Functions, tier: int = -1) -> np.ndarray:
        """The coordinates up to the end of a tier."""
        end = self.basis.tier_ends[tier]
        return self._crossed(targets, end) @ self._whiten[:end, :end].T

    def fitted(self, coordinates: np.ndarray) -> np.ndarray:
        """The functions with these leading coordinates."""
        end = coordinates.shape[-1]
        weights = coordinates @ self._whiten[:end, :end]
        parts = [weights @ block[:end] for _, block in self.basis.blocks()]
        return self.prepare(parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1))

    def residuals(self, targets: np.ndarray, tier: int = -1) -> np.ndarray:
        return targets - self.fitted(self.coordinates(targets, tier))

    def choose_tiers(self, targets: np.ndarray, coordinates: np.ndarray, margin: float) -> np.ndarray:
        """For each target, the last tier worth fitting: each must explain a chi-square's worth of the noise,
        plus `margin` standard deviations, or be made up for by later ones."""
        explained = (coordinates * coordinates) @ self.basis.within_tier.T
        total = np.vecdot(targets, targets)
        noise = np.maximum(total - explained[:, -1], 1e-6 * total + 1e-20) / self.spare_rows
        return (explained / noise[:, None] - (self.df + margin * self._deviations)).argmax(axis=1)

    @cached_property
    def _deviations(self) -> np.ndarray:
        added = np.maximum(self.df[1:] - self.df[:-1], 0)
        return np.sqrt([0, *(2 * added * (1 + added / self.spare_rows))]).cumsum()

    def _crossed(self, targets: Functions, end: int | None = None) -> np.ndarray:
        """The inner products of the targets with the leading functions of the basis."""
        blocks = self.basis.blocks()
        return reduce(np.add, ((targets[..., rows] if rows else targets) @ block[:end].T for rows, block in blocks))


def _orthonormalised(functions: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Orthonormal functions with the same span, but for directions that are mere rounding at these `sizes`."""
    blocks = (functions[:, start : start + 2**14].astype(float) for start in range(0, functions.shape[1], 2**14))
    scale = 1 / np.sqrt(sizes + 1e-9, dtype=float)
    variances, directions = np.linalg.eigh(sum(block @ block.T for block in blocks) * np.outer(scale, scale))
    kept = variances > 1e-7
    return ((directions[:, kept] / np.sqrt(variances[kept])).T * scale).astype(np.float32) @ functions
