"""The functions of a conditioning set on which X and Y are regressed."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from causallearn_kernels.basis.expansion import SMOOTH_FUNCTIONS, Expansion, bump_count
from causallearn_kernels.basis.interactions import interactions
from causallearn_kernels.basis.tuning import TUNING, Tuning

# Continuous columns share this many functions. Memory grows with its square, and time with its cube.
MAX_OWN_FUNCTIONS = 1500
# A regression stops at the last tier that explains more than noise. They hold the constant, the trends and nominal
# contrasts, the curves of order 2 and 3, the smoother and the rougher of the other functions, and so of the products.
CONSTANT, TRENDS, CURVES, DETAIL, ADDITIVE, SMOOTH_PRODUCTS, PRODUCTS = TIERS = range(7)
# A basis of more entries than this is never held whole, but computed in blocks of rows each time.
MAX_KEPT_ENTRIES = 2**24
BLOCK_ENTRIES = 2**20


class Basis:
    """A constant, each column's own functions, and their smoothest products. Matrices are functions x rows.

    The functions come tier after tier. Row t of `within_tier` marks those up to tier t.
    """

    def __init__(self, columns: Sequence[Expansion], rows: int, tuning: Tuning = TUNING) -> None:
        self.columns, self.rows = columns, rows
        detail = bump_count(rows) * (1 if len(columns) == 1 else tuning.shared_detail)
        detail = min(detail, max(tuning.own_functions / max(1, len(columns)), SMOOTH_FUNCTIONS + 2))
        room = MAX_OWN_FUNCTIONS // max(1, len(columns))
        detail = max(1, int(min(detail, room, tuning.own_share * rows / max(1, len(columns)))))
        # Numbers that may be codes have a function for each value, as far as the rows allow.
        coded = max(detail, int(min(room, tuning.basis_share * rows / max(1, sum(not c.discrete for c in columns)))))
        self._counts = [len(c.lookup[0][: None if c.discrete else coded if c.saturated else detail]) for c in columns]
        tiers, smooth, starts = [CONSTANT], [0], (0, 1, 3, max(3, tuning.smoother_share * detail))
        for column, count in zip(columns, self._counts, strict=True):
            smooth += range(len(tiers), len(tiers) + min(count, len(column.orders)))
            tiers += [TRENDS if column.nominal else bisect(starts, k) for k in range(count)]
            tiers += [TRENDS] * len(column.lookup[2])
        self._places = np.argsort(np.argsort(tiers, kind="stable"))

        continuous = sum(not column.discrete for column in columns)
        # Discrete columns need fewer products, since their strata catch what these miss.
        dimensions = max(continuous, min(len(columns), 3)) if continuous else 2
        budget = min(tuning.products * (dimensions - 1) * rows**0.5, tuning.max_products)
        orders = tuple(c.orders[:count] for c, count in zip(columns, self._counts, strict=True))
        factors, _ = interactions(orders, max(0, int(min(budget, tuning.basis_share * rows - len(tiers)))))
        self._factors = self._places[smooth][factors].tolist()
        tiers += [SMOOTH_PRODUCTS + (k >= tuning.smoother_share * len(factors)) for k in range(len(factors))]

        self.size = len(tiers)
        self.within_tier = (np.sort(tiers) <= np.arange(len(TIERS))[:, None]).astype(np.float32)
        self.tier_ends = np.bincount(tiers, minlength=len(TIERS)).cumsum().tolist()
        self._kept = self._compute(slice(None)) if self.size * rows <= MAX_KEPT_ENTRIES else None

    @property
    def nbytes(self) -> int:
        kept = 0 if self._kept is None else self._kept.nbytes
        return kept + 8 * self.size**2 + sum(c.nbytes for c in self.columns)

    def at(self, rows: slice | np.ndarray) -> np.ndarray:
        """The basis at some rows."""
        return self._compute(rows) if self._kept is None else self._kept[:, rows]

    def _compute(self, rows: slice | np.ndarray) -> np.ndarray:
        count = len(range(self.rows)[rows]) if isinstance(rows, slice) else len(rows)
        matrix = np.empty((self.size, count), np.float32)
        matrix[0] = start = 1
        for column, own in zip(self.columns, self._counts, strict=True):
            table, codes, lost = column.lookup
            matrix[self._places[start : start + own]] = table[:own].take(codes[rows], axis=1)
            matrix[self._places[start + own : start + own + len(lost)]] = lost[:, rows]
            start += own + len(lost)
        functions = list(matrix)
        for product, (first, second, *others) in zip(functions[start:], self._factors, strict=True):
            np.multiply(functions[first], functions[second], product)
            for factor in filter(None, others):
                product *= functions[factor]
        return matrix

    def blocks(self) -> Iterator[tuple[slice | None, np.ndarray]]:
        """The whole basis, in blocks of rows. None stands for all rows."""
        if self._kept is not None:
            yield None, self._kept
            return
        step = max(1024, BLOCK_ENTRIES // self.size)
        for start in range(0, self.rows, step):
            rows = slice(start, start + step)
            yield rows, self.at(rows)

    @cached_property
    def gram(self) -> np.ndarray:
        """Inner products of the functions over all rows."""
        total = np.zeros((self.size, self.size))
        for _, block in self.blocks():
            total += block @ block.T
        return total
