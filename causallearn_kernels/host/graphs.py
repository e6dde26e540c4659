"""Mark matrices to and from causal-learn's graph classes."""

from collections.abc import Mapping, Sequence

import numpy as np
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.graph.GraphClass import CausalGraph
from causallearn.graph.GraphNode import GraphNode

from causallearn_kernels.graph.marks import ARROW, CIRCLE, NONE, TAIL, ancestors, directed


def to_general_graph(marks: np.ndarray, names: Sequence[str]) -> GeneralGraph:
    """The graph with these marks, on which `is_ancestor_of` is right."""
    graph = GeneralGraph([GraphNode(name) for name in names])
    graph.graph = marks.astype(int)
    # The host's `add_edge` leaves this closure incomplete.
    graph.dpath = (ancestors(directed(marks)).T | np.eye(len(names), dtype=bool)).astype(int)
    graph.set_pag(bool((marks == CIRCLE).any()))
    return graph


def to_causal_graph(
    marks: np.ndarray, names: Sequence[str], separating_sets: Mapping[tuple[int, int], Sequence[int]] | None = None
) -> CausalGraph:
    """A plain `CausalGraph`. As after the host's PC, `sepset[i, j]` is a list of tuples, or None."""
    causal_graph = CausalGraph(0)  # With its nodes it would build a complete graph, in cubic time.
    causal_graph.G = to_general_graph(marks, names)
    causal_graph.sepset = np.empty(marks.shape, dtype=object)
    for (i, j), given in (separating_sets or {}).items():
        causal_graph.sepset[i, j], causal_graph.sepset[j, i] = [tuple(given)], [tuple(given)]
    return causal_graph


def from_general_graph(graph: GeneralGraph) -> tuple[np.ndarray, tuple[str, ...]]:
    """The marks and the node names of `graph`."""
    if not np.isin(graph.graph, (NONE, TAIL, ARROW, CIRCLE)).all():
        raise ValueError("The graph has two edges between one pair of nodes. Keep one edge per pair.")
    return graph.graph.astype(int), tuple(str(node.get_name()) for node in graph.get_nodes())
