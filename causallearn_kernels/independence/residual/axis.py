"""Steps, wiggles and cycles in residuals, along one function of Z: a column, an index, or the phase of a cycle."""

from collections.abc import Iterator
from functools import cached_property
from math import exp, inf, log
from typing import NamedTuple

import numpy as np
from scipy import fft, sparse
from scipy.interpolate import BSpline

from causallearn_kernels.basis.regression import Functions
from causallearn_kernels.basis.tuning import Tuning


class Windows(NamedTuple):
    """Haar contrasts between neighbouring windows of sorted rows, at several widths."""

    widths: list[float]
    counts: np.ndarray  # of contrasts, by width
    starts: np.ndarray  # of each width among the contrasts
    edges: np.ndarray  # 3 x contrasts: where the windows start, meet and stop
    weights: np.ndarray  # of the cumulative sums at these edges, for a contrast of variance 1
    around: np.ndarray  # 2 x contrasts: where a wider neighbourhood starts and stops


class Axis:
    """Residuals are targets x rows, with variance 1."""

    def __init__(self, values: np.ndarray, resolved: int) -> None:
        """`resolved` is the number of smooth functions of the values that the regression has already."""
        self.values, self.order, self._resolved = values, np.argsort(values), resolved
        self._sorted = values[self.order]

    @property
    def nbytes(self) -> int:
        return 64 * len(self.values)

    def local_functions(
        self, residuals: np.ndarray, step_margin: float, axes: int, tuning: Tuning
    ) -> Iterator[Functions]:
        """Steps where one contrast stands out, and splines where all those of one width do.

        Chance is reckoned over so many `axes`.
        """
        rows, margin = len(self.values), (tuning.refinement_margin**2 + 2 * log(axes)) ** 0.5
        widths, counts, starts, edges, weights, around = self._windows
        ordered = residuals.take(self.order, axis=1)
        sums = _cumulated(ordered)
        contrasts = np.square((sums.take(edges, axis=1) * weights).sum(axis=1))
        # The largest of m chi-squares is near 2 log m. Overlapping windows make m about half their number.
        highest = 2 * (log(axes * contrasts.size / 2) + step_margin) if tuning.steps else inf
        highest_means = [exp(margin * (4 * width / (3 * rows)) ** 0.5) if tuning.splines else inf for width in widths]

        def too_rough() -> np.ndarray:
            return (np.add.reduceat(contrasts, starts, axis=1) > counts * highest_means).any(axis=0)

        if contrasts.max() <= highest and not too_rough().any():
            return
        squares = _cumulated(ordered * ordered)  # Where the noise is larger than on average, so are the contrasts.
        contrasts /= np.maximum((squares[:, around[1]] - squares[:, around[0]]) / (around[1] - around[0]), 1)
        target, place = divmod(int(contrasts.argmax()), contrasts.shape[1])
        if contrasts[target, place] > highest:
            yield self._steps(sums[target], *edges[::2, place])
            if contrasts[target, place] > highest * np.median(contrasts[target]) / 0.45:  # 0.45 is a chi-square's.
                return  # Splines would hide further steps without fitting them.
        if (rough := too_rough()).any():
            yield self._splines(int(min(2.5 * rows / widths[rough.argmax()], rows / 3)))

    def phase(self, residuals: np.ndarray, margin: float) -> np.ndarray | None:
        """Each row's phase, from 0 to 1, in the highest peak of the periodogram, if that is more than chance."""
        unit, points, grid = self._grid
        heights = np.abs(fft.rfft([np.bincount(grid, target) for target in residuals], 2 * points))
        target, peak = divmod(int(heights.argmax()), heights.shape[1])
        if heights[target, peak] ** 2 < len(unit) * (log(heights.size) + margin):
            return None
        cycles = peak / 2 * (points - 1) / points
        for step in (0.25, 0.03):  # The vertex of a parabola through three heights
            waves = np.exp(2j * np.pi * np.outer(cycles + step * np.arange(-1, 2), unit))
            left, middle, right = np.abs(waves @ residuals[target])
            cycles += step * np.clip((right - left) / (2 * max(2 * middle - left - right, 1e-9)), -2, 2)
        return (cycles * unit) % 1

    @cached_property
    def _grid(self) -> tuple[np.ndarray, int, np.ndarray]:
        """The values scaled to run from 0 to 1, a number of evenly spaced points, and each row's nearest."""
        unit = (self.values - self._sorted[0]) / (self._sorted[-1] - self._sorted[0])
        points = 2 ** int(np.clip(np.log2(len(unit)), 8, 15))
        return unit, points, (unit * (points - 1) + 0.5).astype(np.intp)

    @cached_property
    def _windows(self) -> Windows:
        rows = len(self.values)
        widest = rows / (1.5 * self._resolved)
        widths = [width for width in (widest / 9, widest / 3, widest) if width >= 1.5] or [1.0]
        centres = [np.arange(width, rows - width, max(width / 3, 1)) for width in widths]
        counts = np.array([len(own) for own in centres])
        edges = np.concatenate(centres) + np.outer([-1, 0, 1], np.repeat(widths, counts))
        # An edge never falls between tied rows.
        first_tied = np.maximum.accumulate(np.arange(rows) * (np.diff(self._sorted, prepend=-np.inf) > 0))
        edges = first_tied.take(edges.astype(np.intp), mode="clip")
        below, above = np.diff(edges, axis=0).astype(np.float32)
        scale = (below * above > 0) / np.sqrt(below * above * (below + above) + 1e-9)
        around = (edges[1] + int(2 * widest + 20) * np.array([[-1], [1]])).clip(0, rows)
        return Windows(
            widths, counts, counts.cumsum() - counts, edges, np.array([above, -below - above, below]) * scale, around
        )

    def _steps(self, sums: np.ndarray, start: int, stop: int) -> np.ndarray:
        """A step at the best split of this window, and steps at growing distances for a steep rise or a kink."""
        inner = np.arange(start + 1, stop)
        bridge = sums[inner] - sums[start] - (inner - start) / (stop - start) * (sums[stop] - sums[start])
        split = inner[(np.abs(bridge) * (self._sorted[inner] > self._sorted[inner - 1])).argmax()]
        distances = (max(3, (stop - start) ** 0.25) ** np.arange(1, 5)).astype(int)
        distances = distances[distances < 3 * (stop - start)]
        places = np.clip(split + np.r_[0, distances, -distances], 1, len(self.values) - 1)
        return (self.values >= self._sorted[places, None]).astype(np.float32)

    def _splines(self, count: int) -> sparse.csr_array:
        """Quadratic B-splines with knots at so many quantiles."""
        knots = np.unique(self._sorted[np.linspace(0, len(self.values) - 1, max(count, 2)).astype(int)]).astype(float)
        return BSpline.design_matrix(self.values, np.pad(knots, 2, "edge"), 2).T


def _cumulated(values: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(values), values.shape[1] + 1), np.float32)
    values.cumsum(axis=1, out=sums[:, 1:])
    return sums
