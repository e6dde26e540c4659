"""Exact conditioning on discrete columns, for when they combine in ways that the basis misses."""

import numpy as np

from causallearn_kernels.basis.regression import Regression

# The strata take over if they explain more than noise would, by this many standard deviations.
# The margin is wide where they would use up more than a given share of the rows, and so cost much power.
MARGIN, WIDE_MARGIN = 0.7, 2.5
COSTLY_SHARE = 0.25
# With fewer rows to spare than this, the strata would leave nothing to test.
MIN_SPARE_ROWS = 30


class Strata:
    """The combinations of levels that occur in the complete rows. Their means fit any function of Z."""

    def __init__(self, regression: Regression) -> None:
        self._regression = regression
        self._stratum = regression.basis.strata
        self._sizes = np.bincount(self._stratum, regression.complete).astype(np.float32)
        occupied = self._sizes[self._sizes > 0]
        self.spare_rows = regression.rows - len(occupied)
        # As Regression.inflation, with leverage 1 / size.
        self.inflation = max(self.spare_rows, 1) / max(float(((occupied - 1) ** 2 / occupied).sum()), 0.5)

    @property
    def nbytes(self) -> int:
        return self._regression.nbytes + self._sizes.nbytes

    def explain(self, residual: np.ndarray) -> bool:
        """Whether a residual of the regression still differs between the strata."""
        expected = self._regression.spare_rows - self.spare_rows
        if expected < 1 or self.spare_rows < MIN_SPARE_ROWS:
            return False
        between = float(self._means(residual) ** 2 @ self._sizes)
        within = max(float(residual @ residual) - between, 1e-12) / self.spare_rows
        margin = MARGIN if expected < COSTLY_SHARE * self._regression.rows else WIDE_MARGIN
        return between / within > expected + margin * (2 * expected * (1 + expected / self.spare_rows)) ** 0.5

    def centre(self, residuals: np.ndarray) -> np.ndarray:
        means = np.array([self._means(residual) for residual in residuals], dtype=np.float32)
        return self._regression.masked(residuals - means.take(self._stratum, axis=1))

    def _means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._stratum, values) / np.maximum(self._sizes, 1)
