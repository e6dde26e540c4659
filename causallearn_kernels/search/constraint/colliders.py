"""The max-p rule (Ramsey, 2016): x --- m --- y is a collider when the set that best separates x and y lacks m."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import ARROW, ancestors, directed, skeleton, unshielded_triples
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.conditioning import subsets

# All subsets of an end's neighbours up to this size compete. Larger ones cost tests and orient no better.
MAX_COMPETING_SIZE = 2


class Triple(NamedTuple):
    """An unshielded triple, with the largest p-values of its ends given a set with and without the middle."""

    x: int
    middle: int
    y: int
    p_with: float
    p_without: float


def weigh_triples(marks: np.ndarray, test: TestCache, max_k: int | None = None) -> list[Triple]:
    """Test the ends of each unshielded triple given subsets of their neighbours."""
    adjacent = skeleton(marks)
    size = MAX_COMPETING_SIZE if max_k is None else min(max_k, MAX_COMPETING_SIZE)
    middles = defaultdict(list)
    for x, middle, y in unshielded_triples(marks):
        middles[x, y].append(middle)

    offered = [list(subsets(np.flatnonzero(neighbours).tolist(), size)) for neighbours in adjacent]
    test.look_ahead((x, y, offered[x] + offered[y]) for x, y in middles)
    triples = []
    for (x, y), between in middles.items():
        for given in offered[x] + offered[y]:
            test(x, y, given)
        best = set(test.best_set(x, y))  # It may be too large to have met its closest rivals yet.
        for rival in (best ^ {middle} for middle in between):
            if max_k is None or len(rival) <= max_k:
                test(x, y, rival)
        tried = test.pvalues(x, y)
        for middle in between:
            p_with = max((p for given, p in tried.items() if middle in given), default=0.0)
            p_without = max(p for given, p in tried.items() if middle not in given)
            triples.append(Triple(x, middle, y, p_with, p_without))
    return triples


def colliders(triples: Iterable[Triple], alpha: float) -> list[Triple]:
    """The colliders, surest first: those whose ends depend most clearly on each other once the middle is given."""
    found = [triple for triple in triples if triple.p_without > max(triple.p_with, alpha)]
    return sorted(found, key=lambda triple: (triple.p_with, -triple.p_without))


def orient_colliders(marks: np.ndarray, surest_first: Iterable[Triple], knowledge: Knowledge) -> np.ndarray:
    """Orient each collider whole, unless it would reverse an arrow, break the knowledge or close a cycle."""
    marks = marks.copy()
    reach = ancestors(directed(marks)) | np.eye(len(marks), dtype=bool)
    for x, middle, y, *_ in surest_first:
        ends = [x, y]
        if not (reach[middle, ends] | knowledge.forbidden[ends, middle]).any():
            marks[middle, ends] = ARROW
            reach |= np.outer(reach[:, ends].any(axis=1), reach[middle])
    return marks
