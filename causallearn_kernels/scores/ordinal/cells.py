"""Rows collapsed to counts of distinct (child, parents) cells, for many models at once."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, combinations, pairwise
from math import prod
from operator import iadd

import numpy as np

from causallearn_kernels.scores.local import Family
from causallearn_kernels.scores.newton import diagonal

# Cells fitted together: more share numpy's overhead per call, fewer stay in the processor's cache.
BATCH_CELLS = 24_000
# A cell takes as much room as this many entries of a matrix.
ENTRIES_PER_CELL = 16
# Rows counted together, for the same reason.
BATCH_ROWS = 400_000
# Rows are left as they are when the table of counts would have this many times more entries, as few would merge.
SPARSEST_TABLE = 4
# From this many rows on, a pass over them counts several families at once, in a joint table with at most this many
# entries per row. A larger joint table serves more families, but takes longer to sum up for each.
TALL_ROWS = 50_000
JOINT_ENTRIES_PER_ROW = 0.1
MAX_JOINT_ENTRIES = 200_000
JOINT_TABLES_KEPT = 64


def blocks(shape: tuple[int, ...]) -> list[slice]:
    """Where the parameters of variables with these numbers of levels stand: one for each level but the first."""
    return [slice(*ends) for ends in pairwise(accumulate((size - 1 for size in shape), initial=0))]


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells whose design holds the dummies of the parents' levels. Position 0 is a model's child; its parents follow.

    A model with fewer parents or levels than another never uses the spare ones.
    """

    model: np.ndarray  # the model of each cell
    levels: Sequence[np.ndarray]  # by position, the level of each cell
    counts: np.ndarray
    shape: tuple[int, ...]  # by position, the most levels in any model
    models: int
    mapping: np.ndarray | None = None  # from the effects to those of the dummies, if parents are bundled

    @cached_property
    def slots(self) -> list[np.ndarray]:
        """By position, each cell's index into a flattened (models, levels) array."""
        return [self.model * size + level for size, level in zip(self.shape, self.levels, strict=True)]

    @property
    def child_levels(self) -> int:
        return self.shape[0]

    @property
    def child(self) -> np.ndarray:
        return self.slots[0]

    def predict(self, effects: np.ndarray) -> np.ndarray:
        effects, zero = effects if self.mapping is None else effects @ self.mapping.T, np.zeros((self.models, 1))
        parents = zip(blocks(self.shape[1:]), self.slots[1:], strict=True)
        return reduce(iadd, (np.concatenate([zero, effects[:, block]], 1).take(slot) for block, slot in parents))

    def by_level(self, weights: np.ndarray) -> np.ndarray:
        return self._sums(weights, 0)

    def totals(self, weights: np.ndarray) -> np.ndarray:
        return self._mapped(self._dummy_totals(weights))

    def products(self, weights: np.ndarray) -> np.ndarray:
        effects = blocks(self.shape[1:])
        matrix = np.zeros((self.models, effects[-1].stop, effects[-1].stop))
        for (first, rows), (second, columns) in combinations(enumerate(effects, 1), 2):
            matrix[:, rows, columns] = self._cross_sums(weights, first, second)[:, 1:, 1:]
        matrix = matrix + matrix.mT
        diagonal(matrix)[:] = self._dummy_totals(weights)
        return self._mapped(self._mapped(matrix).mT)

    def cross(self, weights: np.ndarray) -> np.ndarray:
        tables = [self._cross_sums(weights, 0, position)[:, :, 1:] for position in range(1, len(self.shape))]
        return self._mapped(np.concatenate(tables, 2)).mT

    def only(self, kept: np.ndarray) -> "Cells":
        """The cells of the models marked in `kept`."""
        chosen = np.flatnonzero(kept[self.model])
        model = (np.cumsum(kept) - 1)[self.model[chosen]]
        levels = [level[chosen] for level in self.levels]
        return Cells(model, levels, self.counts[chosen], self.shape, int(kept.sum()), self.mapping)

    def _mapped(self, sums: np.ndarray) -> np.ndarray:
        return sums if self.mapping is None else sums @ self.mapping

    def _dummy_totals(self, weights: np.ndarray) -> np.ndarray:
        return np.concatenate([self._sums(weights, position)[:, 1:] for position in range(1, len(self.shape))], 1)

    def _sums(self, weights: np.ndarray, position: int) -> np.ndarray:
        size = self.shape[position]
        return np.bincount(self.slots[position], weights, self.models * size).reshape(-1, size)

    def _cross_sums(self, weights: np.ndarray, first: int, second: int) -> np.ndarray:
        rows, columns = self.shape[first], self.shape[second]
        index = self.slots[first] * columns + self.levels[second]
        return np.bincount(index, weights, self.models * rows * columns).reshape(-1, rows, columns)


