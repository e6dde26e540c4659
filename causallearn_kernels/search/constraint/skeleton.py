"""KCL-1: which pairs are adjacent."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import combinations
from math import log

import networkx as nx
import numpy as np

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import from_skeleton, unshielded_triples
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.conditioning import largest_set, subsets
from causallearn_kernels.search.constraint.kcl.votes import Measure, plain_votes, shielded_triples
from causallearn_kernels.search.constraint.workers import Given

Blocks = dict[tuple[int, int], set[int]]

# An edge with a p-value above this may be a false alarm, so it faces every set of neighbours, as in PC.
DOUBTFUL = 1e-6
# A variable may lie between two others if its p-value with each of them is below this.
RELATED = 0.1


def complete_skeleton(test: TestCache, alpha: float, knowledge: Knowledge, max_k: int | None) -> np.ndarray:
    """The default. It tries the sets of neighbours that can separate a pair, so it is exact if the tests are."""
    adjacent = _dependent_pairs(test, alpha, knowledge)
    marginal = np.nan_to_num(np.maximum(test.largest, 1e-300), nan=1e-300)
    for size in range(1, len(adjacent) if max_k is None else max_k + 1):
        if size >= adjacent.sum(axis=1).max():
            break
        sets_for = partial(_promising_sets, adjacent, marginal, test.largest.copy(), size)
        adjacent = _prune(adjacent, sets_for, test, alpha, knowledge)
    return adjacent


def path_skeleton(
    test: TestCache, measure: Measure, alpha: float, knowledge: Knowledge, max_k: int | None
) -> np.ndarray:
    """Steps 1(a) to 1(e) as published: only variables on a path of the auxiliary graph are conditioned on."""
    adjacent = _dependent_pairs(test, alpha, knowledge)
    while True:
        marks = from_skeleton(adjacent)
        votes = plain_votes(measure, [*unshielded_triples(marks), *shielded_triples(marks)], len(marks))
        auxiliary = nx.DiGraph(adjacent & (votes >= votes.T))  # An undirected edge leads both ways.
        sets_for = partial(_sets_on_paths, auxiliary, _blocks(adjacent), max_k)
        before, adjacent = adjacent, _prune(adjacent, sets_for, test, alpha, knowledge)
        if (adjacent == before).all():
            return adjacent


def _dependent_pairs(test: TestCache, alpha: float, knowledge: Knowledge) -> np.ndarray:
    """Step 1(a)."""
    for x, y in _pairs(knowledge.joined):
        test(x, y)  # A required edge stays, but is reported with its evidence.
    everything = ~(knowledge.excluded | np.eye(len(test.largest), dtype=bool))
    return _prune(everything, lambda x, y: [()], test, alpha, knowledge)


def _prune(
    adjacent: np.ndarray,
    sets_for: Callable[[int, int], Iterable[Given]],
    test: TestCache,
    alpha: float,
    knowledge: Knowledge,
) -> np.ndarray:
    """The graph without the edges that one of their sets separates. No removal affects another within one round."""
    pairs = _pairs(adjacent & ~knowledge.joined)
    test.look_ahead(((x, y, sets_for(x, y)) for x, y in pairs), stop_above=alpha)
    pruned = adjacent.copy()
    for x, y in pairs:
        pruned[x, y] = pruned[y, x] = all(test(x, y, given) <= alpha for given in sets_for(x, y))
    return pruned


def _promising_sets(
    adjacent: np.ndarray,
    marginal: np.ndarray,
    largest: np.ndarray,
    size: int,
    x: int,
    y: int,
) -> list[Given]:
    """Sets of one end's neighbours, those that are most related to both ends first.

    A minimal separating set holds a variable that depends on both x and y. Other sets can
    remove an edge only by accident.
    """
    relation = np.maximum(marginal[x], marginal[y]).tolist()
    doubtful = largest[x, y] > DOUBTFUL
    sets: dict[Given, None] = {}
    for end in (x, y):
        candidates = [k for k in np.flatnonzero(adjacent[end]).tolist() if k != x and k != y]
        if size <= largest_set(len(candidates)):
            sets |= dict.fromkeys(combinations(candidates, size))
    promising = (given for given in sets if doubtful or min(relation[k] for k in given) < RELATED)
    return sorted(promising, key=lambda given: sum(log(relation[k]) for k in given))


def _sets_on_paths(auxiliary: nx.DiGraph, blocks: Blocks, max_k: int | None, x: int, y: int) -> Iterator[Given]:
    """Step 1(c): sets of the variables that are passed on the way from x to y, or from y to x."""
    between: set[int] = set()
    for start, end in ((x, y), (y, x)):
        after = nx.descendants(nx.restricted_view(auxiliary, [end], []), start)
        between |= after & nx.ancestors(nx.restricted_view(auxiliary, [start], []), end)
    return subsets(sorted(between & blocks[x, y]), max_k)


def _blocks(adjacent: np.ndarray) -> Blocks:
    """For each edge, the nodes on some path between its ends: its biconnected component."""
    blocks: Blocks = {}
    for edges in nx.biconnected_component_edges(nx.Graph(_pairs(adjacent))):
        nodes = {node for edge in edges for node in edge}
        blocks |= {(min(edge), max(edge)): nodes for edge in edges}
    return blocks


def _pairs(matrix: np.ndarray) -> list[tuple[int, int]]:
    return [(x, y) for x, y in np.argwhere(np.triu(matrix)).tolist()]
