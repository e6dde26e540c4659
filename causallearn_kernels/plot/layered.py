"""Sugiyama's layout, for sparse graphs: in rows, with causes above their effects.

An edge crosses a row only in a lane of its own and bends only between rows, so it never runs through a node.
"""

from dataclasses import dataclass, field
from itertools import count, pairwise
from statistics import fmean, median
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.bezier import BezierSegment
from scipy import sparse
from scipy.optimize import linprog

from causallearn_kernels.graph.marks import ancestors, arrowheads, skeleton
from causallearn_kernels.plot.layout import Box, Layout, Pair, Size

NODE_GAP = 14.0  # Between neighbours in a row. A lane takes half as much.
PORT_GAP = 11.0  # Between the ends of edges on one side of a node: wider than an arrowhead.
MARK_ROOM = 10.0  # The straight piece at each end of an edge, which carries its mark.
ROW_GAP = 38.0  # Between rows, at least.
SLOPE = 0.16  # A gap grows by this share of the widest sidestep within it, so that edges stay apart.

# What a sidestep costs if 0, 1 or 2 of its ends are nodes. Long edges are worth keeping straight.
SIDESTEP_COST = (8.0, 2.0, 1.5)
# More tries cost time, and find orders with fewer crossings.
MAX_TRIES, LINKS_FOR_TRIES, SWEEPS = 16, 1000, 6
CURVE_STEPS = np.linspace(0, 1, 17)[1:-1]


@dataclass(eq=False)
class Slot(Box):
    """A node, or the lane in which an edge crosses a row."""

    above: list["Slot"] = field(default_factory=list, repr=False)
    below: list["Slot"] = field(default_factory=list, repr=False)
    is_node: bool = False
    row_height: float = 0.0

    @property
    def room(self) -> float:
        return self.width + NODE_GAP / (1 if self.is_node else 2)

    def port(self, other: "Slot") -> float:
        """The x at which the edge to `other` meets this box. Edges stand in the order of their far ends."""
        side = sorted(self.below if other in self.below else self.above, key=lambda box: box.x)
        step = min(self.width / len(side), 2 * PORT_GAP)
        return self.x + step * (side.index(other) - (len(side) - 1) / 2)


def layered_layout(marks: np.ndarray, sizes: list[Size], label_size: Size | None) -> Layout:
    """Place nodes of these sizes. With a `label_size`, each edge gets a lane that large."""
    nodes = [Slot(*size, is_node=True) for size in sizes]
    downward = _downward_graph(marks)
    chains: dict[Pair, list[Slot]] = {}
    parts = []
    for members in sorted(nx.weakly_connected_components(downward), key=len, reverse=True):
        rows, own_chains = _rows(downward, sorted(members), nodes, label_size)
        chains |= own_chains
        parts.append((rows, _place_across(rows), _place_down(rows)))
    _shelve(parts)
    labels: dict[Pair, Box] = {edge: lane for edge, chain in chains.items() for lane in chain[1:-1] if lane.width}
    return Layout(list(nodes), {edge: _route(chain) for edge, chain in chains.items()}, labels)


