"""Votes for colliders: conditioning on a common effect strengthens the dependence between its causes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from math import asinh, log, tanh
from typing import NamedTuple, Protocol

import numpy as np

from causallearn_kernels.graph.marks import skeleton
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.colliders import Triple, weigh_triples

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


def weighed_votes(adjacent: np.ndarray, test: TestCache, measure: Measure) -> list[Vote]:
    """A vote from each unshielded triple, heaviest first.

    A ratio of two measures near zero is noise. So the weight comes mainly from p-values, which know the noise:
    those of the ends with and without the middle. The ratios settle close calls.
    """
    votes = []
    for triple in weigh_triples(adjacent, test):
        p_with = triple.p_with if test.max_k else triple.p_without
        weight = asinh(log(max(triple.p_without, 1e-300) / max(p_with, 1e-300))) + COLLIDER_LEAD
        if abs(weight) < MARGIN_WEIGHT:
            weight += MARGIN_WEIGHT * tanh(margin(measure, *triple[:3]))
        votes.append(Vote(triple._replace(p_with=p_with), weight))
    return sorted(votes, key=lambda vote: -vote.weight)


def hidden_causes(adjacent: np.ndarray, votes: list[Vote], test: TestCache) -> np.ndarray:
    """The edges to mark `<->`, where colliders at both ends point to a hidden cause: a --> b <-> c <-- d.

    An edge a --> c that the tests have missed gives the same two votes, and is far more common. So `<->` needs more.
    """
    # For the edge from b to c: the far ends of colliders at b, and of triples that deny a collider at b.
    colliding, denied = defaultdict(list), defaultdict(list)
    for (x, middle, y, p_with, p_without), weight in votes:
        for far, near in ((x, y), (y, x)):
            if p_without > p_with:
                colliding[middle, near].append(far)
            elif weight < 0:
                denied[middle, near].append(far)
    sure_arcs = {arc for vote in votes if vote.weight >= SURE for arc in vote.arcs}

    def stays_apart(a: int, c: int, d: int) -> bool:
        """No second path can have cancelled a dependence, and none shows once d takes away some of c's noise."""
        if np.count_nonzero(adjacent[a] & adjacent[c]) > 1:
            return False
        given = {*test.best_set(a, c), d} - {a}
        return not test.allows(a, c, given) or test(a, c, given) > test.alpha

    def supported(b: int, c: int) -> bool:
        # Every arrow into b must collide with the one from c.
        agreed = not any((far, b) in sure_arcs for far in denied[b, c])
        return agreed and all(stays_apart(a, c, d) for a in colliding[b, c] for d in colliding[c, b])

    hidden = np.zeros(adjacent.shape, dtype=bool)
    for b, c in colliding:
        if b < c and (c, b) in colliding:
            hidden[b, c] = hidden[c, b] = supported(b, c) and supported(c, b)
    return hidden
