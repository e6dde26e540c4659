"""The complete rows of a table as ordered levels, with continuous columns cut at quantiles."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from causallearn_kernels.data.options import check_count
from causallearn_kernels.data.table import Table

# More bins keep more of a continuous column, but each costs a parameter per edge, so weak edges are lost.
DEFAULT_BINS = 5
# A value that holds this share of the rows is a mass, such as the zeros of a count, and gets a level of its own.
MASS_SHARE = 0.2
# Enough for a scale from 0 to 100. A fit's cost grows with the cube of its members' levels.
MAX_LEVELS = 128
# With fewer complete rows, any parent separates its child.
MIN_ROWS = 10


@dataclass(frozen=True, eq=False)
class Discretised:
    """`codes[k]` holds the levels 0, 1, ... of column k, all of them used. `labels[k]` says what each stands for.

    Level l of a column in `cuts` lies above `cuts[name][l - 1]` and at or below `cuts[name][l]`.
    """

    table: Table
    codes: np.ndarray = field(repr=False)
    labels: tuple[tuple[Hashable, ...], ...]
    cuts: dict[str, np.ndarray]

    def level_of(self, column: int) -> dict[Hashable, int] | np.ndarray:
        """How a column's raw values become levels: the level of each label, or the cuts if it is continuous."""
        if self.table.kinds[column] == "continuous":
            return self.cuts[self.table.names[column]]
        values, first = np.unique(self.table.values[:, column], return_index=True)
        labels = [self.table.levels[column][int(value)] for value in values]
        return dict(zip(labels, self.codes[column, first].tolist(), strict=True))


def complete_rows(table: Table) -> Table:
    """The rows without a missing cell, since scores compare only on the same rows. Warns how many went."""
    missing = np.isnan(table.values)
    kept = ~missing.any(axis=1)
    count, holes = int(kept.sum()), missing.sum(axis=0) if not kept.all() else np.zeros(table.width, int)
    worst = ", ".join(f"{table.names[k]!r} ({holes[k]:,})" for k in np.argsort(-holes, kind="stable")[:5] if holes[k])
    if count < MIN_ROWS:
        advice = f"Drop or impute the columns with most missing cells: {worst}." if worst else "Collect more."
        raise ValueError(f"OCD needs at least {MIN_ROWS} complete rows, and the data has {count}. {advice}")
    if count == table.rows:
        return table
    if table.whole is None:
        warnings.warn(
            f"OCD uses complete rows only: {table.rows - count:,} of {table.rows:,} rows were dropped. "
            f"Most missing cells are in {worst}.",
            stacklevel=3,
        )
    return replace(table, values=np.asfortranarray(table.values[kept]))


def refuse_unordered(table: Table) -> None:
    for name, kind, labels in zip(table.names, table.kinds, table.levels, strict=True):
        if kind == "nominal" and len(labels) > 2:
            raise ValueError(
                f"Column {name!r} has {len(labels)} labels without an order, and OCD needs one. List them from lowest "
                f"to highest, as in levels={{{name!r}: {list(labels[:12])}}}, or make the column an ordered "
                "Categorical. If they have no order, use ck.kcl or ck.pc."
            )


def discretise(table: Table, bins: int | None) -> Discretised:
    """Cut each column with more than `bins` distinct values; for None, cut only the continuous ones.

    `table` has no missing cell. A subsample is cut where the complete rows of its whole table are.
    """
    if bins is not None and check_count("bins", bins, minimum=2) > MAX_LEVELS - 8:  # Masses can add levels.
        raise ValueError(f"bins must be at most {MAX_LEVELS - 8}, not {bins}.")
    reference = table.values if table.whole is None else table.whole.values[~np.isnan(table.whole.values).any(axis=1)]
    codes = np.empty((table.width, table.rows), np.uint8)
    labels, cuts = [], {}
    for k, (name, kind, levels) in enumerate(zip(table.names, table.kinds, table.levels, strict=True)):
        values, own = table.values[:, k], levels
        if kind == "continuous" or (kind == "ordinal" and bins is not None and len(levels) > bins):
            ordered = np.sort(reference[:, k])
            edges = quantile_cuts(ordered, bins or DEFAULT_BINS, inner_masses=kind == "continuous")
            values = np.searchsorted(edges, values)
            ends = np.searchsorted(ordered, edges, side="right")
            spans = zip(ordered[[0, *ends]].tolist(), ordered[[*(ends - 1), -1]].tolist(), strict=True)
            own = tuple((levels[int(low)], levels[int(high)]) if levels else (low, high) for low, high in spans)
            cuts[name] = np.array([high for _, high in own[:-1]]) if levels else edges
        if len(own) > MAX_LEVELS:
            raise ValueError(
                f"Column {name!r} has {len(own)} levels, and OCD takes at most {MAX_LEVELS}. Merge them with bins=."
            )
        codes[k] = values
        used = np.bincount(codes[k], minlength=len(own)) > 0
        if not used.all():
            codes[k] = (np.cumsum(used) - 1)[codes[k]]
        labels.append(tuple(compress(own, used)))
    return Discretised(table, codes, tuple(labels), cuts)


def quantile_cuts(ordered: np.ndarray, bins: int, *, inner_masses: bool = True) -> np.ndarray:
    """Cuts that divide sorted values into about `bins` levels, none empty. A value on a cut is in the lower level."""
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    distinct, counts = ordered[starts], np.diff(starts, append=len(ordered))
    if len(distinct) <= bins:
        return distinct[:-1]
    is_mass = counts >= MASS_SHARE * len(ordered)
    is_mass[1:-1] &= inner_masses
    masses = np.flatnonzero(is_mass)
    rest = ordered[np.repeat(~is_mass, counts)]
    # A mass inside the range also splits the bin around it.
    parts = max(1, bins - 2 * len(masses) + int(is_mass[0]) + int(is_mass[-1]))
    quantiles = 2 * np.quantile(rest / 2, np.arange(1, parts) / parts)  # Halving keeps differences finite.
    cuts = np.concatenate([distinct[masses], distinct[masses[masses > 0] - 1], quantiles])
    below, first = np.unique(np.searchsorted(distinct, cuts, side="right"), return_index=True)
    return cuts[first[below < len(distinct)]]
