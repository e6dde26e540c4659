"""FCI's second pruning: with hidden causes, a pair's separating set may hold nodes adjacent to neither."""

from collections import deque
from collections.abc import Iterator
from itertools import islice

import networkx as nx
import numpy as np

from causallearn_kernels.graph.marks import ARROW, NONE, skeleton
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.conditioning import MAX_SETS_PER_SIZE, subsets


def prune_by_possible_dsep(
    marks: np.ndarray, test: TestCache, alpha: float, *, keep: np.ndarray, max_k: int | None = None
) -> np.ndarray:
    """Which pairs stay adjacent after tests given subsets of Possible-D-Sep. `marks` shows the colliders.

    A minimal separating set holds only ancestors of the pair that lie on a path between its two nodes. So a candidate
    must share the edge's biconnected component (Colombo et al., 2012), and be dependent on one of the two.
    """
    adjacent = skeleton(marks)
    planned = []
    for edges in nx.biconnected_component_edges(nx.from_numpy_array(adjacent)):
        block = sorted({node for edge in edges for node in edge})
        for x, y in (edge for edge in edges if not keep[edge]):
            related = {k for k in block if k not in (x, y) and min(test(x, k), test(y, k)) <= alpha}
            planned.append((x, y, [given for end in (x, y) for given in _new_sets(marks, end, related, max_k)]))

    test.look_ahead(planned, stop_above=alpha)
    for x, y, sets in planned:
        adjacent[x, y] = adjacent[y, x] = all(test(x, y, given) <= alpha for given in sets)
    return adjacent


def _new_sets(marks: np.ndarray, end: int, among: set[int], max_k: int | None) -> Iterator[tuple[int, ...]]:
    """The first subsets of Possible-D-Sep, other than those of the neighbours, which have had their turn."""
    neighbours = set(np.flatnonzero(marks[end]).tolist())
    sets = subsets(possible_dsep(marks, end, among), max_k)
    return islice((given for given in sets if not neighbours.issuperset(given)), MAX_SETS_PER_SIZE)


def possible_dsep(marks: np.ndarray, start: int, among: set[int]) -> list[int]:
    """The nodes reached from `start`, nearest first, on paths whose inner nodes are colliders or in triangles."""
    queue = deque((start, node) for node in sorted(among) if marks[start, node] != NONE)
    steps = dict.fromkeys(queue)
    while queue:
        a, b = queue.popleft()
        for c in np.flatnonzero(marks[b]).tolist():
            passable = marks[b, a] == marks[b, c] == ARROW or marks[a, c] != NONE
            if c in among and c != a and passable and (b, c) not in steps:
                steps[b, c] = None
                queue.append((b, c))
    return list(dict.fromkeys(node for _, node in steps))
