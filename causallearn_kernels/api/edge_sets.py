"""The one reader of graphs, in whichever form the user or a search has them."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.graph.GraphClass import CausalGraph
from pandas.api.types import is_list_like

from causallearn_kernels.api.discovery import Discovery
from causallearn_kernels.data.frames import default_names
from causallearn_kernels.data.options import naming_option
from causallearn_kernels.data.table import Table, position
from causallearn_kernels.graph.marks import ARROW, CIRCLE, NONE, TAIL, directed, from_dag, skeleton
from causallearn_kernels.host.graphs import from_general_graph

MARKS = {"-": TAIL, "<": ARROW, ">": ARROW, "o": CIRCLE}


class EdgeList(nx.DiGraph):
    """A graph that was given by its edges, and so says nothing of isolated nodes."""


def read_arcs(option: str, graph: Any, table: Table) -> np.ndarray:
    """`arcs[i, j]` where `graph` has i -> j. An edge of any other kind counts in both directions."""
    with naming_option(option):
        marks = marks_over(graph, table.labels)
    return skeleton(marks) & ~directed(marks).T


def found_marks(result: Any, columns: Sequence[Hashable]) -> np.ndarray:
    """The marks that a search found on a table with these columns."""
    graph = plain_graph(result)
    # causal-learn sees only an array, so its X1 is the first column even if another column has that name.
    if isinstance(graph, GeneralGraph) and read_graph(graph)[1] == default_names(len(columns)):
        return read_graph(graph)[0]
    return marks_over(graph, columns)


def marks_over(graph: Any, columns: Sequence[Hashable]) -> np.ndarray:
    """The marks of `graph` over these columns. A column that it lacks has no edge."""
    graph, width = plain_graph(graph), len(columns)
    marks, nodes = read_graph(graph)
    if isinstance(graph, np.ndarray):
        if len(graph) != width:
            raise ValueError(f"The matrix must have the shape ({width}, {width}), one row for each column.")
        return marks
    unlabelled = not set(map(str, nodes)) <= set(map(str, columns))
    if unlabelled and nodes == default_names(width):
        return marks
    places = [position(columns, node, positional=unlabelled and set(nodes) <= set(range(width))) for node in nodes]
    if len(set(places)) < len(places):
        raise ValueError(f"The nodes {list(nodes)} name one column in two ways. Use the labels {list(columns)}.")
    placed = np.zeros((width, width), dtype=int)
    placed[np.ix_(places, places)] = marks
    return placed


def read_graph(graph: Any) -> tuple[np.ndarray, tuple[Any, ...]]:
    """The marks and the nodes."""
    match plain_graph(graph):
        case Discovery(marks=marks, labels=labels):
            return marks, labels
        case nx.Graph() as network:
            return _from_networkx(network), tuple(network)
        case np.ndarray() as marks:
            return marks, tuple(range(len(marks)))
        case general:
            return from_general_graph(general)


def plain_graph(graph: Any) -> Discovery | nx.Graph | GeneralGraph | np.ndarray:
    """The graph in one of four forms, of which the last is a matrix of marks."""
    match graph:
        case Discovery() | nx.Graph() | GeneralGraph():
            return graph
        case CausalGraph(G=inner) | {"G": inner} | (GeneralGraph() as inner, _):  # PC, GES, FCI
            return inner
        case object(adjacency_matrix_=weights):  # LiNGAM: [effect, cause], with NaN both ways for a hidden cause
            return np.where(np.isnan(weights), ARROW, from_dag(np.nan_to_num(weights).T != 0))
        case pd.DataFrame() if {"source", "target"} <= set(graph):
            return nx.from_pandas_edgelist(graph, edge_attr="kind" if "kind" in graph else None, create_using=EdgeList)
        case pd.DataFrame() if set(graph.index) == set(graph):
            arcs = graph.loc[graph.columns].astype(bool)
            return nx.from_pandas_adjacency(arcs & ~np.eye(len(arcs), dtype=bool), nx.DiGraph)
        case np.ndarray() if graph.shape == (len(graph),) * 2 and np.isin(graph, (NONE, TAIL, ARROW, CIRCLE)).all():
            matrix = np.where(np.eye(len(graph)), NONE, graph).astype(int)
            is_marks = np.isin(matrix, (TAIL, CIRCLE)).any()
            if not is_marks or (skeleton(matrix) == skeleton(matrix).T).all():
                return matrix if is_marks else from_dag(matrix != 0)
        case _ if is_list_like(graph) and not isinstance(graph, pd.DataFrame):
            rows = list(graph)
            lengths = {len(row) if is_list_like(row) else None for row in rows}
            if lengths <= {2}:
                return EdgeList([tuple(row) for row in rows])
            if lengths == {len(rows)} and not isinstance(graph, np.ndarray):
                return plain_graph(np.array(rows))
    raise TypeError(
        f"This {type(graph).__name__} is not a graph that can be read. Use a Discovery, a result of causal-learn, a "
        "networkx graph, a list of (cause, effect) pairs, or a square boolean array in which [i, j] means i -> j."
    )


def _from_networkx(graph: nx.Graph) -> np.ndarray:
    """Arcs both ways are one `---` edge, unless they carry the `kind` that a `Discovery` gives them."""
    arcs = nx.to_numpy_array(graph, weight=None) != 0
    if arcs.diagonal().any():
        raise ValueError(f"The graph has an edge from {next(nx.nodes_with_selfloops(graph))!r} to itself.")
    marks = from_dag(arcs)
    place = {node: k for k, node in enumerate(graph)}
    for a, b, kind in graph.edges(data="kind"):
        # Who removes one of two arcs from `to_networkx()` means to direct the edge.
        is_whole = isinstance(graph, EdgeList) or (graph.is_directed() and graph.has_edge(b, a))
        if is_whole and re.fullmatch("[-<o]-[->o]", str(kind)):
            marks[place[a], place[b]], marks[place[b], place[a]] = MARKS[kind[0]], MARKS[kind[2]]
    return marks