class Counter:
    """Counts the cells of families in `codes`, an array of levels with one row per variable."""

    def __init__(self, codes: np.ndarray) -> None:
        self.width, self.rows = codes.shape
        # A last, constant variable fills the spare positions.
        self.codes = np.vstack([codes.astype(np.uint8), np.zeros(self.rows, np.uint8)])
        self.sizes: list[int] = (self.codes.max(axis=1) + 1).tolist()
        self._joint_tables: deque[tuple[list[int], np.ndarray]] = deque(maxlen=JOINT_TABLES_KEPT)

    def shape(self, family: Family) -> tuple[int, ...]:
        return self.sizes[family[0]], *[self.sizes[parent] for parent in family[1]]

    def batches(self, families: Sequence[Family], *, collapsed: bool = True) -> Iterator[list[int]]:
        """Indices of the families, in groups of like shape that are worth handling together."""
        shapes = [self.shape(family) for family in families]
        all_levels = sum(self.sizes)
        batch: list[int] = []
        common: tuple[int, ...] = ()
        for index in sorted(range(len(families)), key=lambda k: (len(shapes[k]), shapes[k])):
            shape = shapes[index]
            if shape != common:
                common = (*map(max, shape, common), *shape[len(common) :])
            cells = min(prod(common), self.rows) if collapsed else self.rows
            entries = sum(common) * (sum(common) if collapsed else all_levels)  # of the information, or the screen's
            if batch and (len(batch) + 1) * max(cells, entries / ENTRIES_PER_CELL) > BATCH_CELLS:
                yield batch
                batch, common = [], shape
            batch.append(index)
        if batch:
            yield batch

    def cells(self, families: Sequence[Family], *, collapsed: bool = True) -> Cells:
        """The families' distinct cells, or else one cell per row."""
        depth = max(len(parents) for _, parents in families)
        variables = np.array([(child, *parents, *[self.width] * (depth - len(parents))) for child, parents in families])
        shape = tuple(np.take(self.sizes, variables).max(axis=0).tolist())
        if not collapsed or prod(shape) > SPARSEST_TABLE * self.rows:
            model = np.repeat(np.arange(len(families)), self.rows)
            levels = [self.codes[column].ravel().astype(np.intp) for column in variables.T]
            return Cells(model, levels, np.ones(len(model)), shape, len(families))
        if self.rows < TALL_ROWS:
            step = BATCH_ROWS // self.rows
            tables = [self._count(variables[k : k + step], shape) for k in range(0, len(families), step)]
        else:
            tables = [
                self._margin(own, shape, variables[k:].ravel().tolist()) for k, own in enumerate(variables.tolist())
            ]
        # The models take turns, since sums are slow when one entry is added to many times in a row.
        counts = np.concatenate(tables).reshape(len(families), -1).T.ravel()
        occupied = np.flatnonzero(counts > 0)
        *levels, model = _digits(occupied, (*shape, len(families)))
        return Cells(model, levels, counts[occupied].astype(float), shape, len(families))

    def _margin(self, variables: list[int], shape: tuple[int, ...], upcoming: list[int]) -> np.ndarray:
        """The flattened table of one family, summed from a joint table. A new one takes in `upcoming` variables."""
        own = [variable for variable in variables if variable < self.width]
        axes, table = next((joint for joint in self._joint_tables if set(own) <= set(joint[0])), (own[:], None))
        if table is None:
            room = min(JOINT_ENTRIES_PER_ROW * self.rows, MAX_JOINT_ENTRIES) / prod(self.sizes[k] for k in own)
            for variable in dict.fromkeys(upcoming):
                if variable not in axes and 1 < self.sizes[variable] <= room:
                    axes.insert(0, variable)
                    room /= self.sizes[variable]
            sizes = tuple(self.sizes[variable] for variable in axes)
            table = self._count(np.array([axes]), sizes).reshape(sizes)
            if room >= 1:
                self._joint_tables.appendleft((axes, table))
        table = np.einsum(table, list(range(len(axes))), [axes.index(variable) for variable in own])
        padded = np.zeros(shape, int)
        table = table.reshape(*table.shape, *[1] * (len(shape) - len(own)))
        padded[tuple(map(slice, table.shape))] = table
        return padded.ravel()

    def _count(self, variables: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """The flattened table of counts of each row of `variables`, end to end."""
        entries = len(variables) * prod(shape)
        index = np.empty((len(variables), self.rows), np.min_scalar_type(entries))
        index[:] = np.arange(len(variables))[:, None]
        for column, size in zip(variables.T, shape, strict=True):
            index *= size
            index += self.codes[column]
        return np.bincount(index.ravel(), minlength=entries)


def _digits(index: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
    """`np.unravel_index`, several times as fast and in contiguous arrays."""
    digits = []
    for size in shape[:0:-1]:
        quotient = index // size
        digits.append(index - quotient * size)
        index = quotient
    return [index, *reversed(digits)]
