"""The mixed score: a family costs -2 log marginal likelihood under its best model, plus a penalty for each edge."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from math import comb
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from causallearn_kernels.data.table import Table
from causallearn_kernels.scores.local import Contest, Family, Lead, LocalScore
from causallearn_kernels.scores.mixed.continuous import Scales, continuous_fits
from causallearn_kernels.scores.mixed.discrete import nominal_fits, ordinal_fits, table_fits
from causallearn_kernels.scores.mixed.filling import filled
from causallearn_kernels.scores.mixed.fits import Fits
from causallearn_kernels.scores.mixed.parents import Designs
from causallearn_kernels.scores.mixed.sketch import SCREEN_SHARE, Sketch
from causallearn_kernels.scores.mixed.variables import Variable

# Families are fitted together while their designs have at most this many entries.
BATCH_ENTRIES = 600_000
# Rows' deviances are kept up to this many entries, since an arrow's families meet several rivals.
KEPT_ENTRIES = 20_000_000
# Each edge pays twice the logarithm of the pairs of columns, as in Bonferroni's rule, but at least the first of these.
# The second is added, and so is the third for each row, which keeps a slight misfit from earning edges.
LEAST_EDGE_PENALTY, EDGE_PENALTY, EDGE_PENALTY_PER_ROW = 6.0, -2.7, 0.001
# Of the candidate parents that pass the screen, so many are fitted.
MOST_CANDIDATES = 4
# A fit ends when its next step promises less deviance than this. The promise is nearly exact, but rows need the second.
TOLERANCE, ROW_TOLERANCE = 2.0, 0.2
# An ordinal child is also fitted without its order if least squares on all its contrasts gains this many times more.
UNORDERED_HINT = 1.5
FREE_MODELS = {"table", "multinomial"}


class Fitted(NamedTuple):
    penalty: float
    model: str


CONSTANT = Fitted(0.0, "constant")


class AnswerScore(LocalScore):
    """The score of a table whose values are themselves the causes."""

    rows: int
    sketch: Sketch
    reading = "answers"

    def __init__(self, table: Table, penalty: float = 1.0) -> None:
        self._missing = np.isnan(table.values.T)
        self.rows, self.has_gaps, self._free = table.rows, bool(self._missing.any()), True
        table = filled(table)
        self.variables = [Variable(values, kind) for values, kind in zip(table.values.T, table.kinds, strict=True)]
        self._scales = {k: Scales(v.targets) for k, v in enumerate(self.variables) if v.role == "continuous"}
        chance = max(LEAST_EDGE_PENALTY, 2 * np.log(comb(table.width, 2) or 1))
        self._edge = penalty * (chance + EDGE_PENALTY + EDGE_PENALTY_PER_ROW * self.rows)
        self.fitted: dict[Family, Fitted] = {}
        self._by_row: LRUCache[Family, np.ndarray] = LRUCache(KEPT_ENTRIES // self.rows + 1)
        self._designs = Designs(self.variables)
        self.sketch = Sketch(self._designs, self._edge)

    def costs(self, families: Sequence[Family]) -> np.ndarray:
        costs = np.array([self._edge * len(parents) for _, parents in families])
        for index, fits, k in self._best_fits(families, TOLERANCE):
            costs[index] += fits.deviance[k] + fits.penalty[k]
        return costs

    def penalty(self, family: Family) -> float:
        return self.fitted.get(family, CONSTANT).penalty + self._edge * len(family[1])

    def model(self, family: Family) -> str:
        """The name of a scored family's best model."""
        return self.fitted.get(family, CONSTANT).model

    def row_deviances(self, families: Sequence[Family]) -> np.ndarray:
        found = {family: self._by_row.get(family) for family in families}
        new = [family for family, rows in found.items() if rows is None]
        for index, fits, k in self._best_fits(new, ROW_TOLERANCE):
            child, parents = new[index]
            rows = np.where(self._missing[[child, *parents]].any(axis=0), np.nan, fits.row_deviances(k))
            found[child, parents] = self._by_row[child, parents] = rows.astype(np.float32)
        return np.array(
            [np.zeros(self.rows, np.float32) if rows is None else rows for rows in map(found.get, families)]
        )

    def compare(self, contests: Sequence[Contest]) -> list[Lead]:
        """A model that is free in a discrete family fits both directions. So an equivalent rival may use one only if
        the best DAG does."""
        leads = super().compare(contests)
        if again := [
            k
            for k, (own, rival, equivalent) in enumerate(contests)
            if self._free and equivalent and not any(map(self._is_free, own)) and any(map(self._is_free, rival))
        ]:
            restricted = copy(self)
            restricted.fitted, restricted._by_row, restricted._free = {}, LRUCache(1), False
            for k, lead in zip(again, restricted.compare([contests[k] for k in again]), strict=True):
                leads[k] = lead
        return leads

    def effort(self, family: Family) -> float:
        return (300 + self.rows / 3) * (1 + len(family[1]) / 2) * (1 if family[0] in self._scales else 2)

    def promising(self, families: Sequence[Family], candidates: Sequence[Sequence[int]]) -> list[Sequence[int]]:
        """Those that least squares or a free table speaks for."""
        without = [
            (index, k, (child, tuple(other for other in parents if other != k)))
            for index, (child, parents) in enumerate(families)
            for k in parents
            if k in candidates[index]
        ]
        costs, kept = (
            self.sketch.costs([*families, *(family for *_, family in without)]),
            [list[int]() for _ in families],
        )
        for (index, k, _), cost in zip(without, costs[len(families) :], strict=True):
            kept[index] += [k] * bool(cost < costs[index] + self._edge)
        for batch in self._batches(families):
            gains = self._designs.gains([families[index] for index in batch])
            for index, own in zip(batch, gains.tolist(), strict=True):
                others = [k for k in candidates[index] if k not in families[index][1]]
                hopeful = sorted((k for k in others if own[k] > SCREEN_SHARE * self._edge), key=lambda k: -own[k])
                kept[index] += {*hopeful[:MOST_CANDIDATES], *self._table_candidates(families[index], others)}
        return [sorted(own) for own in kept]

    def _table_candidates(self, family: Family, candidates: Sequence[int]) -> set[int]:
        """Those that pay in a table, where a parent may matter only in combination with the others."""
        child, parents = family
        if not (self.variables[child].has_no_order or self.model(family) == "table"):
            return set()
        fits = table_fits(self.variables, [family, *((child, (*parents, k)) for k in candidates)])
        cost, *costs = (fits.deviance + fits.penalty).tolist()
        return {k for k, new in zip(candidates, costs, strict=True) if new < cost - SCREEN_SHARE * self._edge}

    def _is_discrete(self, family: Family) -> bool:
        return all(self.variables[k].codes is not None for k in (family[0], *family[1]))

    def _is_free(self, family: Family) -> bool:
        """Whether a fitted family is discrete, and its model makes no use of the child's order."""
        unordered = self.variables[family[0]].has_no_order or self.model(family) in FREE_MODELS
        return bool(family[1]) and unordered and self._is_discrete(family)

    def _best_fits(self, families: Sequence[Family], tolerance: float) -> Iterator[tuple[int, Fits, int]]:
        """For each family: its index, the fits of its best model, and its number among those."""
        for batch in self._batches(families):
            models = list(self._fits([families[index] for index in batch], tolerance))
            best = np.argmin([fits.deviance + fits.penalty for fits in models], axis=0)
            for k, (index, fits) in enumerate(zip(batch, map(models.__getitem__, best), strict=True)):
                self.fitted[families[index]] = Fitted(float(fits.penalty[k]), fits.name(k))
                yield index, fits, k

    def _fits(self, families: Sequence[Family], tolerance: float) -> Iterator[Fits]:
        children = [self.variables[child] for child, _ in families]
        design = self._designs.build(families, children)
        if children[0].role == "continuous":
            yield continuous_fits(design, [self._scales[child] for child, _ in families])
            return
        yield table_fits(self.variables, [family if family[1] and self._free else None for family in families])
        if children[0].role == "nominal":
            yield nominal_fits(design, children, tolerance)
            return
        ordered = list(ordinal_fits(design, children, tolerance))
        yield from ordered
        if children[0].targets.shape[0] > 1:
            hoped = -self.sketch.least_squares(families, [len(variable.functions) for variable in self.variables])
            roots = self.sketch.roots[[child for child, _ in families]]
            gained = roots - np.min([fits.deviance + fits.penalty for fits in ordered], axis=0)
            for k in np.flatnonzero(hoped > UNORDERED_HINT * gained + self._edge).tolist():
                if (twin := children[k].unordered) and (self._free or not self._is_discrete(families[k])):
                    fits = nominal_fits(self._designs.build([families[k]], [twin]), [twin], tolerance)
                    yield fits.among([k], len(families))

    def _batches(self, families: Sequence[Family]) -> Iterator[list[int]]:
        """Indices of families whose children have the same models, in groups of like size."""
        groups = defaultdict(list)
        for index, (child, parents) in enumerate(families):
            variable = self.variables[child]
            size = sum(len(self.variables[k].functions) for k in parents) + 20
            if variable.role != "constant":
                groups[variable.role, len(variable.targets)].append((size, index))
        for group in groups.values():
            batch: list[int] = []
            for size, index in sorted(group):
                if batch and (len(batch) + 1) * size * self.rows > BATCH_ENTRIES:
                    yield batch
                    batch = []
                batch.append(index)
            yield batch
