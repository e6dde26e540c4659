"""The mixed score: a family costs -2 log marginal likelihood under its best model, plus a penalty for each edge."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from causallearn_kernels.data.columns import combinations_of
from causallearn_kernels.data.table import Table
from causallearn_kernels.scores.local import Contest, Family, Lead, LocalScore
from causallearn_kernels.scores.mixed.continuous import Scales, continuous_fits
from causallearn_kernels.scores.mixed.discrete import nominal_fits, ordinal_fits, table_fits
from causallearn_kernels.scores.mixed.filling import filled
from causallearn_kernels.scores.mixed.fits import Fits
from causallearn_kernels.scores.mixed.parents import Designs
from causallearn_kernels.scores.mixed.variables import Variable

# Families are fitted together while their designs have at most this many entries.
BATCH_ENTRIES = 600_000
# Each edge pays twice the logarithm of the columns, and these. The second keeps a slight misfit from earning edges.
EDGE_PENALTY, EDGE_PENALTY_PER_ROW = 4.0, 0.001
# A candidate parent is fitted if a screen expects it to earn this share of its edge's penalty.
SCREEN_SHARE = 0.3


class Fitted(NamedTuple):
    penalty: float
    model: str


CONSTANT = Fitted(0.0, "constant")


class AnswerScore(LocalScore):
    """The score of a table whose values are themselves the causes."""

    rows: int
    reading = "answers"

    def __init__(self, table: Table, penalty: float = 1.0) -> None:
        self._missing = np.isnan(table.values.T)
        self.rows, self.has_gaps, self._tables = table.rows, bool(self._missing.any()), True
        table = filled(table)
        self.variables = [Variable(values, kind) for values, kind in zip(table.values.T, table.kinds, strict=True)]
        self._scales = {k: Scales(v.targets) for k, v in enumerate(self.variables) if v.role == "continuous"}
        self._edge = penalty * (2 * np.log(table.width) + EDGE_PENALTY + EDGE_PENALTY_PER_ROW * self.rows)
        self.fitted: dict[Family, Fitted] = {}
        self._designs = Designs(self.variables)

    def costs(self, families: Sequence[Family]) -> np.ndarray:
        costs = np.array([self._edge * len(parents) for _, parents in families])
        for index, fits, k in self._best_fits(families):
            costs[index] += fits.deviance[k] + fits.penalty[k]
        return costs

    def penalty(self, family: Family) -> float:
        return self.fitted.get(family, CONSTANT).penalty + self._edge * len(family[1])

    def model(self, family: Family) -> str:
        """The name of a scored family's best model."""
        return self.fitted.get(family, CONSTANT).model

    def row_deviances(self, families: Sequence[Family]) -> np.ndarray:
        deviances = np.zeros((len(families), self.rows), np.float32)
        for index, fits, k in self._best_fits(families):
            deviances[index] = fits.row_deviances(k)
        if self.has_gaps:
            deviances[np.array([self._missing[[child, *parents]].any(axis=0) for child, parents in families])] = np.nan
        return deviances

    def compare(self, contests: Sequence[Contest]) -> list[Lead]:
        """A free table fits both directions. So an equivalent rival may have one only if the best DAG has."""
        leads = super().compare(contests)
        tabled = [["table" in map(self.model, side) for side in contest[:2]] for contest in contests]
        if again := [k for k, contest in enumerate(contests) if contest.equivalent and tabled[k] == [False, True]]:
            restricted = copy(self)
            restricted.fitted, restricted._tables = {}, False
            for k, lead in zip(again, restricted.compare([contests[k] for k in again]), strict=True):
                leads[k] = lead
        return leads

    def effort(self, family: Family) -> float:
        return (300 + self.rows / 3) * (1 + len(family[1]) / 2) * (1 if family[0] in self._scales else 2)

    def promising(self, families: Sequence[Family], candidates: Sequence[Sequence[int]]) -> list[Sequence[int]]:
        """Those that least squares or a free table speaks for."""
        kept: list[Sequence[int]] = [() for _ in families]
        for batch in self._batches(families):
            gains = self._designs.gains([families[index] for index in batch])
            for index, hopeful in zip(batch, (gains > SCREEN_SHARE * self._edge).tolist(), strict=True):
                tabled = self._table_candidates(families[index], candidates[index])
                kept[index] = [k for k in candidates[index] if hopeful[k] or k in tabled]
        return kept

    def _table_candidates(self, family: Family, candidates: Sequence[int]) -> set[int]:
        """Those that pay in a table, where a parent may matter only in combination with the others."""
        child, parents = family
        own = self.variables[child]
        ordered = own.role == "ordinal" and own.levels.max() > 1 and self.model(family) != "table"
        if ordered or self._cell(family) is None:
            return set()
        options = [family, *((child, (*parents, k)) for k in candidates)]
        fits = table_fits([self.variables[child].levels] * len(options), list(map(self._cell, options)))
        cost, *costs = (fits.deviance + fits.penalty).tolist()
        return {k for k, new in zip(candidates, costs, strict=True) if new < cost - SCREEN_SHARE * self._edge}

    def _best_fits(self, families: Sequence[Family]) -> Iterator[tuple[int, Fits, int]]:
        """For each family: its index, the fits of its best model, and its number among those."""
        for batch in self._batches(families):
            own = [families[index] for index in batch]
            design, children = self._designs.build(own), [self.variables[child] for child, _ in own]
            if children[0].role == "continuous":
                models = list(continuous_fits(design, [self._scales[child] for child, _ in own]))
            else:
                models = list((ordinal_fits if children[0].role == "ordinal" else nominal_fits)(design, children))
                cells = [self._cell(family) if family[1] and self._tables else None for family in own]
                models.append(table_fits([child.levels for child in children], cells))
            best = np.argmin([fits.deviance + fits.penalty for fits in models], axis=0)
            for k, (index, fits) in enumerate(zip(batch, map(models.__getitem__, best), strict=True)):
                self.fitted[families[index]] = Fitted(float(fits.penalty[k]), fits.name(k))
                yield index, fits, k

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

    def _cell(self, family: Family) -> np.ndarray | None:
        """Each row's combination of the parents, if the whole family is discrete."""
        codes = [self.variables[k].codes for k in (family[0], *family[1])]
        known = [own for own in codes if own is not None]
        return combinations_of(known[1:], self.rows) if len(known) == len(codes) else None
