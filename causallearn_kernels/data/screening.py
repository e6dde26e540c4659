"""What would spoil a search over the whole table: repeated rows, dummies, copied and constant columns."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from inspect import currentframe
from itertools import combinations, takewhile
from traceback import walk_stack
from typing import Any

import numpy as np
import pandas as pd

from causallearn_kernels.data.dummies import dummy_groups, share_a_prefix
from causallearn_kernels.data.repeats import rows_to_keep
from causallearn_kernels.data.table import Levels, Table, Types, as_table, take_rows

# A search holds a few copies of its table, at 400 MB each for this many cells.
MAX_CELLS = 50_000_000
# With fewer shared rows than this, two columns can agree by chance.
MIN_ROWS_FOR_COPY = 20
# A rescaled copy may differ from its original by this share of its range, which allows for float32.
COPY_TOLERANCE = 1e-6
# Pairs are compared on this many scattered rows first, so that the cost per pair does not grow with the table.
GLANCE_ROWS = 64


def search_table(
    data: Any, *, node_names: Sequence[Any] | None = None, types: Types = None, levels: Levels = None
) -> Table:
    """The table for a search."""
    table = as_table(data, node_names=node_names, types=types, levels=levels)
    if table.width < 2:
        raise ValueError(f"A search needs at least two columns, and the data has only {table.names[0]!r}.")
    if table.values.size > MAX_CELLS:
        raise ValueError(
            f"No search takes more than {MAX_CELLS:,} cells, and the data has {table.rows:,} rows of {table.width:,} "
            f"columns. Use a random sample, such as data.sample({MAX_CELLS // 2 // table.width})."
        )
    return screen(table, refuse=True) if table.whole is None else table  # In a subsample, rare values vanish by chance.


def screen(table: Table, refuse: bool) -> Table:
    """The table with repeated rows counted once. Dummies and copied columns are refused, or else warned of."""
    kept = rows_to_keep(table.values, [k for k, kind in enumerate(table.kinds) if kind == "continuous"])
    if kept is not None:
        _warn(
            f"{table.rows - kept.sum():,} of the {table.rows:,} rows repeat another row, far more than chance "
            f"explains, as after a bad join. They count once, which leaves {kept.sum():,} rows."
        )
        table = replace(table, values=take_rows(table.values, kept))
    groups = [[table.names[k] for k in group] for group in dummy_groups(table)]
    # Two flags with unrelated names, such as male and pregnant, may exclude each other by nature.
    dummies = [names for names in groups if len(names) > 2 or share_a_prefix(names)]
    faults = [*map(_describe_dummies, dummies), *(describe_copy(table, *pair) for pair in copied_columns(table))]
    if faults and refuse:
        raise ValueError(faults[0])
    if doubts := faults or list(map(_describe_dummies, groups)):
        _warn(doubts[0])
    warn_of_constants(table)
    return table


def _warn(message: str) -> None:
    """Warn at the user's own line, however deep this call is."""
    callers = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
    warnings.warn(
        message, stacklevel=1 + len(list(takewhile(lambda module: module.startswith("causallearn"), callers)))
    )


def _describe_dummies(names: list[str]) -> str:
    return (
        f"The columns {names} exclude each other, like the dummies of one nominal column. Pass them as one column: "
        "the one from before pd.get_dummies, or pd.from_dummies(data[columns], default_category='other')."
    )


def untestable_pairs(table: Table) -> np.ndarray:
    """The pairs of which one column does not vary in the rows where the other has a value."""
    blind = np.zeros((table.width, table.width), dtype=bool)
    for k in np.flatnonzero(np.isnan(table.values).any(axis=0)):
        shared = table.values[~np.isnan(table.values[:, k])]
        blind[k] = ~(np.fmax.reduce(shared, initial=-np.inf) > np.fmin.reduce(shared, initial=np.inf))
    if blind.any():  # A constant column has no edge, which needs no test.
        constants = constant_columns(table)
        blind[constants] = blind[:, constants] = False
    return blind | blind.T


def constant_columns(table: Table) -> list[int]:
    """Positions of the columns with at most one distinct value."""
    return np.flatnonzero(~(np.fmax.reduce(table.values) > np.fmin.reduce(table.values))).tolist()


def warn_of_constants(table: Table) -> None:
    if names := [table.names[k] for k in constant_columns(table)]:
        _warn(f"These columns are constant, so they depend on nothing: {names}.")


def copied_columns(table: Table) -> list[tuple[int, int]]:
    """Pairs of columns of which one is the other, rescaled or relabelled."""
    varying = sorted(set(range(table.width)) - set(constant_columns(table)))
    glance = table.values[np.linspace(0, table.rows - 1, min(table.rows, GLANCE_ROWS)).astype(int)]
    return [
        (i, j)
        for i, j in _suspects(table, glance, varying)
        if _is_copy(table.values[:, i], table.values[:, j], "nominal" in (table.kinds[i], table.kinds[j]))
    ]


def describe_copy(table: Table, original: int, copy: int) -> str:
    return (
        f"Column {table.names[copy]!r} is a copy of {table.names[original]!r}, up to its scale or labels. "
        "Each hides the other's edges, so drop one of them."
    )


def _suspects(table: Table, glance: np.ndarray, varying: list[int]) -> list[tuple[int, int]]:
    """Pairs that the glance does not clear: a copy changes from row to row exactly where its original does."""
    steps = np.sign(np.diff(glance / 2, axis=0))
    up, down, level = ((steps == sign).astype(float) for sign in (1, -1, 0))
    unlike = (up + down).T @ level
    alike_in_ties = unlike + unlike.T == 0
    monotone = (up.T @ up + down.T @ down == 0) | (up.T @ down + down.T @ up == 0)
    nominal = [kind == "nominal" for kind in table.kinds]
    return [
        (i, j)
        for i, j in combinations(varying, 2)
        if alike_in_ties[i, j] and (monotone[i, j] or nominal[i] or nominal[j])
    ]


def _is_copy(x: np.ndarray, y: np.ndarray, relabelled: bool) -> bool:
    shared = ~(np.isnan(x) | np.isnan(y))
    # Columns that agree on a small overlap, such as a question and its follow-up, are not copies.
    if shared.sum() < max(MIN_ROWS_FOR_COPY, min((~np.isnan(x)).sum(), (~np.isnan(y)).sum()) / 2):
        return False
    x, y = x[shared] / 2, y[shared] / 2
    if np.ptp(x) == 0 or np.ptp(y) == 0:
        return False
    if relabelled:
        return bool((pd.factorize(x)[0] == pd.factorize(y)[0]).all())
    x, y = (x - x.min()) / np.ptp(x), (y - y.min()) / np.ptp(y)
    return bool(min(np.abs(x - y).max(), np.abs(x + y - 1).max()) <= COPY_TOLERANCE)
