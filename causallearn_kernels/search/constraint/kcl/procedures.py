"""The steps of KCL in order: as published, and with the changes that measurements favour."""

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.kcl.hidden_causes import hidden_causes
from causallearn_kernels.search.constraint.kcl.orientation import NoiseTest, Orientation
from causallearn_kernels.search.constraint.kcl.votes import SURE, Measure, weighed_votes
from causallearn_kernels.search.constraint.skeleton import complete_skeleton, path_skeleton


def literal_kcl(
    test: TestCache, measure: Measure, alpha: float, knowledge: Knowledge, max_k: int | None, shielded_votes: bool
) -> Orientation:
    graph = Orientation(path_skeleton(test, measure, alpha, knowledge, max_k), knowledge)
    graph.by_plain_votes(measure)
    graph.by_meek()
    if shielded_votes:
        graph.by_shielded_votes(measure, acyclic=False)
    return graph


def default_kcl(
    test: TestCache,
    measure: Measure,
    alpha: float,
    knowledge: Knowledge,
    max_k: int | None,
    shielded_votes: bool,
    noise_test: NoiseTest | None,
) -> Orientation:
    """Surer evidence goes first, and nothing later overturns it."""
    adjacent = complete_skeleton(test, alpha, knowledge, max_k)
    votes = weighed_votes(adjacent, test, measure, alpha, max_k)
    graph = Orientation(adjacent, knowledge.given_apart(test.largest > alpha))
    graph.by_arrowheads("unshielded vote", hidden_causes(adjacent, votes, test, alpha, max_k))
    graph.by_colliders([vote for vote in votes if vote.weight >= SURE])
    if noise_test:
        graph.by_noise(noise_test)
    graph.by_meek(unsure=[vote for vote in votes if vote.weight > -SURE])
    graph.by_colliders([vote for vote in votes if 0 < vote.weight < SURE])
    for doubt in (SURE, SURE / 2):
        graph.by_meek(unsure=[vote for vote in votes if vote.weight > -doubt])
    graph.by_meek()
    if shielded_votes:
        graph.by_shielded_votes(measure, acyclic=True)
        graph.by_meek()
    return graph
