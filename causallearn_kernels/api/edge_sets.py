"""Reading a set of edges, in whichever form the user has it, as a matrix over the table's columns."""

from collections.abc import Iterable, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.graph.GraphClass import CausalGraph

from causallearn_kernels.api.discovery import Discovery
from causallearn_kernels.data.frames import default_names
from causallearn_kernels.data.table import Table
from causallearn_kernels.graph.marks import CIRCLE, TAIL, directed, skeleton
from causallearn_kernels.host.graphs import from_general_graph


def read_arcs(option: str, graph: Any, table: Table) -> np.ndarray:
    """`arcs[i, j]` where `graph` has i -> j. An edge of any other kind counts in both directions."""
    arcs = np.zeros((table.width, table.width), dtype=bool)
    for source, target in _pairs(option, graph, table):
        try:
            arcs[table.position(source), table.position(target)] = True
        except ValueError as error:
            raise ValueError(f"{option}= does not fit the data. {error}") from None
    return arcs


def _pairs(option: str, graph: Any, table: Table) -> Iterable[Sequence[Any]]:
    if isinstance(graph, Discovery):
        return _from_marks(graph.marks, graph.names)
    if isinstance(graph, CausalGraph | GeneralGraph):
        marks, names = from_general_graph(graph.G if isinstance(graph, CausalGraph) else graph)
        unnamed = names == default_names(table.width) and not set(names) & set(table.names)
        return _from_marks(marks, table.names if unnamed else names)
    if isinstance(graph, nx.Graph):
        return graph.to_directed(as_view=True).edges()
    if isinstance(graph, pd.DataFrame):
        if {"source", "target"} <= set(graph.columns):
            return zip(graph["source"], graph["target"], strict=True)
        if set(graph.index) == set(graph.columns):
            return [(str(graph.index[i]), str(graph.columns[j])) for i, j in np.argwhere(graph.to_numpy())]
    elif isinstance(graph, np.ndarray):
        if graph.shape == (table.width, table.width) and np.isin(graph, (0, 1, TAIL, CIRCLE)).all():
            return _from_marks(graph, table.names) if (graph == TAIL).any() else np.argwhere(graph).tolist()
    elif pd.api.types.is_list_like(graph):
        pairs = list(graph)
        if all(pd.api.types.is_list_like(pair) and len(pair) == 2 for pair in pairs):
            return pairs
    raise TypeError(
        f"{option}= must be a Discovery, a causal-learn or networkx graph, a list of pairs of columns, "
        f"or a boolean array of shape ({table.width}, {table.width})."
    )


def _from_marks(marks: np.ndarray, names: Sequence[str]) -> list[tuple[str, str]]:
    return [(names[i], names[j]) for i, j in np.argwhere(skeleton(marks) & ~directed(marks).T)]
