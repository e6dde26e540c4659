"""Rows that repeat far beyond chance, as after a bad join. A test would take each repeat for fresh evidence.

Chance is judged by a row's near twins, which differ from it in one cell. Where rows repeat by nature (rounded values,
many zeros, pupils who share their school's columns), near twins abound too, however the columns depend on each other.
"""

import numpy as np
import pandas as pd

# Fewer repeated rows than this share do no harm.
HARMLESS_SHARE = 0.02
# A row is rare if chance would give it fewer exact twins than this.
RARE_TWINS = 0.3
# Rare rows must repeat this many times as often as chance explains.
BEYOND_CHANCE = 3


def rows_to_keep(values: np.ndarray, continuous: list[int]) -> np.ndarray | None:
    """Which rows count, or None if all do. Those of a table without a continuous column always do."""
    rows, width = values.shape
    if not continuous or any(len(pd.unique(values[:, k])) > (1 - HARMLESS_SHARE) * rows for k in continuous[:3]):
        return None
    keys = sum((_cell_keys(values[:, k], k) for k in range(width)), np.zeros(rows, np.uint64))
    group, distinct = pd.factorize(keys)
    if len(distinct) > (1 - HARMLESS_SHARE) * rows:
        return None
    turn = pd.Series(group).groupby(group).cumcount().to_numpy()
    copies, twins = np.bincount(group), np.zeros(len(distinct))
    for k in range(width):
        cells = _cell_keys(values[turn == 0, k], k)
        alike = _group_sizes(cells)
        twins = np.maximum(twins, (_group_sizes(distinct - cells) - 1) * alike / (len(cells) - alike + 1))
    rare, repeats = twins < RARE_TWINS, copies > 1
    if rare.mean() < 0.5 or repeats[rare].sum() < max(
        BEYOND_CHANCE * (twins[rare].sum() + 1), HARMLESS_SHARE * len(rare)
    ):
        return None
    # A join repeats rows without any near twin as often as the others. Close dependence does not.
    if (twins == 0).any() and repeats[twins == 0].mean() < repeats[rare].mean() / 2:
        return None
    # A common row, such as one of zeros, has true twins as well, and is thinned like the rare ones on average.
    return turn < np.where(rare, 1, np.maximum(1, np.round(copies / copies[rare].mean())))[group]


def _cell_keys(cells: np.ndarray, column: int) -> np.ndarray:
    """Hashes that add up to a row's key, so that one column is easily left out."""
    return pd.util.hash_array(pd.util.hash_array(cells) + np.uint64(column))


def _group_sizes(keys: np.ndarray) -> np.ndarray:
    group = pd.factorize(keys)[0]
    return np.bincount(group)[group]