def _route(chain: list[Slot]) -> np.ndarray:
    """Straight within the rows, and an S-curve between them."""
    points: list[Any] = [(chain[0].port(chain[1]), chain[0].y + chain[0].height / 2)]
    for upper, lower in pairwise(chain):
        start = np.array([upper.port(lower), upper.y + upper.row_height / 2 + MARK_ROOM * upper.is_node])
        end = np.array([lower.port(upper), lower.y - lower.row_height / 2 - MARK_ROOM * lower.is_node])
        handle = (0.0, 0.4 * (end[1] - start[1]))
        points += [start, *BezierSegment([start, start + handle, end - handle, end])(CURVE_STEPS), end]
    return np.array([*points, (chain[-1].port(chain[-2]), chain[-1].y - chain[-1].height / 2)])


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
    downward: nx.DiGraph, members: list[int], nodes: list[Slot], label_size: Size | None
) -> tuple[list[list[Slot]], dict[Pair, list[Slot]]]:
    """One connected part's slots, row by row in an order with few crossings, and the chain of each edge."""
    if len(members) == 1:
        return [[nodes[members[0]]]], {}
    edges, slots = list(downward.edges(members)), [nodes[k] for k in members]
    # The rows that keep edges shortest, with a row for labels between. The optimum is in whole numbers.
    rises = _differences([(nodes[upper], nodes[lower]) for upper, lower in edges], slots, len(slots))
    depths = linprog(-rises.sum(axis=0), A_ub=rises, b_ub=[-2 if label_size else -1] * len(edges), method="highs-ds").x
    row_of = dict(zip(members, np.round(depths - depths.min()).astype(int).tolist(), strict=True))
    rows = [[nodes[k] for k in members if row_of[k] == row] for row in range(max(row_of.values()) + 1)]
    chains = {}
    for start, end in edges:
        lanes = [Slot() for _ in range(row_of[start] + 1, row_of[end])]
        if label_size:
            lanes[len(lanes) // 4 * 2] = Slot(*label_size)
        for row, lane in enumerate(lanes, row_of[start] + 1):
            rows[row].append(lane)
        chains[start, end] = [nodes[start], *lanes, nodes[end]]
        for upper, lower in pairwise(chains[start, end]):
            upper.below.append(lower)
            lower.above.append(upper)
    for slot in slots:
        slot.width = max(slot.width, PORT_GAP * (max(len(slot.above), len(slot.below)) + 1))
    rng, links = np.random.default_rng(0), sum(map(len, chains.values()))
    tries = [_untangled(rows, rng) for _ in range(min(MAX_TRIES, 1 + LINKS_FOR_TRIES // links))]
    return min(tries, key=_crossings), chains


def _untangled(rows: list[list[Slot]], rng: np.random.Generator) -> list[list[Slot]]:
    """From a random order, sweep down and up, and sort each row by its neighbours' mean place in the row before."""
    rows = [[row[k] for k in rng.permutation(len(row))] for row in rows]
    place = {slot: (k + 0.5) / len(row) for row in rows for k, slot in enumerate(row)}
    for side in ("above", "below") * SWEEPS:
        for row in rows if side == "above" else rows[::-1]:
            row.sort(key=lambda slot: fmean([place[other] for other in getattr(slot, side)] or [place[slot]]))
            place |= {slot: (k + 0.5) / len(row) for k, slot in enumerate(row)}

    def crossed(left: Slot, right: Slot) -> int:
        sides = ((left.above, right.above), (left.below, right.below))
        return sum(place[a] > place[b] for first, second in sides for a in first for b in second)

    for row in rows * SWEEPS:
        for k in range(len(row) - 1):
            left, right = row[k : k + 2]
            if crossed(right, left) < crossed(left, right):
                row[k], row[k + 1], place[left], place[right] = right, left, place[right], place[left]
    return rows


def _crossings(rows: list[list[Slot]]) -> int:
    place = {slot: k for row in rows for k, slot in enumerate(row)}
    links = ([(place[slot], place[lower]) for slot in row for lower in slot.below] for row in rows[:-1])
    return sum(((a[:, None] < a) & (b[:, None] > b)).sum() for a, b in map(np.transpose, links))


def _place_across(rows: list[list[Slot]]) -> float:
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


def _differences(pairs: list[tuple[Slot, Slot]], boxes: list[Slot], unknowns: int) -> sparse.csr_array:
    """The matrix that gives, for each pair, the first box's x less the second's."""
    column = {box: k for k, box in enumerate(boxes)}
    cells = np.arange(2 * len(pairs)) // 2, np.array([column[box] for pair in pairs for box in pair], dtype=int)
    return sparse.csr_array((np.tile([1.0, -1.0], len(pairs)), cells), shape=(len(pairs), unknowns))


def _centre_nodes(rows: list[list[Slot]]) -> None:
    """A node between two links costs the same anywhere between them, and looks best in the middle."""
    for row in rows:
        for k, box in enumerate(row):
            if box.is_node:
                low = row[k - 1].x + (row[k - 1].room + box.room) / 2 if k else -np.inf
                high = row[k + 1].x - (row[k + 1].room + box.room) / 2 if k + 1 < len(row) else np.inf
                box.x = min(max(median(other.x for other in box.above + box.below), low), high)


def _place_down(rows: list[list[Slot]]) -> float:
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


def _shelve(parts: list[tuple[list[list[Slot]], float, float]]) -> None:
    """Set the connected parts side by side in shelves."""
    area = sum((width + NODE_GAP) * (height + NODE_GAP) for _, width, height in parts)
    shelf_width = max(1.4 * area**0.5, *(width for _, width, _ in parts))
    x = top = bottom = 0.0
    for rows, width, height in parts:
        if x + width > shelf_width:
            x, top = 0.0, bottom + NODE_GAP
        _move(rows, x, top)
        bottom = max(bottom, top + height)
        x += width + NODE_GAP


def _move(rows: list[list[Slot]], right: float, down: float) -> None:
    for row in rows:
        for box in row:
            box.x, box.y = box.x + right, box.y + down
