"""PC: the skeleton, then colliders and Meek's rules in a way that obeys knowledge."""

from typing import Literal

import numpy as np

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import ARROW, from_skeleton, undirected
from causallearn_kernels.graph.orientation import apply_knowledge, meek, orient
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.colliders import COMPETING_SIZE, colliders, orient_colliders, weigh_triples
from causallearn_kernels.search.constraint.skeleton import find_skeleton, pairs

# causal-learn's numbers for what makes a collider, and for which of two conflicting ones prevails.
ColliderRule = Literal[0, 1, 2]
ColliderPriority = Literal[-1, 0, 1, 2, 3, 4]
IN_NO_SEPARATING_SET, MAX_P, DEFINITE_MAX_P = range(3)
LAST, BOTH, FIRST, MOST_DEPENDENT, MOST_INDEPENDENT = range(5)


def run_pc(test: TestCache, knowledge: Knowledge, stable: bool = True, rule: int = 1, priority: int = 3) -> np.ndarray:
    """The marks that PC finds."""
    if priority == -1:
        priority = MOST_INDEPENDENT if rule == DEFINITE_MAX_P else MOST_DEPENDENT
    adjacent = find_skeleton(test, knowledge, stable=stable, every_set=rule == IN_NO_SEPARATING_SET)
    separators = {
        (x, y): {k for given, p in test.pvalues(x, y).items() if p > test.alpha for k in given}
        for x, y in pairs(test.separated)
    }
    triples = weigh_triples(adjacent, test, COMPETING_SIZE if (rule, priority) == (1, 3) else test.max_k)
    if rule == IN_NO_SEPARATING_SET:
        found = [t for t in triples if t.middle not in separators.get((t.x, t.y), test.best_set(t.x, t.y))]
    else:
        found = [triple for triple in colliders(triples) if rule == MAX_P or triple.p_with <= test.alpha]

    marks = apply_knowledge(from_skeleton(adjacent), knowledge)
    if priority == BOTH:
        heads = np.zeros_like(adjacent)
        for x, middle, y, *_ in found:
            heads[[x, y], middle] = True
        marks = orient(marks, heads & ~knowledge.forbidden)
        marks = np.where(undirected(marks) & heads & heads.T, ARROW, marks)
    else:
        ranks = {MOST_DEPENDENT: lambda t: t.p_with, MOST_INDEPENDENT: lambda t: -t.p_without}
        marks = orient_colliders(
            marks, sorted(found, key=ranks.get(priority, tuple), reverse=priority == LAST), knowledge.forbidden
        )
    return meek(marks, knowledge.given_apart(test.separated), unsure=test.untested)
