"""The result of every search."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.graph.GraphClass import CausalGraph

from causallearn_kernels.data.table import Table
from causallearn_kernels.graph.marks import edge_list
from causallearn_kernels.host.graphs import to_causal_graph


class Discovery:
    """A causal graph that a search found, with the evidence for each edge.

    Parameters
    ----------
    method
        The search's name, for display.
    table
        The data. Only its names, types and number of rows are kept.
    marks
        `marks[i, j]` is the mark at i: -1 a tail, 1 an arrowhead, 2 a circle, 0 no edge.
    evidence
        The further columns of `edges`, each as a square matrix that is read at `[source, target]`.
    separating_sets
        For pairs of positions without an edge, the positions given which they were found independent.
    **details
        What else the search reports, such as OCD's `dag` and `bic`. Each becomes an attribute.
    """

    def __init__(
        self,
        method: str,
        table: Table,
        marks: np.ndarray,
        *,
        evidence: Mapping[str, np.ndarray] | None = None,
        separating_sets: Mapping[tuple[int, int], Sequence[int]] | None = None,
        **details: Any,
    ) -> None:
        self.method = method
        self.names = table.names
        self.types = table.types
        self.rows = table.rows
        self.marks = marks.astype(int)
        self.details = details
        self._evidence = dict(evidence or {})
        self._separating_sets = separating_sets and {
            (min(pair), max(pair)): tuple(sorted(map(int, given))) for pair, given in separating_sets.items()
        }

    def __getattr__(self, name: str) -> Any:
        details = vars(self).get("details", {})  # Unpickling asks for attributes before there are any.
        if name not in details:
            raise AttributeError(f"This Discovery has no {name!r}. The details of its search are {list(details)}.")
        return details[name]

    @cached_property
    def edges(self) -> pd.DataFrame:
        """One row per edge: `source`, `target`, `kind`, then the search's evidence."""
        edges = edge_list(self.marks)
        sources, targets = (np.array([edge[end] for edge in edges], dtype=int) for end in (0, 1))
        names = np.array(self.names, dtype=object)
        kinds = np.array([kind for _, _, kind in edges], dtype=object)
        evidence = {column: matrix[sources, targets] for column, matrix in self._evidence.items()}
        return pd.DataFrame({"source": names[sources], "target": names[targets], "kind": kinds, **evidence})

    @cached_property
    def cg(self) -> CausalGraph:
        """The graph as causal-learn's `CausalGraph`, with `sepset` filled where the search has one."""
        return to_causal_graph(self.marks, self.names, self._separating_sets)

    @property
    def G(self) -> GeneralGraph:
        """The graph as causal-learn's `GeneralGraph`."""
        return self.cg.G

    def separating_set(self, a: Any, b: Any) -> tuple[str, ...] | None:
        """The columns given which `a` and `b` were found independent, or None if no test separated them."""
        if self._separating_sets is None:
            raise ValueError(f"{self.method} finds no separating sets. Those of ck.kcl, ck.pc and ck.fci have them.")
        i, j = sorted(position(self.names, column) for column in (a, b))
        given = self._separating_sets.get((i, j))
        return None if given is None else tuple(self.names[k] for k in given)

    def to_networkx(self) -> nx.DiGraph:
        graph = nx.DiGraph()
        graph.add_nodes_from(self.names)
        for edge in self.edges.to_dict("records"):
            graph.add_edge(edge["source"], edge["target"], **edge)
            if edge["kind"] != "-->":
                graph.add_edge(edge["target"], edge["source"], **edge)
        return graph

    def __repr__(self) -> str:
        heading = f"{self.method}: {len(self.names)} variables, {self.rows:,} rows, {len(self.edges)} edges"
        return heading if self.edges.empty else f"{heading}\n{self.edges.to_string(index=False, max_rows=60)}"


def position(names: Sequence[str], column: Any) -> int:
    if str(column) in names:
        return names.index(str(column))
    if isinstance(column, int | np.integer) and 0 <= column < len(names):
        return int(column)
    raise ValueError(f"There is no column {column!r}. The columns are {list(names)}.")
