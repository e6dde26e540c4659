"""Which pairs are adjacent: the first stage of PC, FCI and KCL."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from math import comb

import networkx as nx
import numpy as np

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.workers import Given, Plan

# The most sets of one size to try for one pair. This admits every subset of 10 candidates, triples of up to 13, and
# beyond that only pairs. More would cost time, and would remove true edges by chance.
MAX_SETS_PER_SIZE = 300
# Sets of this size are tried however many there are, since a dense graph thins out only through them.
ALWAYS_TRIED_SIZE = 2


def find_skeleton(
    test: TestCache, knowledge: Knowledge, *, stable: bool = True, every_set: bool = False, max_size: int | None = None
) -> np.ndarray:
    """Remove each edge that some neighbours of one end separate, smaller sets first.

    If `stable`, no removal changes the neighbours on offer until the size grows. Unless `every_set`, a pair's tests
    end once one separates it.
    """
    width = len(knowledge.required)
    for x, y in pairs(knowledge.joined):
        test(x, y)  # A required edge stays, but is reported with its evidence.
    adjacent = ~(knowledge.excluded | np.eye(width, dtype=bool))
    turns = np.ones((1, width), dtype=bool) if stable else np.eye(width, dtype=bool)
    for size in range(1 + (test.max_k if max_size is None else max_size)):
        if size >= adjacent.sum(axis=1).max():
            break
        for turn in turns:
            offered = adjacent & turn[:, None]
            open_pairs = pairs((offered | offered.T) & ~knowledge.joined)
            plan = {(x, y): _sets_of_neighbours(test, offered, size, x, y) for x, y in open_pairs}
            adjacent = prune(adjacent, plan, test, every_set)
    return adjacent


def prune(adjacent: np.ndarray, plan: Plan, test: TestCache, every_set: bool = False) -> np.ndarray:
    """The graph without the edges that one of their planned sets separates."""
    test.run(plan, stop_above=1.0 if every_set else test.alpha)
    pruned = adjacent.copy()
    for x, y in plan:
        pruned[x, y] = pruned[y, x] = not test.largest[x, y] > test.alpha
    return pruned


def _sets_of_neighbours(test: TestCache, offered: np.ndarray, size: int, x: int, y: int) -> Iterator[Given]:
    """The sets of one size, those that depend most on both ends first."""
    sets: dict[Given, None] = {}
    for end, other in ((x, y), (y, x)):
        candidates = [k for k in np.flatnonzero(offered[end]).tolist() if k != other]
        if offered[end, other] and size <= largest_set(len(candidates)):
            sets |= dict.fromkeys(combinations(candidates, size))
    unrelated = np.log(np.fmax(np.fmax(test.marginal[x], test.marginal[y]), 1e-300)).tolist()
    yield from sorted(sets, key=lambda given: sum(unrelated[k] for k in given))


def largest_set(candidates: int) -> int:
    """The size of the largest sets to draw from this many candidates, so that a hub cannot stall a search."""
    size = min(ALWAYS_TRIED_SIZE, candidates)
    while size < candidates and comb(candidates, size + 1) <= MAX_SETS_PER_SIZE:
        size += 1
    return size


def subsets(candidates: Sequence[int], max_size: int) -> Iterator[Given]:
    """The sets to try, smallest first."""
    sizes = range(min(largest_set(len(candidates)), max_size) + 1)
    return chain.from_iterable(combinations(candidates, size) for size in sizes)


def on_paths(adjacent: np.ndarray) -> dict[tuple[int, int], set[int]]:
    """For each edge, the other nodes on some path between its ends: its biconnected component."""
    between: dict[tuple[int, int], set[int]] = {}
    for edges in nx.biconnected_component_edges(nx.Graph(pairs(adjacent))):
        nodes = {node for edge in edges for node in edge}
        between |= {(min(edge), max(edge)): nodes - set(edge) for edge in edges}
    return between


def pairs(symmetric: np.ndarray) -> list[tuple[int, int]]:
    return [(x, y) for x, y in np.argwhere(np.triu(symmetric)).tolist()]
