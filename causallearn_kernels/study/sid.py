"""The structural intervention distance (Peters and Bühlmann, 2015) of a DAG, and its range over a class of DAGs."""

from importlib.util import find_spec

import numpy as np
from scipy.sparse.csgraph import connected_components

from causallearn_kernels.graph.marks import ARROW, directed, has_cycle, skeleton, undirected, unshielded_triples
from causallearn_kernels.graph.orientation import meek

# The range takes time exponential in the size of undirected cliques. This many groups cover a clique of ten nodes,
# and take about ten seconds.
MAX_GROUPS = 1024


class UndefinedSID(ValueError):
    """These graphs have no SID, and the message says why."""


def is_dag(marks: np.ndarray) -> bool:
    arcs = directed(marks)
    return bool(((arcs | arcs.T) == skeleton(marks)).all()) and not has_cycle(arcs)


def sid_range(found: np.ndarray, truth: np.ndarray) -> tuple[int, int]:
    """The least and the greatest SID among the DAGs that orient the `---` edges of `found` without a new collider.

    SID is a sum over nodes of a term that depends on the node's parents alone, and groups of nodes that no `---` edge
    joins can be oriented independently. So each group's extremes are found apart, as changes from the empty graph.
    """
    _refuse_undefined(found, truth)
    empty = _sid(np.zeros_like(found), truth)
    known: dict[tuple[bytes, bytes], np.ndarray] = {}

    def over_groups(marks: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        group_of = connected_components(undirected(marks))[1]
        settled = nodes & ~undirected(marks).any(axis=0)
        groups = [group_of == group for group in np.unique(group_of[nodes & ~settled])]
        change = _sid(directed(marks) & settled, truth) - empty
        return sum((within_group(marks, group) for group in groups), np.array([change, change]))

    def within_group(marks: np.ndarray, group: np.ndarray) -> np.ndarray:
        key = group.tobytes(), marks[group].astype(np.int8).tobytes()
        if key not in known:
            if len(known) >= MAX_GROUPS:
                raise UndefinedSID("the graph stands for too many DAGs")
            # In each DAG, some node of the group comes first.
            firsts = np.flatnonzero(group & ~directed(marks)[group].any(axis=0)).tolist()
            lows, highs = np.transpose([over_groups(_away_from(first, marks), group) for first in firsts])
            known[key] = np.array([min(lows), max(highs)])
        return known[key]

    low, high = empty + over_groups(meek(found), np.ones(len(found), dtype=bool))
    return int(low), int(high)


def _refuse_undefined(found: np.ndarray, truth: np.ndarray) -> None:
    if not is_dag(truth):
        raise UndefinedSID("the true graph is not a DAG of the observed variables")
    if (skeleton(found) & ~(directed(found) | directed(found).T | undirected(found))).any():
        raise UndefinedSID("the graph has bidirected edges or circles")
    # If any DAG fits, then Meek's rules lead to one whichever way each open edge is taken.
    member = meek(found)
    while undirected(member).any():
        member[tuple(np.argwhere(undirected(member))[0])] = ARROW
        member = meek(member)
    if not is_dag(member) or _colliders(member) != _colliders(found):
        raise UndefinedSID("the graph stands for no DAG")
    if find_spec("gadjid") is None:
        raise UndefinedSID("SID needs `pip install gadjid`")


def _sid(dag: np.ndarray, truth: np.ndarray) -> int:
    import gadjid

    return gadjid.sid(directed(truth).astype(np.int8), dag.astype(np.int8), edge_direction="from row to column")[1]


def _away_from(node: int, marks: np.ndarray) -> np.ndarray:
    """Direct the node's `---` edges away from it, and whatever follows from that."""
    marks = marks.copy()
    marks[undirected(marks)[node], node] = ARROW
    return meek(marks)


def _colliders(marks: np.ndarray) -> list[tuple[int, int, int]]:
    return [(x, z, y) for x, z, y in unshielded_triples(marks) if marks[z, x] == marks[z, y] == ARROW]
