"""The steps of KCL in order: as published, and with the changes that measurements favour."""

from collections.abc import Iterator

import networkx as nx
import numpy as np

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import directed, unshielded_triples
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.kcl.orientation import NoiseVotes, Orientation
from causallearn_kernels.search.constraint.kcl.votes import (
    SURE,
    Measure,
    hidden_causes,
    plain_votes,
    shielded_triples,
    weighed_votes,
)
from causallearn_kernels.search.constraint.skeleton import dependent_pairs, find_skeleton, on_paths, prune, subsets
from causallearn_kernels.search.constraint.workers import Given


def literal_kcl(test: TestCache, measure: Measure, knowledge: Knowledge, shielded_votes: bool) -> Orientation:
    graph = Orientation(_path_skeleton(test, measure, knowledge), knowledge, test.untested)
    graph.by_plain_votes(measure)
    graph.by_meek()
    if shielded_votes:
        graph.by_shielded_votes(measure, acyclic=False)
    return graph


def _path_skeleton(test: TestCache, measure: Measure, knowledge: Knowledge) -> np.ndarray:
    """Steps 1(a) to 1(e) as published: only variables on a path of the auxiliary graph are conditioned on."""

    def sets_on_paths(x: int, y: int, between: set[int]) -> Iterator[Given]:
        passed: set[int] = set()
        for start, end in ((x, y), (y, x)):
            after = nx.descendants(nx.restricted_view(auxiliary, [end], []), start)
            passed |= after & nx.ancestors(nx.restricted_view(auxiliary, [start], []), end)
        return subsets(test.admissible(x, y, sorted(passed & between)), test.max_k)

    adjacent = dependent_pairs(test, knowledge)
    while True:
        votes = plain_votes(measure, [*unshielded_triples(adjacent), *shielded_triples(adjacent)], len(adjacent))
        auxiliary = nx.DiGraph(adjacent & (votes >= votes.T))  # An undirected edge leads both ways.
        edges = on_paths(adjacent).items()
        plan = {edge: sets_on_paths(*edge, between) for edge, between in edges if not knowledge.joined[edge]}
        before, adjacent = adjacent, prune(adjacent, plan, test)
        if (adjacent == before).all():
            return adjacent


def default_kcl(
    test: TestCache, measure: Measure, knowledge: Knowledge, shielded_votes: bool, noise_votes: NoiseVotes | None
) -> Orientation:
    """Surer evidence goes first, and nothing later overturns it."""
    adjacent = find_skeleton(test, knowledge)
    votes = weighed_votes(adjacent, test, measure)
    graph = Orientation(adjacent, knowledge.given_apart(test.separated), test.untested)
    graph.by_arrowheads("unshielded vote", hidden_causes(adjacent, votes, test))
    graph.by_colliders([vote for vote in votes if vote.weight >= SURE])
    if noise_votes:
        graph.by_noise(noise_votes)
    graph.by_meek(unsure=[vote for vote in votes if vote.weight > -SURE])
    # Unsure triples are many and often wrong, so they abstain where surer evidence has drawn the opposite arrow.
    against = directed(graph.marks).T
    unsure = [vote for vote in votes if 0 < vote.weight < SURE]
    graph.by_colliders([vote for vote in unsure if not any(against[arc] for arc in vote.arcs)])
    for doubt in (SURE, SURE / 2):
        graph.by_meek(unsure=[vote for vote in votes if vote.weight > -doubt])
    graph.by_meek()
    if shielded_votes:
        graph.by_shielded_votes(measure, acyclic=True)
        graph.by_meek()
    return graph
