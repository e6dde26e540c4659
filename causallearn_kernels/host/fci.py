"""FCI: the host's adjacency search and arrowhead rules, with a bounded Possible-D-Sep stage between them.

The host's rules 5 and 10 place wrong tails even when every test is right. Rules 5 to 7 concern selection bias alone
and are left out; rules 8 to 10 come from `graph.tails`.
"""

import numpy as np
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased import FCI

from causallearn_kernels.data.frames import default_names
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import ARROW, CIRCLE, NONE, TAIL, ancestors, directed, skeleton
from causallearn_kernels.graph.tails import place_tails
from causallearn_kernels.host.adjacency import find_skeleton
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.colliders import colliders, weigh_triples
from causallearn_kernels.search.constraint.possible_dsep import prune_by_possible_dsep


class _PartialGraph(GeneralGraph):
    """The graph that the host's rules orient. They draw no conclusion from a gap that no test has confirmed."""

    def __init__(self, marks: np.ndarray, apart: np.ndarray) -> None:
        super().__init__([GraphNode(name) for name in default_names(len(marks))])
        self.graph = marks.copy()
        self._apart = apart

    def is_adjacent_to(self, node1: GraphNode, node2: GraphNode) -> bool:
        return node1 != node2 and not self._apart[self.node_map[node1], self.node_map[node2]]


def run_fci(
    test: TestCache, alpha: float, knowledge: Knowledge, *, max_k: int | None, max_path_length: int
) -> np.ndarray:
    """The marks of the partial ancestral graph that FCI finds."""
    adjacent = skeleton(find_skeleton(test, alpha, knowledge, max_k=max_k, stable=True))
    marks = _mark_colliders(adjacent, test, alpha, knowledge, max_k)
    adjacent = prune_by_possible_dsep(marks, test, alpha, keep=knowledge.joined, max_k=max_k)
    marks = _mark_colliders(adjacent, test, alpha, knowledge, max_k)
    marks = _apply_rules(marks, test, alpha, max_k, max_path_length)

    # Tests that err can make the rules close a cycle. Its arrowheads stay, and its tails are withdrawn.
    arcs = directed(marks)
    return np.where(arcs & ancestors(arcs).T & ~knowledge.required, CIRCLE, marks)


def _mark_colliders(
    adjacent: np.ndarray, test: TestCache, alpha: float, knowledge: Knowledge, max_k: int | None
) -> np.ndarray:
    """Circles, except where knowledge or a collider decides. A ban on a -> b leaves b --> a or b <-> a."""
    marks = np.select([~adjacent, knowledge.required, knowledge.forbidden], [NONE, TAIL, ARROW], CIRCLE)
    for x, middle, y, *_ in colliders(weigh_triples(marks, test, max_k), alpha):
        if TAIL not in marks[middle, [x, y]]:
            marks[middle, [x, y]] = ARROW
    return marks


def _apply_rules(
    marks: np.ndarray, test: TestCache, alpha: float, max_k: int | None, max_path_length: int
) -> np.ndarray:
    """Zhang's (2008) rules, until none applies. The host's own loop can stop without trying the fourth."""
    apart = (test.largest > alpha) & ~skeleton(marks)
    graph = _PartialGraph(marks, apart)
    sets = {ends: set(given) for pair, given in test.separating_sets(alpha).items() for ends in (pair, pair[::-1])}

    def capped(x: int, y: int, given: tuple[int, ...]) -> float:
        return 0.0 if max_k is not None and len(given) > max_k else test(x, y, given)

    while True:
        before = graph.graph.copy()
        FCI.rulesR1R2cycle(graph, None, False)
        FCI.ruleR3(graph, sets, None, False)
        FCI.ruleR4B(graph, max_path_length, None, capped, alpha, sets, False, None)
        if (graph.graph == before).all():
            graph.graph = place_tails(before, apart)
        if (graph.graph == before).all():
            return before
