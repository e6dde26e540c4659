"""Where nodes and edges go in a picture: in rows, with causes above their effects. All lengths are in points.

An edge crosses a row only in a lane of its own and bends only between rows, so it never runs through a node.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count, groupby, pairwise
from statistics import median

import networkx as nx
import numpy as np
from fast_sugiyama import from_edges
from scipy import sparse
from scipy.optimize import linprog

from causallearn_kernels.graph.marks import ancestors, arrowheads, skeleton

NODE_GAP = 14.0  # Between neighbours in a row. A lane takes half as much.
PORT_GAP = 10.0  # Between the ends of edges on one side of a node: wider than an arrowhead.
MARK_ROOM = 8.0  # The straight piece at each end of an edge, which carries its mark.
ROW_GAP = 34.0  # Between rows, at least.
SLOPE = 0.16  # A gap grows by this share of the widest sidestep within it, so that edges stay apart.

# What a sidestep costs if 0, 1 or 2 of its ends are nodes. Long edges are worth keeping straight.
SIDESTEP_COST = (8.0, 2.0, 1.5)
# More tries cost time, and find orders with fewer crossings.
MAX_TRIES, EDGES_FOR_TRIES = 16, 600

Pair = tuple[int, int]


@dataclass(eq=False)
class Box:
    """A node, or the lane in which an edge crosses a row. (x, y) is its centre, and y grows downward."""

    width: float = 0.0
    height: float = 0.0
    x: float = 0.0
    y: float = 0.0
    above: list["Box"] = field(default_factory=list, repr=False)
    below: list["Box"] = field(default_factory=list, repr=False)
    is_node: bool = False
    row_height: float = 0.0

    @property
    def room(self) -> float:
        return self.width + NODE_GAP / (1 if self.is_node else 2)

    def port(self, other: "Box") -> float:
        """The x at which the edge to `other` meets this box. Edges stand in the order of their far ends."""
        side = sorted(self.below if other in self.below else self.above, key=lambda box: box.x)
        step = min(self.width / len(side), 2 * PORT_GAP)
        return self.x + step * (side.index(other) - (len(side) - 1) / 2)


@dataclass
class Layout:
    """A box per node, and per edge (upper node, lower node) the boxes that it joins, its two nodes included."""

    nodes: list[Box]
    chains: dict[Pair, list[Box]]
    width: float
    height: float

    def route(self, edge: Pair) -> np.ndarray:
        """The edge's corners from top to bottom. Pieces within a row alternate with pieces between rows."""
        chain = self.chains[edge]
        corners = [(chain[0].port(chain[1]), chain[0].y + chain[0].height / 2)]
        for upper, lower in pairwise(chain):
            corners.append((upper.port(lower), upper.y + upper.row_height / 2 + MARK_ROOM * upper.is_node))
            corners.append((lower.port(upper), lower.y - lower.row_height / 2 - MARK_ROOM * lower.is_node))
        return np.array([*corners, (chain[-1].port(chain[-2]), chain[-1].y - chain[-1].height / 2)])

    def label_box(self, edge: Pair) -> Box:
        """The lane that has room for the edge's label."""
        return next(box for box in self.chains[edge][1:-1] if box.width)


def lay_out(
    marks: np.ndarray, sizes: list[tuple[float, float]], label_size: tuple[float, float] | None = None
) -> Layout:
    """Place nodes of these (width, height). With a `label_size`, each edge gets a lane that large."""
    nodes = [Box(*size, is_node=True) for size in sizes]
    downward = _downward_graph(marks)
    chains: dict[Pair, list[Box]] = {}
    parts = []
    for members in sorted(nx.weakly_connected_components(downward), key=len, reverse=True):
        rows, own_chains = _rows(downward, sorted(members), nodes, label_size)
        chains |= own_chains
        parts.append((rows, _place_across(rows), _place_down(rows)))
    return Layout(nodes, chains, *_shelve(parts))


def _downward_graph(marks: np.ndarray) -> nx.DiGraph:
    """Each edge from its upper to its lower node: along its arrow if it has one, else so that rows are few."""
    arcs = arrowheads(marks) & ~arrowheads(marks).T
    arcs &= ~ancestors(arcs).T
    adjacent = skeleton(marks)
    level = np.full(len(marks), -1)
    for node in nx.lexicographical_topological_sort(nx.DiGraph(arcs), key=lambda k: -adjacent[k].sum()):
        first_free = level[arcs[:, node]].max(initial=-1) + 1
        level[node] = next(row for row in count(first_free) if row not in level[adjacent[node]])
    return nx.DiGraph(adjacent & (level[:, None] < level))


def _rows(
    downward: nx.DiGraph, members: list[int], nodes: list[Box], label_size: tuple[float, float] | None
) -> tuple[list[list[Box]], dict[Pair, list[Box]]]:
    """One connected part's boxes, row by row in an order with few crossings, and the chain of each edge."""
    if len(members) == 1:
        return [[nodes[members[0]]]], {}
    boxes: dict[int | str, Box] = defaultdict(Box, enumerate(nodes[node] for node in members))
    number = {node: k for k, node in enumerate(members)}
    edges = [(number[upper], number[lower]) for upper, lower in downward.edges(members)]
    if label_size:  # Each label becomes a box between its edge's nodes.
        middles = range(len(members), len(members) + len(edges))
        boxes |= {k: Box(*label_size) for k in middles}
        edges = [half for (upper, lower), k in zip(edges, middles, strict=True) for half in ((upper, k), (k, lower))]
    places, links = _untangle(edges)
    for upper, lower in links:
        boxes[upper].below.append(boxes[lower])
        boxes[lower].above.append(boxes[upper])

    chains = {}
    node_of = {nodes[node]: node for node in members}
    for box, node in node_of.items():
        box.width = max(box.width, PORT_GAP * (max(len(box.above), len(box.below)) + 1))
        for chain in ([box, lower] for lower in box.below):
            while not chain[-1].is_node:
                chain.append(chain[-1].below[0])
            chains[node, node_of[chain[-1]]] = chain
    ordered = sorted(places, key=lambda key: (-places[key][1], places[key][0]))
    return [[boxes[key] for key in row] for _, row in groupby(ordered, key=lambda key: places[key][1])], chains


