"""The evidence on unshielded triples: x --- m --- y is a collider when the set that best separates x and y lacks m."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from causallearn_kernels.graph.marks import ARROW, ancestors, directed, unshielded_triples
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.ranking import PLAUSIBLE, guess_pvalues, rank_sets
from causallearn_kernels.search.constraint.skeleton import subsets
from causallearn_kernels.search.constraint.workers import Given, Pair

# All subsets of an end's neighbours up to this size compete. Larger ones orient no better.
COMPETING_SIZE = 2


class Triple(NamedTuple):
    """An unshielded triple, with the largest p-values of its ends given a set with and without the middle."""

    x: int
    middle: int
    y: int
    p_with: float
    p_without: float


def weigh_triples(adjacent: np.ndarray, test: TestCache, size: int = COMPETING_SIZE) -> list[Triple]:
    """The triples whose ends some set separates. A gap that only knowledge makes says nothing of the middle.

    The sets of up to `size` neighbours of one end compete, and then the winner's closest rivals. With a screen, only
    the most plausible set with each middle and without it does, and only if both sides have a chance. A large rival's
    p-value is then a guess.
    """
    middles = defaultdict(list)
    for x, middle, y in unshielded_triples(adjacent):
        middles[x, y].append(middle)
    neighbours = [np.flatnonzero(row).tolist() for row in adjacent]

    pools = {pair: [test.admissible(*pair, neighbours[end]) for end in pair] for pair in middles}
    competitors: dict[Pair, Iterable[Given]] = {}
    if test.screen:
        for pair, ranked in rank_sets(test, pools, size):
            plausible = [given for given in ranked if ranked[given] < PLAUSIBLE]
            hopeful = [*plausible, test.best_set(*pair)]
            contested = [k for k in middles[pair] if len({k in s for s in hopeful}) > 1]
            sides = product(contested, (True, False))
            competitors[pair] = [(), *(next((s for s in plausible if (k in s) == inside), ()) for k, inside in sides)]
    else:
        competitors = {pair: chain(*(subsets(pool, size) for pool in pools[pair])) for pair in pools}
    test.run(competitors)

    def rivals(x: int, y: int) -> list[Given]:
        best = set(test.best_set(x, y))
        shared = best.union(middles[x, y])
        sets = (shared, *(given for middle in middles[x, y] for given in (best ^ {middle}, shared - {middle})))
        return [tuple(sorted(given)) for given in sets if test.allows(x, y, given)]

    plan = {pair: rivals(*pair) for pair in middles}
    guessed = guess_pvalues(test, plan)
    test.run({pair: [given for given in sets if given not in guessed[pair]] for pair, sets in plan.items()})
    triples = []
    for x, middle, y in unshielded_triples(adjacent):
        tried = guessed[x, y] | test.pvalues(x, y)
        p_without = max((p for given, p in tried.items() if middle not in given), default=0.0)
        p_with = max((p for given, p in tried.items() if middle in given), default=0.0)
        if max(p_with, p_without) > test.alpha:
            triples.append(Triple(x, middle, y, p_with, p_without))
    return triples


def colliders(triples: Iterable[Triple]) -> list[Triple]:
    """The max-p rule (Ramsey, 2016). First come those whose ends depend most clearly once the middle is given."""
    found = [triple for triple in triples if triple.p_without > triple.p_with]
    return sorted(found, key=lambda triple: (triple.p_with, -triple.p_without))


def orient_colliders(marks: np.ndarray, surest_first: Iterable[Triple], barred: np.ndarray) -> np.ndarray:
    """Orient each collider whole, unless it would reverse an arrow, draw a `barred` one or close a cycle."""
    marks = marks.copy()
    reach = ancestors(directed(marks)) | np.eye(len(marks), dtype=bool)
    for x, middle, y, *_ in surest_first:
        ends = [x, y]
        if not (reach[middle, ends] | barred[ends, middle]).any():
            marks[middle, ends] = ARROW
            reach |= np.outer(reach[:, ends].any(axis=1), reach[middle])
    return marks
