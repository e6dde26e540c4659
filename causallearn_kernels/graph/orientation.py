"""Orienting `---` edges by knowledge and by Meek's rules.

Every function returns new marks, changes `---` edges only, never closes a directed cycle, and gives the same graph for
any order of the nodes.
"""

import numpy as np

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import (
    ARROW,
    ancestors,
    arrowheads,
    compose,
    directed,
    from_skeleton,
    skeleton,
    undirected,
)


def orient(marks: np.ndarray, proposed: np.ndarray) -> np.ndarray:
    """Turn `i --- j` into `i --> j` where `proposed[i, j]`, except for proposals that contradict each other.

    Proposals contradict each other when they lie on a directed cycle, of which both directions of an edge are the
    shortest.
    """
    proposed = proposed & undirected(marks)
    if not proposed.any():
        return marks.copy()
    on_cycle = ancestors(directed(marks) | proposed).T
    return np.where((proposed & ~on_cycle).T, ARROW, marks)


def apply_knowledge(marks: np.ndarray, knowledge: Knowledge) -> np.ndarray:
    """Orient the required edges, and those with only one permitted direction."""
    marks = orient(marks, knowledge.required)
    return orient(marks, knowledge.forbidden.T & ~knowledge.forbidden)


def meek(
    marks: np.ndarray,
    knowledge: Knowledge | None = None,
    *,
    unsure: np.ndarray | bool = False,
    barred: np.ndarray | bool = False,
) -> np.ndarray:
    """Apply `knowledge`, then Meek's (1995) four rules until none applies.

    The arrowheads of `<->` count as arrowheads, and the edge counts as no directed path. A pair that is apart only
    because knowledge excludes it says nothing about colliders, so it triggers no rule. Nor does an `unsure`
    one. No rule draws a `barred` arrow.
    """
    knowledge = knowledge or Knowledge.none(len(marks))
    apart = ~(skeleton(marks) | knowledge.excluded | unsure | np.eye(len(marks), dtype=bool))
    marks = apply_knowledge(marks, knowledge)
    allowed = ~(knowledge.forbidden | barred)
    while undirected(marks).any():
        before = marks
        # Rule 2 goes first and for paths of any length: it follows from acyclicity, the others from tests that can err.
        marks = orient(marks, ancestors(directed(marks)) & allowed)
        marks = orient(marks, _avoid_new_colliders(marks, apart) & allowed)
        if (marks == before).all():
            break
    return marks


def _avoid_new_colliders(marks: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """Rules 1, 3 and 4: each a -> b whose reverse would force an unshielded collider that was not found."""
    heads, arcs, lines = arrowheads(marks), directed(marks), undirected(marks)
    proposed = compose(heads.T, apart)  # Rule 1: c *-> a --- b, with c and b apart.
    for a, b in np.argwhere(lines & ~proposed & heads.any(axis=0)):
        between = lines[a] & heads[:, b]  # Rule 3: a --- c *-> b and a --- d *-> b, with c and d apart.
        starts = lines[a] & apart[b]  # Rule 4: a --- c --> d --> b, with c and b apart and d adjacent to a.
        proposed[a, b] = apart[between][:, between].any() or (arcs[starts] & arcs[:, b] & skeleton(marks[a])).any()
    return proposed


def cpdag(dag: np.ndarray, knowledge: Knowledge | None = None) -> np.ndarray:
    """The marks shared by all DAGs that are Markov equivalent to the boolean `dag` and obey `knowledge`."""
    apart = ~(dag | dag.T | np.eye(len(dag), dtype=bool))
    marks = orient(from_skeleton(dag), dag & compose(apart, dag))
    if knowledge is None:
        return meek(marks)
    # The DAG itself shows which triples are colliders, so its excluded pairs count as apart like any other.
    return meek(marks, knowledge.given_apart(~skeleton(marks)))
