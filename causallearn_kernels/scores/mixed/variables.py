"""A column in its two roles: the functions that it brings as a parent, and what a model of it as a child needs."""

from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import ndtri

from causallearn_kernels.basis.expansion import Expansion
from causallearn_kernels.basis.warp import standardise
from causallearn_kernels.data.columns import Kind

Role = Literal["continuous", "ordinal", "nominal", "constant"]

# A continuous parent brings rows^FUNCTION_GROWTH functions. More follow finer curves, at a cost in their square.
FUNCTION_GROWTH, MAX_FUNCTIONS = 0.285, 13
# A nominal parent brings a contrast for each of its most frequent labels.
MAX_CONTRASTS = 250
# A child has no density if two rows tie with this chance, as for a count or a mass at zero. It is modelled by levels.
TIE_CHANCE = 0.04
# Such a child's rarer values are merged with their neighbours, and a nominal child's rarer labels with each other.
MAX_LEVELS, MAX_LABELS = 24, 12


class Variable:
    """A complete column. Every array has one column for each row of the table.

    `functions` are orthonormal and centred: first `trends` straight ones, then ever rougher curves. `targets` are the
    standardised values for least squares, and `levels` the child's levels unless its role is continuous.
    """

    def __init__(self, values: np.ndarray, kind: Kind) -> None:
        if np.ptp(values) == 0:
            self.role: Role = "constant"
            self.functions, self.trends, self.codes = np.zeros((1, len(values)), np.float32), 1, None
            return
        column, rows = Expansion(values, kind), len(values)
        self.codes = None if kind == "continuous" else column.codes
        if kind == "nominal" and len(column.shares) > 2:
            self.role = "nominal"
            self.functions = column.leading(MAX_CONTRASTS)
            self.trends = len(self.functions)
            self.levels = np.minimum(column.codes, MAX_LABELS - 1)
            self.targets = _orthonormal(self.levels == np.arange(self.levels.max())[:, None])
            return

        count = min(MAX_FUNCTIONS, int(rows**FUNCTION_GROWTH)) if kind == "continuous" else MAX_LEVELS
        straight = column.scales if kind == "continuous" else column.leading(1)
        mass = [column.codes == column.shares.argmax()] if column.shares.max() ** 2 > TIE_CHANCE / 4 else []
        curves = [*mass] * (kind == "continuous") + [*column.leading(count)[1:]]
        self.functions, self.trends = _orthonormal(np.array([*straight, *curves])), len(_orthonormal(straight))
        if kind == "continuous" and column.shares @ column.shares < TIE_CHANCE + 1 / rows:
            self.role = "continuous"
            self.targets = _without_ties(column)
        else:
            self.role = "ordinal"
            self.levels = merged_levels(column.shares, MAX_LEVELS)[column.codes]
            self.targets = _orthonormal(np.array([normal_scores(self.levels), self.levels == 0]))
            if self.levels.max() > 1:
                above, lowest = np.zeros(rows), self.levels == 0
                above[~lowest] = normal_scores(self.levels[~lowest] - 1)
                self.targets = np.vstack([self.targets, standardise(lowest * 1.0), standardise(above)]).astype(
                    np.float32
                )

    @cached_property
    def has_no_order(self) -> bool:
        """Whether it is nominal or yes/no, so that a free table is a likely model for it."""
        return self.codes is not None and (self.role == "nominal" or self.codes.max() == 1)


def normal_scores(levels: np.ndarray) -> np.ndarray:
    """For each row, the mean of a standard normal variable over the share that its level holds."""
    shares = np.bincount(levels) / len(levels)
    density = np.exp(-(ndtri(np.append(0, shares.cumsum()).clip(0, 1)) ** 2) / 2) / np.sqrt(2 * np.pi)
    return (-np.diff(density) / np.maximum(shares, 1e-300))[levels]


def _orthonormal(functions: np.ndarray) -> np.ndarray:
    """Gram-Schmidt in the given order, without the functions that add next to nothing."""
    kept = np.empty((0, functions.shape[1]))
    for function in functions:
        centred = function - function.mean(dtype=float)
        left = centred - (kept @ centred / len(centred)) @ kept
        if left @ left > 1e-4 * (centred @ centred):
            kept = np.vstack([kept, left / left.std()])
    return kept.astype(np.float32)


def _without_ties(column: Expansion) -> np.ndarray:
    """The column's scales, with rounded values spread at random over the interval that each stands for."""
    first = np.unique(column.codes, return_index=True)[1]
    tied = column.shares[column.codes] > 1.5 / len(column.codes)
    offset = tied * (np.random.default_rng(first[:8]).random(len(tied)) - 0.5)
    scales = []
    for scale in column.scales.astype(float):
        gaps = np.diff(scale[first])
        nearest = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))
        scales.append(standardise(scale + offset * nearest[column.codes]))
    return np.array(scales)


def merged_levels(shares: np.ndarray, most: int) -> np.ndarray:
    """For each distinct value, its level among at most so many."""
    if len(shares) <= most:
        return np.arange(len(shares))
    tempered = np.minimum(shares, 1 / most)  # A mass takes one level, and leaves the others to the rest.
    return np.unique(((tempered.cumsum() - tempered / 2) / tempered.sum() * most).astype(int), return_inverse=True)[1]
