"""FCI: the skeleton, a second pruning that allows for hidden causes, and the marks of a partial ancestral graph."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import ARROW, CIRCLE, NONE, TAIL, ancestors, directed
from causallearn_kernels.graph.pag import apply_rules
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.colliders import colliders, weigh_triples
from causallearn_kernels.search.constraint.ranking import plausible_sets
from causallearn_kernels.search.constraint.skeleton import MAX_SETS_PER_SIZE, find_skeleton, on_paths, prune, subsets
from causallearn_kernels.search.constraint.workers import Given, Pair, Plan


def run_fci(test: TestCache, knowledge: Knowledge, max_path_length: int = -1) -> np.ndarray:
    """The marks of the partial ancestral graph that FCI finds."""
    # A hidden cause can make a pair inseparable that has no direct edge, so the search must not skip a banned pair.
    adjacent = find_skeleton(test, Knowledge(np.zeros_like(knowledge.forbidden), knowledge.required))
    marks = _mark_colliders(adjacent, test, knowledge)
    plan = _further_sets(marks, test, knowledge)
    adjacent = prune(adjacent, plan, test)
    marks = _mark_colliders(adjacent, test, knowledge)
    marks = apply_rules(marks, test.separated & ~adjacent, test.best_set, max_path_length)

    # Tests that err can make the rules close a cycle. Its arrowheads stay, and its tails are withdrawn, like that of a
    # banned arrow.
    arcs = directed(marks)
    marks = np.where(arcs & (ancestors(arcs).T | knowledge.forbidden) & ~knowledge.required, CIRCLE, marks)
    return np.where(knowledge.excluded, NONE, marks)


def _mark_colliders(adjacent: np.ndarray, test: TestCache, knowledge: Knowledge) -> np.ndarray:
    """Circles, except where knowledge or a collider decides. An arrowhead denies every path, not only an edge."""
    marks = np.select([~adjacent, knowledge.required, ~knowledge.may_cause], [NONE, TAIL, ARROW], CIRCLE)
    for x, middle, y, *_ in colliders(weigh_triples(adjacent, test)):
        if TAIL not in marks[middle, [x, y]]:
            marks[middle, [x, y]] = ARROW
    return marks


def _further_sets(marks: np.ndarray, test: TestCache, knowledge: Knowledge) -> Plan:
    """Subsets of each end's Possible-D-Sep, other than those of its neighbours, which have had their turn.

    A minimal separating set holds only ancestors of the pair that lie on a path between its two nodes (Colombo et
    al., 2012), so each of them depends on one of the two.
    """
    neighbours = [set(np.flatnonzero(row).tolist()) for row in marks]
    unrelated = test.marginal > test.alpha
    pools = {}
    for (x, y), between in on_paths(marks != NONE).items():
        if not knowledge.joined[x, y]:
            related = {k for k in test.admissible(x, y, between) if not (unrelated[x, k] and unrelated[y, k])}
            pools[x, y] = [possible_dsep(marks, end, related) for end in (x, y)]

    def new(pair: Pair, sets: Iterable[Given]) -> Iterator[Given]:
        return (given for given in sets if not any(neighbours[end].issuperset(given) for end in pair))

    if test.screen:
        return {pair: new(pair, sets) for pair, sets in plausible_sets(test, pools).items()}
    return {
        pair: chain(*(islice(new(pair, subsets(pool, test.max_k)), MAX_SETS_PER_SIZE) for pool in pools[pair]))
        for pair in pools
    }


def possible_dsep(marks: np.ndarray, start: int, among: set[int]) -> list[int]:
    """The nodes reached from `start`, nearest first, on paths whose inner nodes are colliders or in triangles."""
    queue = deque((start, node) for node in sorted(among) if marks[start, node] != NONE)
    steps, reached = set(queue), dict.fromkeys(node for _, node in queue)
    while queue and len(reached) < len(among):
        a, b = queue.popleft()
        for c in np.flatnonzero(marks[b]).tolist():
            passable = marks[b, a] == marks[b, c] == ARROW or marks[a, c] != NONE
            if c in among and c != a and passable and (b, c) not in steps:
                reached[c] = None
                steps.add((b, c))
                queue.append((b, c))
    return list(reached)
