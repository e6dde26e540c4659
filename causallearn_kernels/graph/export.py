"""A mixed graph in the forms that other tools read."""

from collections.abc import Hashable, Mapping, Sequence

import networkx as nx
import numpy as np

from causallearn_kernels.graph.marks import ARROW, CIRCLE, TAIL, directed, edge_kind, edge_list, skeleton

_DOT_SHAPE = {TAIL: "none", ARROW: "normal", CIRCLE: "odot"}


def to_networkx(marks: np.ndarray, names: Sequence[Hashable], evidence: Mapping[str, np.ndarray]) -> nx.DiGraph:
    """One arc for `-->`, and two opposite arcs for every other edge. An arc's `kind` reads from its own start."""
    graph = nx.DiGraph()
    graph.add_nodes_from(names)
    for i, j in np.argwhere(skeleton(marks) & ~directed(marks).T).tolist():
        values = {column: matrix.item(i, j) for column, matrix in evidence.items()}
        graph.add_edge(names[i], names[j], kind=edge_kind(marks, i, j), **values)
    return graph


def to_dot(marks: np.ndarray, names: Sequence[str], labels: Mapping[tuple[int, int], str]) -> str:
    """The graph in Graphviz's language, with both marks of each edge."""
    lines = [f"{_quote(name)} [label={_label(name)}];" for name in names]
    for i, j, _ in edge_list(marks):
        style = f"dir=both, arrowtail={_DOT_SHAPE[marks[i, j]]}, arrowhead={_DOT_SHAPE[marks[j, i]]}"
        label = f", label={_label(labels[i, j])}" if labels else ""
        lines.append(f"{_quote(names[i])} -> {_quote(names[j])} [{style}{label}];")
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _label(text: str) -> str:
    return _quote(text.replace("&", "&amp;"))  # Graphviz decodes HTML entities in labels.