def _untangle(edges: list[Pair]) -> tuple[dict, list]:
    """Sugiyama's layout: the (x, height) of each vertex and lane, and the links between adjacent rows.

    Its crossings depend on the order of the edges, so small graphs get several tries.
    """
    rng = np.random.default_rng(0)
    tries = []
    for _ in range(min(MAX_TRIES, 1 + EDGES_FOR_TRIES // len(edges))):
        ((places, _, _, links),) = from_edges([edges[k] for k in rng.permutation(len(edges))], dummy_vertices=True)
        tries.append((dict(places), list(links or ())))
    return tries[0] if len(tries) == 1 else min(tries, key=lambda attempt: _crossings(*attempt))


def _crossings(places: dict, links: list) -> int:
    by_row = defaultdict(list)
    for upper, lower in links:
        by_row[places[upper][1]].append((places[upper][0], places[lower][0]))
    return sum(((a[:, None] < a) & (b[:, None] > b)).sum() for a, b in map(np.transpose, by_row.values()))


def _place_across(rows: list[list[Box]]) -> float:
    """Choose each box's x so that the links' sidesteps cost least (Gansner et al., 1993). Returns the width."""
    boxes = [box for row in rows for box in row]
    links = [(box, lower) for box in boxes for lower in box.below]
    neighbours = [pair for row in rows for pair in pairwise(row)]
    if links:
        # The unknowns are the positions, then each link's sidestep to the left and to the right.
        steps = sparse.eye_array(len(links))
        costs = [SIDESTEP_COST[upper.is_node + lower.is_node] for upper, lower in links]
        solution = linprog(
            [0.0] * len(boxes) + costs + costs,
            A_ub=_differences(neighbours, boxes, len(boxes) + 2 * len(links)),
            b_ub=[-(left.room + right.room) / 2 for left, right in neighbours],
            A_eq=sparse.hstack([_differences(links, boxes, len(boxes)), steps, -steps]),
            b_eq=np.zeros(len(links)),
        )
        for box, x in zip(boxes, solution.x.tolist(), strict=False):
            box.x = x
        _centre_nodes(rows)
    _move(rows, -min(box.x - box.width / 2 for box in boxes), 0.0)
    return max(box.x + box.width / 2 for box in boxes)


def _differences(pairs: list[tuple[Box, Box]], boxes: list[Box], unknowns: int) -> sparse.csr_array:
    """The matrix that gives, for each pair, the first box's x less the second's."""
    column = {box: k for k, box in enumerate(boxes)}
    cells = np.arange(2 * len(pairs)) // 2, np.array([column[box] for pair in pairs for box in pair], dtype=int)
    return sparse.csr_array((np.tile([1.0, -1.0], len(pairs)), cells), shape=(len(pairs), unknowns))


def _centre_nodes(rows: list[list[Box]]) -> None:
    """A node between two links costs the same anywhere between them, and looks best in the middle."""
    for row in rows:
        for k, box in enumerate(row):
            if box.is_node:
                low = row[k - 1].x + (row[k - 1].room + box.room) / 2 if k else -np.inf
                high = row[k + 1].x - (row[k + 1].room + box.room) / 2 if k + 1 < len(row) else np.inf
                box.x = min(max(median(other.x for other in box.above + box.below), low), high)


def _place_down(rows: list[list[Box]]) -> float:
    """Stack the rows. Returns the height."""
    bottom = 0.0
    for row in rows:
        height = max(box.height for box in row)
        if links := [(box, upper) for box in row for upper in box.above]:
            sidestep = max(abs(box.x - upper.x) for box, upper in links)
            between_nodes = any(box.is_node and upper.is_node for box, upper in links)
            bottom += ROW_GAP / (1 if between_nodes else 2) + SLOPE * sidestep
        for box in row:
            box.y, box.row_height = bottom + height / 2, height
        bottom += height
    return bottom


def _shelve(parts: list[tuple[list[list[Box]], float, float]]) -> tuple[float, float]:
    """Set the connected parts side by side in shelves. Returns the width and height of the whole."""
    area = sum((width + NODE_GAP) * (height + NODE_GAP) for _, width, height in parts)
    shelf_width = max(1.4 * area**0.5, *(width for _, width, _ in parts))
    x = top = right = bottom = 0.0
    for rows, width, height in parts:
        if x + width > shelf_width:
            x, top = 0.0, bottom + NODE_GAP
        _move(rows, x, top)
        right, bottom = max(right, x + width), max(bottom, top + height)
        x += width + NODE_GAP
    return right, bottom


def _move(rows: list[list[Box]], right: float, down: float) -> None:
    for row in rows:
        for box in row:
            box.x, box.y = box.x + right, box.y + down
