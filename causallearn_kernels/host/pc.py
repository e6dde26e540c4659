"""PC: the host's adjacency search, then colliders and Meek's rules in a way that obeys knowledge."""

import numpy as np
from causallearn.utils.PCUtils import UCSepset

from causallearn_kernels.data.frames import default_names
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import ARROW, directed, undirected
from causallearn_kernels.graph.orientation import apply_knowledge, meek, orient
from causallearn_kernels.host.adjacency import HostTest, find_skeleton
from causallearn_kernels.host.graphs import to_causal_graph
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.colliders import colliders, orient_colliders, weigh_triples

UC_RULES = (0, 1, 2)
UC_PRIORITIES = (-1, 0, 1, 2, 3, 4)
# The host's numbers for the max-p rule with the surest collider first.
MAX_P, SUREST_FIRST = 1, 3


def run_pc(
    test: TestCache,
    alpha: float,
    knowledge: Knowledge,
    *,
    max_k: int | None,
    stable: bool,
    uc_rule: int,
    uc_priority: int,
) -> np.ndarray:
    """The marks that PC finds."""
    bare = find_skeleton(test, alpha, knowledge, max_k=max_k, stable=stable, every_set=uc_rule == 0)
    marks = apply_knowledge(bare, knowledge)
    if uc_rule == MAX_P and uc_priority in (-1, SUREST_FIRST):
        marks = orient_colliders(marks, colliders(weigh_triples(marks, test, max_k), alpha), knowledge)
    else:
        found = _host_colliders(bare, test, alpha, knowledge, max_k, uc_rule, uc_priority)
        marks = orient(marks, directed(found) & ~knowledge.forbidden)
        marks = np.where(undirected(marks) & (found == ARROW) & (found.T == ARROW), ARROW, marks)
    return meek(marks, knowledge.given_apart(test.largest > alpha))


def _host_colliders(
    bare: np.ndarray, test: TestCache, alpha: float, knowledge: Knowledge, max_k: int | None, rule: int, priority: int
) -> np.ndarray:
    """The colliders by one of the host's other rules."""
    width, excluded = len(bare), knowledge.excluded
    unions = {
        (x, y): sorted({k for given, p in test.pvalues(x, y).items() if p > alpha for k in given})
        for x, y in test.separating_sets(alpha)
    }
    # An excluded pair counts as separated by everything, which makes no triple a collider.
    unions |= {(x, y): list(range(width)) for x, y in np.argwhere(excluded).tolist()}

    def capped(x: int, y: int, given: tuple[int, ...]) -> float:
        return 0.0 if excluded[x, y] or (max_k is not None and len(given) > max_k) else test(x, y, given)

    graph = to_causal_graph(bare, default_names(width), unions)
    graph.set_ind_test(HostTest(capped))
    options = {} if priority == -1 else {"priority": priority}
    if rule == 2:
        return UCSepset.definite_maxp(graph, alpha, **options).G.graph
    return (UCSepset.maxp if rule == MAX_P else UCSepset.uc_sepset)(graph, **options).G.graph
