"""Which pairs are adjacent: the first stage of PC, FCI and KCL."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations
from math import comb

import networkx as nx
import numpy as np

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.ranking import MAX_SIZE, Pools, last_sets, plausible_sets
from causallearn_kernels.search.constraint.workers import Given, Pair, Plan

# The most sets of one size to try for one pair. This admits every subset of 10 candidates, triples of up to 13, and
# beyond that only pairs. More would cost time, and would remove true edges by chance.
MAX_SETS_PER_SIZE = 300
# Sets of this size are tried however many there are, since a dense graph thins out only through them.
ALWAYS_TRIED_SIZE = 2
# The largest set in each pass of a search with a screen. Small sets thin the graph out first.
SCREENED_SIZES = (1, 2, MAX_SIZE)


def find_skeleton(test: TestCache, knowledge: Knowledge, *, stable: bool = True, every_set: bool = False) -> np.ndarray:
    """Remove each edge that some neighbours of one end separate, smaller sets first.

    If `stable`, no removal changes the neighbours on offer until the size grows. Unless `every_set`, a pair's tests
    end once one separates it. With a screen, these defaults try only the sets that it ranks best.
    """
    adjacent = dependent_pairs(test, knowledge)
    if test.screen and stable and not every_set:
        for size in SCREENED_SIZES:
            adjacent = prune(adjacent, plausible_sets(test, _neighbours(adjacent, knowledge), size), test)
        return prune(adjacent, last_sets(test, _neighbours(adjacent, knowledge)), test)

    turns = np.ones((1, len(adjacent)), dtype=bool) if stable else np.eye(len(adjacent), dtype=bool)
    for size in range(1, test.max_k + 1):
        if size >= adjacent.sum(axis=1).max():
            break
        for turn in turns:
            pools = _neighbours(adjacent & turn[:, None], knowledge)
            plan = {pair: _all_sets(test, *pair, pools[pair], size) for pair in pools}
            adjacent = prune(adjacent, plan, test, every_set)
    return adjacent


def dependent_pairs(test: TestCache, knowledge: Knowledge) -> np.ndarray:
    """The required edges, and the permitted ones that an unconditional test supports.

    An untested pair is left out, so that it takes no part in any triple.
    """
    test.run({pair: [()] for pair in pairs(~(knowledge.excluded | np.eye(len(test.largest), dtype=bool)))})
    return (test.marginal <= test.alpha) | knowledge.joined


def prune(adjacent: np.ndarray, plan: Plan, test: TestCache, every_set: bool = False) -> np.ndarray:
    """The graph without the edges that one of their planned sets separates."""
    test.run(plan, stop_above=1.0 if every_set else test.alpha)
    pruned = adjacent.copy()
    for x, y in plan:
        pruned[x, y] = pruned[y, x] = not test.largest[x, y] > test.alpha
    return pruned


def _neighbours(offered: np.ndarray, knowledge: Knowledge) -> Pools:
    """For each edge that may be removed, the neighbours of the ends that offer theirs."""
    around = [np.flatnonzero(row).tolist() for row in offered]
    return {
        (x, y): [around[end] for end, other in ((x, y), (y, x)) if offered[end, other]]
        for x, y in pairs((offered | offered.T) & ~knowledge.joined)
    }


def _all_sets(test: TestCache, x: int, y: int, pools: Iterable[list[int]], size: int) -> Iterator[Given]:
    """The sets of one size from each pool, those that depend most on both ends first."""
    sets: dict[Given, None] = {}
    for candidates in (test.admissible(x, y, pool) for pool in pools):
        if size <= largest_set(len(candidates)):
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


def on_paths(adjacent: np.ndarray) -> dict[Pair, set[int]]:
    """For each edge, the other nodes on some path between its ends: its biconnected component."""
    between: dict[Pair, set[int]] = {}
    for edges in nx.biconnected_component_edges(nx.Graph(pairs(adjacent))):
        nodes = {node for edge in edges for node in edge}
        between |= {(min(edge), max(edge)): nodes - set(edge) for edge in edges}
    return between


def pairs(symmetric: np.ndarray) -> list[Pair]:
    return [(x, y) for x, y in np.argwhere(np.triu(symmetric)).tolist()]
