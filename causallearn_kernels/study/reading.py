"""The graph inside whatever a search returns, as marks over the variables in a given order."""

import re
from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.graph.GraphClass import CausalGraph

from causallearn_kernels.api.discovery import Discovery
from causallearn_kernels.data.frames import default_names
from causallearn_kernels.graph.marks import ARROW, CIRCLE, TAIL, from_dag, reorder
from causallearn_kernels.host.graphs import from_general_graph

MARK_AT_START = {"-": TAIL, "<": ARROW, "o": CIRCLE}


def read_graph(result: Any) -> tuple[np.ndarray, tuple[str, ...]]:
    """The marks and node names of our result, one of causal-learn's or a networkx graph."""
    match result:
        case Discovery():
            return result.marks, result.names
        case nx.Graph():
            return _from_networkx(result)
        case GeneralGraph():
            return from_general_graph(result)
        case CausalGraph(G=graph) | {"G": graph} | (GeneralGraph() as graph, _):  # PC, GES, FCI
            return read_graph(graph)
        case object(adjacency_matrix_=weights):  # LiNGAM: [effect, cause], with NaN both ways for a hidden cause
            marks = np.where(np.isnan(weights), ARROW, from_dag(np.nan_to_num(weights).T != 0))
            return marks, default_names(len(marks))
    raise TypeError(
        f"A {type(result).__name__} is not a graph that can be read. Use a Discovery, a result of causal-learn or "
        "a networkx graph. For a matrix in which [i, j] means i -> j, that is networkx.DiGraph(matrix)."
    )


def marks_by_name(result: Any, names: Sequence[str], columns: Sequence[str] | None = None) -> np.ndarray:
    """The marks of `result` over `names`. Nodes without names of their own stand for the data's `columns`, in order."""
    marks, own = read_graph(result)
    if columns is not None:
        own = _as_columns(result, own, columns)
    if isinstance(result, nx.Graph):  # One built from its edges lacks the isolated nodes.
        isolated = [name for name in names if name not in own]
        marks, own = np.pad(marks, (0, len(isolated))), (*own, *isolated)
    if sorted(own) != sorted(names):
        raise ValueError(
            f"The graphs have different nodes: {sorted(set(own) - set(names))} only in the one found, and "
            f"{sorted(set(names) - set(own))} only in the true one. Name the data's columns with node_names=, add "
            "isolated nodes to the true graph, or give its unobserved nodes the attribute hidden=True."
        )
    return reorder(marks, [own.index(name) for name in names])


def _as_columns(result: Any, own: tuple[str, ...], columns: Sequence[str]) -> tuple[str, ...]:
    """Replace stand-in names: causal-learn's X1, X2, ..., and networkx's 0, 1, ..."""
    # causal-learn sees only an array, so its X1 is the first column even if another column has that name.
    if isinstance(result, Discovery | nx.Graph) and set(own) <= set(columns):
        return own
    if own == default_names(len(columns)):
        return tuple(columns)
    positions = {str(k): column for k, column in enumerate(columns)}
    if isinstance(result, nx.Graph) and set(own) <= set(positions):
        return tuple(positions[name] for name in own)
    return own


def _from_networkx(graph: nx.Graph) -> tuple[np.ndarray, tuple[str, ...]]:
    """Arcs both ways are one `---` edge, unless they carry the `kind` that `Discovery.to_networkx` gives them."""
    arcs = nx.to_numpy_array(graph, weight=None) != 0
    if arcs.diagonal().any():
        raise ValueError(f"The graph has an edge from {next(nx.nodes_with_selfloops(graph))!r} to itself.")
    marks = from_dag(arcs)
    position = {node: k for k, node in enumerate(graph)}
    for a, b, kind in graph.edges(data="kind"):
        if graph.is_directed() and graph.has_edge(b, a) and re.fullmatch("[-<o]-[->o]", str(kind)):
            marks[position[a], position[b]] = MARK_AT_START[kind[0]]
    return marks, tuple(map(str, graph))
