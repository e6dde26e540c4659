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
# A value that holds this share of the rows gets a function of its own.
MASS_SHARE = 0.1
# The raw scale is dropped if nine tenths of the rows lie within this many standard deviations.
LEAST_BULK = 0.1
# A nominal parent brings a contrast for each of its most frequent labels.
MAX_CONTRASTS = 250
# A child has no density if two rows tie with this chance, as for a count or a mass at zero. It is modelled by levels.
TIE_CHANCE = 0.04
# Such a child's rarer values are merged with their neighbours, and a nominal child's rarer labels with each other.
MAX_LEVELS, MAX_LABELS = 24, 16


class Variable:
    """A complete column. Every array has one column for each row of the table.

    `functions` are orthonormal and centred: first `trends` straight ones, then ever rougher curves. Only a discrete
    column has `codes`. `targets` are what least squares fits of it as a child: a continuous one's scales, a nominal
    one's contrasts, or an ordinal one's normal scores and three more for a hurdle at either end.
    """

    def __init__(self, values: np.ndarray, kind: Kind) -> None:
        if values.min() == values.max():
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

        if kind == "continuous":
            # Beside a wild outlier, the other raw values are alike in single precision.
            straight = column.scales[: 1 + (np.ptp(np.quantile(column.scales[-1], [0.05, 0.95])) > LEAST_BULK)]
            mass = [column.codes == column.shares.argmax()] * bool(column.shares.max() > MASS_SHARE)
            curves = [*mass, *column.leading(min(MAX_FUNCTIONS, int(rows**FUNCTION_GROWTH)))[1:]]
            self.functions, self.trends = _orthonormal(np.array([*straight, *curves])), len(_orthonormal(straight))
        else:
            self.functions, self.trends = column.leading(MAX_LABELS - 1), 1
        if kind == "continuous" and column.shares @ column.shares < TIE_CHANCE + 1 / rows:
            self.role = "continuous"
            self.targets = _without_ties(column, straight)
        else:
            self.role = "ordinal"
            self.levels = merged_levels(column.shares, MAX_LEVELS)[column.codes]
            ends = [self.levels, self.levels.max() - self.levels] * bool(self.levels.max() > 1)
            scores = standardise(normal_scores(self.levels))
            self.targets = np.array([scores, *(t for end in ends for t in _hurdle_targets(end, scores))], np.float32)

    @cached_property
    def has_no_order(self) -> bool:
        """Whether it is nominal or yes/no, so that a free table is a likely model for it."""
        return self.codes is not None and (self.role == "nominal" or self.codes.max() == 1)

    @cached_property
    def unordered(self) -> "Variable | None":
        """The same column as a nominal one, if it is ordinal: numbers are often mere codes."""
        ordered = self.role == "ordinal" and self.codes is not None and 2 <= self.codes.max() < MAX_LABELS
        return Variable(self.levels.astype(float), "nominal") if ordered else None


def normal_scores(levels: np.ndarray) -> np.ndarray:
    """For each row, the mean of a standard normal variable over the share that its level holds."""
    shares = np.bincount(levels) / len(levels)
    density = np.exp(-(ndtri(np.append(0, shares.cumsum()).clip(0, 1)) ** 2) / 2) / np.sqrt(2 * np.pi)
    return (-np.diff(density) / np.maximum(shares, 1e-300))[levels]


def _hurdle_targets(levels: np.ndarray, scores: np.ndarray) -> list[np.ndarray]:
    """What being at level 0 adds to the scores, being there, and the scores among the other levels."""
    heap, others = standardise((levels == 0) * 1.0), np.zeros(len(levels))
    others[levels > 0] = normal_scores(levels[levels > 0] - 1)
    return [standardise(heap - (heap @ scores / len(heap)) * scores), heap, standardise(others)]


def _orthonormal(functions: np.ndarray) -> np.ndarray:
    """Gram-Schmidt in the given order, without the functions that add next to nothing."""
    kept = np.empty((0, functions.shape[1]))
    for function in functions:
        centred = function - function.mean(dtype=float)
        left = centred - (kept @ centred / len(centred)) @ kept
        if left @ left > 1e-4 * (centred @ centred):
            kept = np.vstack([kept, left / left.std()])
    return kept.astype(np.float32)


def _without_ties(column: Expansion, scales: np.ndarray) -> np.ndarray:
    """The column's scales, with rounded values spread at random over the interval that each stands for."""
    first = np.unique(column.codes, return_index=True)[1]
    tied = column.shares[column.codes] > 1.5 / len(column.codes)
    offset = tied * (np.random.default_rng(first[:8]).random(len(tied)) - 0.5)
    spread = []
    for scale in scales.astype(float):
        gaps = np.diff(scale[first])
        nearest = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))
        spread.append(standardise(scale + offset * nearest[column.codes]))
    return np.array(spread)


def merged_levels(shares: np.ndarray, most: int) -> np.ndarray:
    """For each distinct value, its level among at most so many."""
    if len(shares) <= most:
        return np.arange(len(shares))
    tempered = np.minimum(shares, 1 / most)  # A mass takes one level, and leaves the others to the rest.
    return np.unique(((tempered.cumsum() - tempered / 2) / tempered.sum() * most).astype(int), return_inverse=True)[1]
