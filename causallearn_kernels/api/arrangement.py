"""Reading the options that arrange a picture's nodes."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from causallearn_kernels.data.options import naming_option
from causallearn_kernels.data.table import position

Tiers = Sequence[Any]
Groups = Mapping[Any, Any]
Positions = Mapping[Any, Any]


def read_tiers(tiers: Tiers, labels: Sequence[Hashable]) -> np.ndarray:
    """Each column's tier, or NaN."""
    tier_of = np.full(len(labels), np.nan)
    with naming_option("tiers"):
        if not is_list_like(tiers, allow_sets=False) or isinstance(tiers, Mapping):
            raise TypeError("List the tiers in order, such as [['age', 'sex'], ['income']].")
        for tier, members in enumerate(_disjoint(tiers, labels)):
            tier_of[members] = tier
    return tier_of


def read_groups(groups: Groups, labels: Sequence[Hashable]) -> dict[str, list[int]]:
    """The members of each group, which may be given by group or, as {column: group}, by column."""
    with naming_option("groups"):
        if not isinstance(groups, Mapping):
            raise TypeError("Name each group, such as {'mood': ['sad', 'tense'], 'body': ['sleep']}.")
        if not any(map(is_list_like, groups.values())) and all(key in labels for key in groups):
            groups = {group: [key for key in groups if groups[key] == group] for group in groups.values()}
        return dict(zip(map(str, groups), _disjoint(groups.values(), labels), strict=True))


def read_positions(positions: Positions, labels: Sequence[Hashable]) -> np.ndarray:
    """Each column's (x, y). Further entries are ignored, so that one dict serves graphs of different columns."""
    with naming_option("positions"):
        if not isinstance(positions, Mapping):
            raise TypeError("Give each column's place, such as {'age': (0, 1), 'income': (0, 0)}.")
        places = {str(column): place for column, place in positions.items()}
        if lacking := [label for label in labels if str(label) not in places]:
            raise ValueError(f"The columns {lacking} have no place. Start from .positions(), and move some.")
        if wrong := [label for label in labels if np.shape(places[str(label)]) != (2,)]:
            raise ValueError(f"The place of {wrong[0]!r} must be two numbers, (x, y).")
        points = np.array([places[str(label)] for label in labels], dtype=float)
        if not np.isfinite(points).all() or len(np.unique(points, axis=0)) < len(points):
            raise ValueError("Each column needs a finite place of its own.")
    return points


def _disjoint(sets: Iterable[Any], labels: Sequence[Hashable]) -> list[list[int]]:
    """The positions of the columns in each set. A single column may stand without its list."""
    listed = [[one] if not is_list_like(one) or (isinstance(one, tuple) and one in labels) else one for one in sets]
    found = [[position(labels, column) for column in members] for members in listed]
    if twice := [k for k, count in Counter(k for members in found for k in members).items() if count > 1]:
        raise ValueError(f"The column {labels[twice[0]]!r} is listed twice.")
    return found
