"""What a regression has missed. Its residuals are searched for structure, and functions that fit it are added.

A fixed basis cannot hold every step, cycle, slope by group or function of an index. What it misses of both X and Y
looks like dependence. Each variable is refined from its own residuals alone, so this cannot fit their dependence.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from causallearn_kernels.basis.basis import ADDITIVE, TRENDS
from causallearn_kernels.basis.expansion import Expansion, bump_count
from causallearn_kernels.basis.regression import RIDGE, Functions, Regression, whitener
from causallearn_kernels.basis.tuning import Tuning
from causallearn_kernels.data.columns import combinations_of
from causallearn_kernels.independence.residual.axis import Axis
from causallearn_kernels.independence.residual.features import eigenfunctions, evaluate
from causallearn_kernels.independence.residual.residuals import Residuals

# An index is tried with so many smooth functions of it.
INDEX_CURVES = 5
# A refinement leaves at least so many rows for the test.
MIN_SPARE_ROWS = 5
# The added functions have at most so many entries, unless they are sparse.
MAX_DENSE_ENTRIES = 2**25


@dataclass
class Grouped:
    """One function for each group of rows: its mean, or its slope along a column."""

    functions: list[sparse.csc_array]  # The means, then the slopes if these are meant.
    pairwise: bool  # Interactions of two columns are common, and those of more are not.
    regression: Regression

    @cached_property
    def df(self) -> np.ndarray:
        """What the last of the functions add to each tier of the basis."""
        shared = np.square(self.regression.coordinates(self.functions[-1])).sum(axis=0)
        return self.functions[-1].data @ self.functions[-1].data - self.regression.basis.within_tier @ shared


class Refiner:
    """Refines the regressions of variables on one conditioning set. `axes` has its continuous columns."""

    def __init__(self, regression: Regression, axes: list[Axis], tuning: Tuning) -> None:
        self._regression, self._axes, self._tuning = regression, axes, tuning
        self._columns = regression.basis.columns
        self._many_columns = sum(not column.nominal for column in self._columns) >= tuning.many_columns

    @property
    def nbytes(self) -> int:
        return self._regression.nbytes + 64 * self._regression.basis.rows * len(self._columns)

    def refine(self, residuals: Residuals, residualise: Callable[[Regression], Residuals]) -> Residuals:
        """The residuals once they show no more structure; the same object if they never did."""
        regression, indices, found = self._regression, self._indices(residuals), list[Axis]()
        for _ in range(self._tuning.rounds):
            functions = self._propose(regression, residuals, indices, found)
            dense = sum(f.size for f in (*regression.absorbed, *functions) if isinstance(f, np.ndarray))
            if not functions or dense > MAX_DENSE_ENTRIES:
                break
            if (regression := regression.absorbing(functions)).spare_rows < MIN_SPARE_ROWS:
                break
            residuals = residualise(regression)
        return residuals

    def may_explain(self, x: np.ndarray, y: np.ndarray, residuals: Residuals) -> bool:
        """Whether refining might remove much of Σ x y, for two residual features of which x is among `residuals`.

        What both have missed is also shared by rows that are neighbours in Z, while a true dependence is not.
        """
        if self._many_columns and residuals.tiers[0] > ADDITIVE:
            return True  # The index is too rough a guess yet to say which rows are neighbours.
        if "orders" not in residuals.derived:
            residuals.derived["orders"] = np.argsort(self._indices(residuals))
        total = float(x @ y)
        for order in (*self._orders, *residuals.derived["orders"]):
            a, b = x.take(order), y.take(order)
            if float(a[1:] @ b[:-1] + a[:-1] @ b[1:]) / (2 * total) > self._tuning.neighbour_share:
                return True
        return False

    def _propose(
        self, regression: Regression, residuals: Residuals, indices: np.ndarray, found: list[Axis]
    ) -> list[Functions]:
        """Functions for the first kind of structure that the residuals show. New axes are appended to `found`."""
        tuning, searched = self._tuning, slice(min(max(residuals.contrasts, 2), self._tuning.searched))
        values, tiers = residuals.values[searched], residuals.tiers[searched]
        # A new axis is finished first, or its harmonics would use up the rounds.
        if found and (functions := self._local([*found, *self._axes], regression, residuals, values)):
            return functions
        groupings = self._groupings if tuning.groups else []
        differing = [grouped for grouped in groupings if self._differs(grouped, regression, values, tiers)]
        if differing and differing[0].pairwise:
            return list(differing[0].functions)
        if len(found) < tuning.new_axes and (
            new := self._cycle(values) or self._index(indices, regression, residuals, searched)
        ):
            found.append(new[0])
            return [new[1]]
        if differing:
            return list(differing[0].functions)
        return [] if found else self._local(self._axes, regression, residuals, values)

    def _local(
        self, axes: list[Axis], regression: Regression, residuals: Residuals, values: np.ndarray
    ) -> list[Functions]:
        # A step shows as a curve first. On a short table, what that leaves of it matters while still hard to see.
        tuning, curves = self._tuning, residuals.fits[0, regression.basis.tier_ends[TRENDS] :]
        curved = curves @ curves > (np.count_nonzero(curves) + tuning.clear_curve) * residuals.unexplained
        margin = tuning.refinement_margin * (min(regression.rows / tuning.short_rows, 1) if curved else 1)
        margin *= not regression.absorbed  # One finding makes more likely.
        tried = 1 if curved or regression.absorbed else len(axes)  # Without such a hint, each axis is another chance.
        return [functions for axis in axes for functions in axis.local_functions(values, margin, tried, tuning)]

    def _cycle(self, values: np.ndarray) -> tuple[Axis, np.ndarray] | None:
        """The phase of a cycle along some column, and its first two harmonics."""
        for axis in self._axes if self._tuning.cycles else ():
            if (phase := axis.phase(values, self._tuning.refinement_margin + log(len(self._axes)))) is not None:
                angles = 2 * np.pi * np.outer([1, 2], phase)
                waves = np.concatenate([np.cos(angles), np.sin(angles)], dtype=np.float32)
                # The products with the column itself make up for an error in the period.
                return Axis(phase, len(waves)), np.concatenate([waves, waves[::2] * axis.values])
        return None

    def _index(
        self, indices: np.ndarray, regression: Regression, residuals: Residuals, searched: slice
    ) -> tuple[Axis, np.ndarray] | None:
        """The first of the indices on which a residual clearly depends, improved, and functions of it."""
        if not (self._tuning.single_index and len(indices)):
            return None
        explained = _explained_by_curves(indices, regression, residuals.values[searched], residuals.tiers[searched])
        if self._many_columns:
            explained[-1] -= 3 * len(self._numeric)  # What searching for that direction explains by chance
        passed = explained.max(axis=1) - INDEX_CURVES > self._needed(INDEX_CURVES, regression.rows)
        if not passed.any():
            return None
        target = _beyond_trends(residuals, int(explained[passed.argmax()].argmax()), regression)
        index, functions = self._improved(indices[passed.argmax()], regression, target)
        return Axis(index, len(functions)), functions

    def _slopes(self, grouping: list[Expansion]) -> list[np.ndarray]:
        """The functions of the other columns whose coefficients may differ between the groups."""
        others = [c for c in self._columns if c not in grouping and (not c.nominal or len(c.shares) == 2)]
        return ([c.trend for c in others] + [c.leading(2)[-1] for c in others if not c.discrete])[: self._tuning.slopes]

    @cached_property
    def _groups(self) -> list[tuple[list[Expansion], np.ndarray]]:
        """Each column that has many levels, then all discrete columns together, with each row's group in them."""
        discrete = [column for column in self._columns if column.saturated]
        alone = [
            [column] for column in discrete if len(column.shares) >= self._tuning.many_levels and len(self._columns) > 1
        ]
        groupings, rows = alone + [discrete] * (len(discrete) > 1), self._regression.basis.rows
        return [(columns, combinations_of([column.codes for column in columns], rows)) for columns in groupings]

    @cached_property
    def _orders(self) -> list[np.ndarray]:
        """The rows sorted along each continuous column, and along each slope within groups."""
        # Standardised slopes, squeezed to lie within 0.5 of 0, sort the rows without mixing the groups.
        within = [
            np.argsort(group + np.arctan(slope) / 4)
            for columns, group in self._groups
            for slope in self._slopes(columns) or [np.zeros(1)]
        ]
        return [axis.order for axis in self._axes] + within

    @cached_property
    def _groupings(self) -> list[Grouped]:
        regression, groupings = self._regression, []
        for columns, group in self._groups:
            means = _within(group, regression.masked(np.ones(len(group))))
            if len(columns) > 1:
                groupings.append(Grouped([means], len(columns) == 2, regression))
            if len(columns) == 1 or means.shape[0] * self._tuning.slope_rows <= regression.rows:
                for slope in map(regression.masked, self._slopes(columns)):
                    slopes = _within(group, slope - (means @ slope) @ means)
                    groupings.append(Grouped([means, slopes], len(columns) == 1, regression))
        return groupings

    def _differs(self, grouped: Grouped, regression: Regression, values: np.ndarray, tiers: np.ndarray) -> bool:
        """An F test of the grouped functions, for each residual."""
        functions = grouped.functions[-1]
        between = np.square(functions @ values.T).sum(axis=0)
        # A glance spares most groupings the cost of their degrees of freedom, which are at least this many.
        fewest = max(functions.data @ functions.data - regression.df[tiers].max(), 0)
        if between.max() < fewest + self._tuning.tolerated_bias * regression.spare_rows**0.5:
            return False
        if self._regression.spare_rows - grouped.df[-1] < MIN_SPARE_ROWS:
            return False
        df = np.maximum(grouped.df[tiers], 1e-9)
        spare = np.maximum(regression.rows - regression.df[tiers] - df, 1)
        if not grouped.pairwise:  # Rare strata hold unusual rows, whose larger noise is no difference in means.
            leverages = functions.data * functions.data
            between /= np.maximum(np.square(values) @ leverages / leverages.sum(), 1)
        excess = between * spare / np.maximum(regression.rows - between, 1e-6) - df
        needed = self._needed(df * (1 + df / spare), spare)
        if grouped.pairwise:  # These are so often real that it is enough for them to matter.
            needed[0] = self._tuning.tolerated_bias * spare[0] ** 0.5
        return bool(((excess > needed) & (df > 0.5)).any())

    def _needed(self, df: Any, rows: Any) -> Any:
        """The excess of a chi-square over its mean that is beyond chance and also matters.

        If X and Y shared an excess, it would add excess / √rows to their t-statistic.
        """
        return np.maximum(self._tuning.refinement_margin * np.sqrt(2 * df), self._tuning.tolerated_bias * np.sqrt(rows))

    def _indices(self, residuals: Residuals) -> np.ndarray:
        """What the variable may be a function of: its linear fits, its additive fits and, where Z has many columns,
        the principal Hessian direction (Li, 1992), which finds a function without a trend."""
        regression, ends = self._regression, self._regression.basis.tier_ends
        indices = [np.empty((0, regression.basis.rows), np.float32)]
        for tier in (TRENDS, ADDITIVE) if len(self._columns) > 1 else ():
            if residuals.fits[:, ends[min(tier - 1, TRENDS)] : ends[tier]].any():
                fits = regression.fitted(residuals.fits[: self._tuning.searched, : ends[tier]])
                if len(fits) > 2:  # A label's chance follows its lead over the best of the others.
                    second, first = np.sort(fits, axis=0)[-2:]
                    fits -= np.where(fits == first, second, first)
                indices.append(fits)
        if self._many_columns:
            curved = _beyond_trends(residuals, 0, regression)
            curvatures, directions = np.linalg.eigh((self._numeric * curved) @ self._numeric.T)
            indices.append(directions[None, :, np.abs(curvatures).argmax()] @ self._numeric)
        return np.concatenate(indices)

    @cached_property
    def _numeric(self) -> np.ndarray:
        """The trends of the columns that have one, made uncorrelated."""
        rows = self._regression.basis.rows
        trends = np.array([c.trend for c in self._columns if not c.nominal], np.float32).reshape(-1, rows)
        if not len(trends):
            return trends
        return whitener(trends @ trends.T / rows, np.full(len(trends), 1e-3)).astype(np.float32) @ trends

    def _improved(self, index: np.ndarray, regression: Regression, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Gauss-Newton for target ≈ basis + g(index). Returns the index, and bumps in it with the last tangents."""
        tier = ADDITIVE if regression.df[ADDITIVE] < regression.rows / 5 else TRENDS
        index = _standardised(index)
        directions = np.vstack([self._numeric, index])
        reach = float(ndtri(1 - 0.5 / regression.rows))
        count = min(bump_count(regression.rows) * 2 // 3, max(MAX_DENSE_ENTRIES // (3 * len(index)), 8))
        centres = np.linspace(-reach, reach, count, dtype=np.float32)
        width = 1.1 * (centres[1] - centres[0])
        for _ in range(self._tuning.index_steps):
            distances = ((index - centres[:, None]) / width).clip(-8, 8)
            bumps = np.exp(-0.5 * distances**2)
            left = regression.residuals(regression.prepare(bumps), tier)
            tangents = _least_squares(left, target) @ (distances * bumps) / -width * directions
            left = np.vstack([left, regression.residuals(regression.prepare(tangents), tier)])
            moved = _standardised(index + _least_squares(left, target)[len(bumps) :] @ directions)
            if np.std(moved - index) < self._tuning.index_settled:
                break
            index = moved
        return index, np.vstack([bumps, tangents])


def _explained_by_curves(
    indices: np.ndarray, regression: Regression, values: np.ndarray, tiers: np.ndarray
) -> np.ndarray:
    """For each index and residual, the chi-square that a few curves in the index add to the residual's tier."""
    rows = indices.shape[1]
    curves = evaluate(eigenfunctions("gaussian", 1.0)[0][:INDEX_CURVES], _standardised(indices))
    curves = regression.prepare(curves.reshape(-1, rows))
    coordinates = regression.coordinates(curves, tiers.max())
    curves, coordinates = (a.reshape(INDEX_CURVES, len(indices), -1).swapaxes(0, 1) for a in (curves, coordinates))
    in_use = regression.basis.within_tier[tiers, None, None, : coordinates.shape[-1]]
    grams = curves @ curves.mT + 1e-3 * rows * np.eye(INDEX_CURVES) - (coordinates * in_use) @ coordinates.mT
    scores = (curves @ values.T).transpose(2, 0, 1)
    explained = np.vecdot(scores, np.linalg.solve(grams, scores[..., None])[..., 0])
    return explained.T * (1 - regression.df[tiers] / regression.rows)


def _beyond_trends(residuals: Residuals, feature: int, regression: Regression) -> np.ndarray:
    """A residual with the curves and products of its fit put back, since they absorb much of a function of an index."""
    if feature >= len(residuals.fits):
        return residuals.values[feature]
    curved = regression.fitted(residuals.fits[feature] * (1 - regression.basis.within_tier[TRENDS]))
    return residuals.values[feature] * residuals.unexplained**0.5 + curved


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.sum(axis=-1, keepdims=True) / values.shape[-1]
    return centred / (np.sqrt(np.vecdot(centred, centred) / values.shape[-1])[..., None] + 1e-6)


def _within(group: np.ndarray, values: np.ndarray) -> sparse.csc_array:
    """For each group, the values within it scaled to length 1, or zeros."""
    lengths = np.sqrt(np.bincount(group, values * values))
    scaled = (values / np.where(lengths > 1e-4, lengths, np.inf)[group]).astype(np.float32)
    return sparse.csc_array((scaled, group, np.arange(len(group) + 1)), shape=(len(lengths), len(group)))


def _least_squares(functions: np.ndarray, target: np.ndarray) -> np.ndarray:
    gram = (functions @ functions.T).astype(float)
    whiten = whitener(gram, 10 * RIDGE * gram.diagonal() + 0.01).astype(np.float32)
    return (whiten @ (functions @ target)) @ whiten
