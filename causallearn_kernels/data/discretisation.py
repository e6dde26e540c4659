"""The complete rows of a table as ordered levels, with continuous columns cut at quantiles."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from causallearn_kernels.data.columns import ask_for_order
from causallearn_kernels.data.options import check_count
from causallearn_kernels.data.table import Table, take_rows

# More bins keep more of a continuous column, but each costs a parameter per edge, so weak edges are lost.
DEFAULT_BINS = 5
# A value that holds this share of the rows is a mass, such as the zeros of a count, and gets a level of its own.
MASS_SHARE = 0.2
# Enough for a scale from 0 to 100. A fit's cost grows with the cube of its members' levels.
MAX_LEVELS = 128
MAX_BINS = 100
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
    warnings.warn(
        f"OCD uses complete rows only: {table.rows - count:,} of {table.rows:,} rows were dropped. "
        f"Most missing cells are in {worst}.",
        stacklevel=4,
    )
    return replace(table, values=take_rows(table.values, kept))


def refuse_unordered(table: Table) -> None:
    for name, kind, labels in zip(table.names, table.kinds, table.levels, strict=True):
        if kind == "nominal" and len(labels) > 2:
            raise ValueError(
                f"Column {name!r} has {len(labels)} labels without an order, and OCD needs one. If they have none, use "
                f"ck.discover, which takes any column. {ask_for_order(name, labels)}"
            )


def discretise(table: Table, bins: int | None, default: int = DEFAULT_BINS) -> Discretised:
    """Cut each column with more than `bins` distinct values; for None, cut only the continuous ones, into `default`.

    `table` has no missing cell. A subsample is cut where the complete rows of its whole table are.
    """
    if bins is not None and check_count("bins", bins, minimum=2) > MAX_BINS:
        raise ValueError(f"bins must be at most {MAX_BINS}, not {bins}.")
    reference = table.values if table.whole is None else table.whole.values[~np.isnan(table.whole.values).any(axis=1)]
    codes = np.empty((table.width, table.rows), np.uint8)
    labels, cuts = [], {}
    for k, (name, kind, own) in enumerate(zip(table.names, table.kinds, table.levels, strict=True)):
        values = table.values[:, k]
        if kind == "continuous" or (kind == "ordinal" and bins is not None and len(own) > bins):
            values, own, cuts[name] = _cut(values, np.sort(reference[:, k]), own, bins or default)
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


def _cut(
    values: np.ndarray, ordered: np.ndarray, labels: tuple[Hashable, ...], bins: int
) -> tuple[np.ndarray, tuple[Hashable, ...], np.ndarray]:
    """A column's new levels, the (lowest, highest) value of each, and the cuts. A discrete column has `labels`."""
    cuts = quantile_cuts(ordered, bins, inner_masses=not labels)
    ends = np.searchsorted(ordered, cuts, side="right")
    lowest, highest = ordered[np.append(0, ends)].tolist(), ordered[np.append(ends, 0) - 1].tolist()
    levels = np.searchsorted(cuts, values)
    if labels:
        lowest, highest = ([labels[int(code)] for code in codes] for codes in (lowest, highest))
        cuts = np.array(highest[:-1])
    return levels, tuple(zip(lowest, highest, strict=True)), cuts


def quantile_cuts(ordered: np.ndarray, bins: int, *, inner_masses: bool = True) -> np.ndarray:
    """Cuts that divide sorted values into about `bins` levels, none empty. A value on a cut is in the lower level."""
    bounds = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    distinct, counts = ordered[bounds[:-1]], bounds[1:] - bounds[:-1]
    if len(distinct) <= bins:
        return distinct[:-1]
    is_mass = counts >= max(2, MASS_SHARE * len(ordered))
    is_mass[1:-1] &= inner_masses
    masses = np.flatnonzero(is_mass)
    rest = ordered[np.repeat(~is_mass, counts)] if len(masses) else ordered
    # A mass inside the range also splits the bin around it.
    parts = max(1, bins - 2 * len(masses) + int(is_mass[0]) + int(is_mass[-1]))
    cuts = np.sort(np.concatenate([distinct[masses], distinct[masses[masses > 0] - 1], _quantiles(rest, parts)]))
    below = np.searchsorted(distinct, cuts, side="right")
    return cuts[below < np.append(below[1:], len(distinct))]


def _quantiles(ordered: np.ndarray, parts: int) -> np.ndarray:
    """numpy's default quantiles, located in whole numbers so that rounding never moves a value across a cut."""
    index, remainder = np.divmod((len(ordered) - 1) * np.arange(1, parts), parts)
    low, high, share = ordered[index], ordered[index + (remainder > 0)], remainder / parts
    return np.clip((1 - share) * low + share * high, low, np.nextafter(high, low))
