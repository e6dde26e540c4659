"""Votes for colliders: conditioning on a common effect strengthens the dependence between its causes."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from math import asinh, log, tanh
from typing import NamedTuple, Protocol

import numpy as np

from causallearn_kernels.graph.marks import skeleton, unshielded_triples
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.colliders import Triple

# How far the ratios M can move a vote, on the scale of asinh(log of the ratio of two p-values).
MARGIN_WEIGHT = 0.5
# A lead for colliders: a chain of two detectable edges usually shows in its ends, and a weak collider often does not.
COLLIDER_LEAD = 0.5
# A vote of this weight, for or against, is sure. It takes p-values about 20 times apart.
SURE = 2.3


class Measure(Protocol):
    """The dependence between x and y, given z if there is one, on one scale for both."""

    def __call__(self, x: int, y: int, z: int | None = None) -> float: ...


class Vote(NamedTuple):
    """A vote for x --> middle <-- y. A negative weight is a vote against."""

    triple: Triple
    weight: float

    @property
    def arcs(self) -> list[tuple[int, int]]:
        return [(self.triple.x, self.triple.middle), (self.triple.y, self.triple.middle)]


def margin(measure: Measure, x: int, middle: int, y: int) -> float:
    """By how much log M(x, y | middle) exceeds the triple's other two ratios M = H(a, b | c) / H(a, b)."""

    def log_ratio(a: int, b: int, given: int) -> float:
        return log((measure(a, b, given) + 1e-15) / (measure(a, b) + 1e-15))

    return log_ratio(x, y, middle) - max(log_ratio(y, middle, x), log_ratio(x, middle, y))


def plain_votes(measure: Measure, triples: Iterable[tuple[int, int, int]], width: int) -> np.ndarray:
    """`votes[i, j]` for an arrowhead at j, one from each triple whose middle has the largest ratio."""
    votes = np.zeros((width, width), dtype=int)
    for x, middle, y in triples:
        votes[[x, y], middle] += margin(measure, x, middle, y) > 0
    return votes


def shielded_triples(marks: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Each (x, middle, y) with x < y whose three nodes are all adjacent."""
    adjacent = skeleton(marks)
    for middle, row in enumerate(adjacent):
        yield from ((x, middle, y) for x, y in combinations(np.flatnonzero(row).tolist(), 2) if adjacent[x, y])


def weighed_votes(
    adjacent: np.ndarray, test: TestCache, measure: Measure, alpha: float, max_k: int | None
) -> list[Vote]:
    """A vote from each unshielded triple, heaviest first.

    A ratio of two measures near zero is noise. So the weight comes mainly from p-values, which know the noise:
    those of the ends with and without the middle, beside the set that separates them. The ratios settle close calls.
    """
    triples = unshielded_triples(adjacent)

    def rivals(x: int, middle: int, y: int) -> list[tuple[int, ...]]:
        test(x, y)  # A pair that knowledge excludes has had no test yet.
        best = set(test.best_set(x, y))
        shared = best | set(np.flatnonzero(adjacent[x] & adjacent[y]).tolist())
        sets = (best, best ^ {middle}, {middle}, shared, shared - {middle})
        return [tuple(given) for given in sets if max_k is None or len(given) <= max_k]

    planned = [(x, y, rivals(x, middle, y)) for x, middle, y in triples]
    test.look_ahead(planned)
    for x, y, sets in planned:
        for given in sets:
            test(x, y, given)

    votes = []
    for x, middle, y in triples:
        if test.largest[x, y] <= alpha:  # Only knowledge keeps the ends apart, which says nothing of the middle.
            continue
        tried = test.pvalues(x, y)
        p_without = max(p for given, p in tried.items() if middle not in given)
        p_with = max((p for given, p in tried.items() if middle in given), default=p_without)
        weight = asinh(log(max(p_without, 1e-300) / max(p_with, 1e-300))) + COLLIDER_LEAD
        if abs(weight) < MARGIN_WEIGHT:
            weight += MARGIN_WEIGHT * tanh(margin(measure, x, middle, y))
        votes.append(Vote(Triple(x, middle, y, p_with, p_without), weight))
    return sorted(votes, key=lambda vote: -vote.weight)
