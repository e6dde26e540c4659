"""The functions of a conditioning set on which X and Y are regressed."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from causallearn_kernels.basis.expansion import Expansion, bump_count
from causallearn_kernels.basis.interactions import interactions
from causallearn_kernels.data.columns import combinations_of

# Beside other columns, a continuous one brings this share of the functions that it brings alone.
SHARED_DETAIL = 0.78
# There are up to INTERACTIONS * (dimensions - 1) * sqrt(rows) products. Fewer are faster but leave confounding behind.
INTERACTIONS = 1.5
INTERACTION_ROWS = 5400  # Their number stops growing here.
MAX_INTERACTIONS = 440
# The columns' own functions, and the whole basis, use up at most these shares of the rows.
OWN_SHARE = 0.35
TOTAL_SHARE = 0.5
# Continuous columns share this many functions. Memory grows with its square, and time with its cube.
MAX_OWN_FUNCTIONS = 1500
# A regression may stop early when the rest of the basis explains nothing, which saves power. It has four tiers:
# this share of the columns' own functions, the rest of those, this share of the products, and the rest.
EARLY_SHARE = 0.4
# Dependence may change with Z along at most this many functions, clipped so that no row dominates.
MAX_MODIFIERS = 16
MODIFIER_CLIP = 2.0
# A basis of more entries than this is never held whole, but computed in blocks of rows each time.
MAX_KEPT_ENTRIES = 2**24
BLOCK_ENTRIES = 2**20


class Basis:
    """A constant, each column's own functions, and their smoothest products. Matrices are functions x rows.

    `order` sorts the functions by tier, and `tier_ends` says where each tier ends in that order.
    """

    def __init__(self, columns: Sequence[Expansion], rows: int) -> None:
        self.columns, self.rows = columns, rows
        detail = bump_count(rows) * (1 if len(columns) == 1 else SHARED_DETAIL)
        room = MAX_OWN_FUNCTIONS // max(1, len(columns))
        detail = max(1, int(min(detail, room, OWN_SHARE * rows / max(1, len(columns)))))
        self._counts = [
            len(c.lookup[0] if c.discrete else c.lookup[0][: room if c.saturated else detail]) for c in columns
        ]
        tiers = [np.zeros(1, int)]
        smooth = [0]
        for column, count in zip(columns, self._counts, strict=True):
            start = sum(map(len, tiers))
            smooth += range(start, start + min(count, len(column.orders)))
            tiers.append((np.arange(count) >= EARLY_SHARE * detail) & (not column.discrete))
            tiers.append(np.zeros(len(column.lookup[2]), int))
        self._own = sum(map(len, tiers))

        continuous = sum(not column.discrete for column in columns)
        # Discrete columns need fewer products, and if all are discrete the strata catch what these miss.
        dimensions = max(continuous, min(len(columns), 3)) if continuous else 2
        budget = min(INTERACTIONS * (dimensions - 1) * np.sqrt(min(rows, INTERACTION_ROWS)), MAX_INTERACTIONS)
        orders = tuple(c.orders[:count] for c, count in zip(columns, self._counts, strict=True))
        factors, _ = interactions(orders, max(0, int(min(budget, TOTAL_SHARE * rows - self._own))))
        self._factors = np.array(smooth)[factors].tolist()
        tiers.append(2 + (np.arange(len(factors)) >= EARLY_SHARE * len(factors)))

        tier = np.concatenate(tiers)
        self.size = len(tier)
        self.order = np.argsort(tier, kind="stable")
        self.tier_ends = np.cumsum(np.bincount(tier))
        self.within_tier = (np.arange(self.size) < self.tier_ends[:, None]).astype(np.float32)
        self._kept = self._compute(slice(None)) if self.size * rows <= MAX_KEPT_ENTRIES else None

    @property
    def nbytes(self) -> int:
        kept = 0 if self._kept is None else self._kept.nbytes
        return kept + 8 * self.size**2 + 4 * (MAX_MODIFIERS + 3) * self.rows + sum(c.nbytes for c in self.columns)

    def at(self, rows: slice | np.ndarray) -> np.ndarray:
        """The basis at some rows."""
        return self._compute(rows) if self._kept is None else self._kept[:, rows]

    def _compute(self, rows: slice | np.ndarray) -> np.ndarray:
        count = len(range(self.rows)[rows]) if isinstance(rows, slice) else len(rows)
        matrix = np.empty((self.size, count), np.float32)
        matrix[0] = start = 1
        for column, own in zip(self.columns, self._counts, strict=True):
            table, codes, lost = column.lookup
            table[:own].take(codes[rows], axis=1, out=matrix[start : start + own], mode="clip")
            matrix[start + own : start + own + len(lost)] = lost[:, rows]
            start += own + len(lost)
        functions = list(matrix)
        for product, (first, second, *others) in zip(functions[start:], self._factors, strict=True):
            np.multiply(functions[first], functions[second], product)
            for factor in filter(None, others):
                product *= functions[factor]
        return matrix

    def blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """The whole basis, in blocks of rows."""
        step = self.rows if self._kept is not None else max(1024, BLOCK_ENTRIES // self.size)
        for start in range(0, self.rows, step):
            rows = slice(start, start + step)
            yield rows, self.at(rows)

    @cached_property
    def strata(self) -> np.ndarray:
        """For each row, a number for its combination of values."""
        return combinations_of([column.codes for column in self.columns], self.rows)

    @cached_property
    def gram(self) -> np.ndarray:
        """Inner products of the functions over all rows."""
        total = np.zeros((self.size, self.size))
        for _, block in self.blocks():
            total += block @ block.T
        return total

    @cached_property
    def modifiers(self) -> tuple[np.ndarray, tuple[int, ...]]:
        """The constant and the smoothest functions of each column, with their orders: the features ζ(Z)."""
        highest = 3 if len(self.columns) == 1 else 1
        each = max(1, MAX_MODIFIERS // max(1, len(self.columns)))
        orders = [[order for order in c.orders[:each] if order <= highest] for c in self.columns]
        functions = [c.leading(len(own)) for c, own in zip(self.columns, orders, strict=True)]
        stacked = np.concatenate([np.ones((1, self.rows), np.float32), *functions])[: MAX_MODIFIERS + 1]
        stacked = stacked.clip(-MODIFIER_CLIP, MODIFIER_CLIP)
        return stacked, (0, *(order for own in orders for order in own))[: MAX_MODIFIERS + 1]
