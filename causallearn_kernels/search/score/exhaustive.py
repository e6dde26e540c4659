"""The provably best DAG, by dynamic programming over the sets of nodes that can come first in an order."""

from functools import reduce
from operator import or_

import numpy as np
from scipy.sparse.csgraph import connected_components

from causallearn_kernels.search.score import budgets
from causallearn_kernels.search.score.families import Families, members, to_dag
from causallearn_kernels.search.score.parent_sets import permitted_sets, score_contenders

# The tables have 2^nodes entries; at this size they take about 1 GB.
MAX_NODES = 25
# Each scored set takes about 1 kB.
MAX_SETS = 600_000

Contenders = list[tuple[float, int]]


def exhaustive_search(families: Families) -> np.ndarray:
    """The best DAG. A problem beyond the limits is refused before any work."""
    advice = 'Use search="order", or narrow the problem with max_parents=, within= or tiers of background knowledge.'
    if (nodes := max(map(len, _cyclic_groups(families.allowed)))) > MAX_NODES:
        raise ValueError(
            f"The exhaustive search takes at most {MAX_NODES} variables that may all cause one another, and there "
            f'are {nodes}. Use search="order", or split them with within= or tiers of background knowledge.'
        )
    if (sets := sum(count for count, _ in permitted_sets(families))) > MAX_SETS:
        raise ValueError(f"The exhaustive search takes at most {MAX_SETS:,} parent sets, not {sets:,}. {advice}")
    if (excess := enumeration_effort(families) / budgets.EXHAUSTIVE) > 1:
        raise ValueError(
            f"The exhaustive search of {sets:,} parent sets on this many rows could take {excess:.1f} "
            f"times its limit of about an hour. {advice}"
        )
    score_contenders(families)
    return best_of_scored(families)


def enumeration_effort(families: Families) -> float:
    """The effort of scoring every permitted family."""
    return sum(count * families.score.effort((c, members(parents))) for count, (c, parents) in permitted_sets(families))


def best_of_scored(families: Families) -> np.ndarray:
    """The best DAG that can be made of the families scored so far."""
    contenders = [families.contenders(child) for child in range(families.width)]
    parents = [0] * families.width
    for group in _cyclic_groups([reduce(or_, (nodes for _, nodes in own)) for own in contenders]):
        inside = [
            [(cost, sum((nodes >> node & 1) << k for k, node in enumerate(group))) for cost, nodes in contenders[child]]
            for child in group
        ]
        for child, choice in zip(group, _best_choices(inside), strict=True):
            parents[child] = contenders[child][choice][1]
    return to_dag(parents)


def _cyclic_groups(candidates: list[int]) -> list[list[int]]:
    """The groups of nodes within which the candidate parents can form a cycle. Each is a problem of its own."""
    count, labels = connected_components(to_dag(candidates), connection="strong")
    return [np.flatnonzero(labels == label).tolist() for label in range(count)]


def _best_choices(contenders: list[Contenders]) -> list[int]:
    """Each node's contender in the best DAG.

    best[S] = min over v in S of best[S - v] + the cost of v's cheapest contender within S - v.
    """
    width = len(contenders)
    costs = [np.array([cost for cost, _ in own] + [np.inf]) for own in contenders]
    cheapest = [_cheapest_within(own, node, width) for node, own in enumerate(contenders)]
    best = np.full(1 << width, np.inf)
    best[0] = 0
    sizes = np.bitwise_count(np.arange(1 << width - 1, dtype=np.uint32))
    for size in range(width):
        others = np.flatnonzero(sizes == size)  # sets of the other nodes, numbered without the node's own bit
        for node in range(width):
            before = others + (others & -(1 << node))
            after = before + (1 << node)
            best[after] = np.minimum(best[after], best[before] + costs[node].take(cheapest[node][others]))

    choices, placed = [0] * width, (1 << width) - 1
    while placed:
        options = {node: int(cheapest[node][_without_bit(placed, node)]) for node in members(placed)}
        _, last = min((best[placed ^ 1 << node] + costs[node][choice], node) for node, choice in options.items())
        choices[last] = options[last]
        placed ^= 1 << last
    return choices


def _cheapest_within(contenders: Contenders, node: int, width: int) -> np.ndarray:
    """For each set of the other nodes, the rank of the cheapest contender inside it."""
    ranks = np.full(1 << width - 1, len(contenders), np.min_scalar_type(len(contenders)))
    for rank, (_, parents) in reversed(list(enumerate(contenders))):
        ranks[_without_bit(parents, node)] = rank
    # Pass ranks up to supersets, a bit at a time. Transposing lets the low bits work on long runs of memory too.
    for bits in ((width - 1) // 2, width // 2):
        for bit in range(bits):
            halves = ranks.reshape(1 << bit, 2, -1)
            np.minimum(halves[:, 0], halves[:, 1], out=halves[:, 1])
        ranks = ranks.reshape(1 << bits, -1).T.ravel()
    return ranks


def _without_bit(nodes: int, bit: int) -> int:
    return nodes & (1 << bit) - 1 | nodes >> bit + 1 << bit
