"""Mixed graphs as matrices of edge marks.

`marks[i, j]` is the mark at i on the edge between i and j, as in causal-learn: `i --> j` has a tail at `[i, j]` and an
arrow at `[j, i]`. In a boolean matrix of directed edges, `arcs[i, j]` means i -> j.
"""

import numpy as np

NONE, TAIL, ARROW, CIRCLE = 0, -1, 1, 2

_SOURCE_SYMBOL = {TAIL: "-", CIRCLE: "o", ARROW: "<"}
_TARGET_SYMBOL = {TAIL: "-", CIRCLE: "o", ARROW: ">"}
# An edge is written with the mark that comes first here on the left: `o->`, never `<-o`.
_WRITING_ORDER = (TAIL, CIRCLE, ARROW)


def from_dag(dag: np.ndarray) -> np.ndarray:
    """The marks of a boolean matrix of directed edges."""
    return np.where(dag, TAIL, np.where(dag.T, ARROW, NONE))


def from_skeleton(adjacent: np.ndarray) -> np.ndarray:
    """The marks of a graph whose edges are all `---`."""
    return np.where(adjacent | adjacent.T, TAIL, NONE)


def skeleton(marks: np.ndarray) -> np.ndarray:
    """Which pairs share an edge of any kind."""
    return marks != NONE


def directed(marks: np.ndarray) -> np.ndarray:
    """Where `i --> j`."""
    return (marks == TAIL) & (marks.T == ARROW)


def undirected(marks: np.ndarray) -> np.ndarray:
    """Where `i --- j`."""
    return (marks == TAIL) & (marks.T == TAIL)


def arrowheads(marks: np.ndarray) -> np.ndarray:
    """Where the edge from i has an arrowhead at j, whatever its mark at i."""
    return marks.T == ARROW


def compose(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Where some k has both `first[i, k]` and `second[k, j]`."""
    return first.astype(np.float32) @ second.astype(np.float32) > 0  # BLAS has no boolean product.


def ancestors(arcs: np.ndarray) -> np.ndarray:
    """Where a directed path of one or more edges leads from i to j. The diagonal shows the nodes on cycles."""
    reach = arcs.astype(bool)
    while ((longer := reach | compose(reach, reach)) != reach).any():
        reach = longer
    return reach


def has_cycle(arcs: np.ndarray) -> bool:
    return bool(ancestors(arcs).diagonal().any())


def unshielded_triples(marks: np.ndarray) -> list[tuple[int, int, int]]:
    """Each (x, middle, y) with x < y in which both ends are adjacent to the middle but not to each other."""
    adjacent = skeleton(marks)
    triples = []
    for middle, row in enumerate(adjacent):
        around = np.flatnonzero(row)
        ends = around[np.argwhere(np.triu(~adjacent[np.ix_(around, around)], 1))]
        triples += [(x, middle, y) for x, y in ends.tolist()]
    return triples


def edge_kind(marks: np.ndarray, i: int, j: int) -> str:
    """The edge as it is written with i on the left, such as `o->`."""
    return f"{_SOURCE_SYMBOL[marks[i, j]]}-{_TARGET_SYMBOL[marks[j, i]]}"


def edge_list(marks: np.ndarray) -> list[tuple[int, int, str]]:
    """Each edge once, as (source, target, kind). The kinds are `-->`, `---`, `<->`, `o->`, `o-o` and `--o`."""
    edges = []
    for pair in np.argwhere(np.triu(skeleton(marks))).tolist():
        i, j = pair
        if _WRITING_ORDER.index(marks[i, j]) > _WRITING_ORDER.index(marks[j, i]):
            i, j = j, i
        edges.append((i, j, edge_kind(marks, i, j)))
    return sorted(edges)


def reorder(matrix: np.ndarray, order: list[int] | np.ndarray) -> np.ndarray:
    """The square matrix over the nodes in `order`. `reorder(result, np.argsort(order))` undoes it."""
    return matrix[order][:, order]
