"""Edges between nodes that are placed already: each bends just enough to stay clear of the other nodes."""

import numpy as np
from scipy.spatial.distance import cdist

from causallearn_kernels.plot.layout import Box, Layout, Pair, Size

# An edge swings out by two amounts, in points: at its middle, and to opposite sides in its two halves. Arcs are tried
# first, and the many S-curves only if every arc runs through a node.
SWINGS = [0, *(side * swing for swing in (8, 16, 24, 33, 42, 52, 64, 80, 100) for side in (-1, 1))]
ARCS = np.array([(swing, 0) for swing in SWINGS])
S_CURVES = np.array([(swing, twist) for swing in range(-130, 131, 10) for twist in range(-75, 76, 15)])
SWING_COST = 0.05
MAX_EDGES_FOR_S_CURVES = 200
# What it costs to run through a node, to pass within the margin of one, and to end beside another edge's end.
THROUGH_COST, NEAR_COST, CROWDING_COST = 60.0, 6.0, 3.0
MARGIN, END_GAP = 7.0, 11.0
STEPS = np.linspace(0, 1, 81)[:, None]
LABEL_PLACES = np.array([0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74, 0.18, 0.82])


def curved_layout(points: np.ndarray, sizes: np.ndarray, weights: np.ndarray, label_size: Size | None) -> Layout:
    """The layout of boxes at these points, with an edge wherever there is a weight. Short edges choose first."""
    edges = sorted(np.argwhere(np.triu(weights)).tolist(), key=lambda e: np.hypot(*(points[e[0]] - points[e[1]])))
    routes: dict[Pair, np.ndarray] = {}
    ends = np.full((1, 2), np.inf)
    for i, j in edges:
        cost, routes[i, j] = _route(i, j, points, sizes / 2, ends, ARCS)
        if cost >= THROUGH_COST and len(edges) <= MAX_EDGES_FOR_S_CURVES:
            routes[i, j] = _route(i, j, points, sizes / 2, ends, S_CURVES)[1]
        ends = np.vstack([ends, routes[i, j][[0, -1]]])
    nodes = [Box(*size, *point) for size, point in zip(sizes.tolist(), points.tolist(), strict=True)]
    return Layout(nodes, routes, _labels(routes, points, sizes, label_size) if label_size else {})


def _route(
    i: int, j: int, points: np.ndarray, halves: np.ndarray, taken: np.ndarray, swings: np.ndarray
) -> tuple[float, np.ndarray]:
    """The cost and the points of the best curve from centre to centre, cut off at the two boxes."""
    along = points[j] - points[i]
    across = np.array([-along[1], along[0]]) / np.hypot(*along) * np.copysign(1, along[0])
    swing, twist = swings.T[:, :, None, None]
    bulge = 4 * STEPS * (1 - STEPS)
    # An arc leaves its boxes steeply, which takes it around their neighbours in a row.
    progress = STEPS + (STEPS - 0.5) * bulge * np.minimum(np.abs(swing) / 100, 0.25)
    curves = points[i] + progress * along + (swing * bulge + twist * np.sin(2 * np.pi * STEPS)) * across

    nearby = (points + halves + MARGIN >= curves.min(axis=(0, 1))) & (
        points - halves - MARGIN <= curves.max(axis=(0, 1))
    )
    others = np.setdiff1d(np.flatnonzero(nearby.all(axis=1)), [i, j])
    gaps = _outside(curves[:, :, None], points[others], halves[others]).min(axis=1)
    costs = (THROUGH_COST * (gaps < 1.5) + NEAR_COST * (1 - gaps / MARGIN).clip(0)).sum(axis=1)
    costs += SWING_COST * (np.abs(swings) @ [1, 2])
    costs += CROWDING_COST * (along[1] == 0) * (swings[:, 0] < 0) / 2  # Above a row, the arrows come in.
    starts, stops = (_exit(arcs, points[k], halves[k]) for arcs, k in ((curves, i), (curves[:, ::-1], j)))
    for _, tips in (starts, stops):
        costs += CROWDING_COST * (1 - cdist(tips, taken).min(axis=1) / END_GAP).clip(0)
    best = costs.argmin()
    return costs[best], np.vstack([starts[1][best], curves[best, starts[0][best] : -stops[0][best]], stops[1][best]])


def _outside(places: np.ndarray, centres: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """How far each place is outside each box; negative inside."""
    return np.maximum(*(np.abs(places[..., k] - centres[..., k]) - halves[..., k] for k in (0, 1)))


def _exit(curves: np.ndarray, centre: np.ndarray, half: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each curve's first step outside the box that it starts in, and the point at which it leaves."""
    gaps, each = _outside(curves, centre, half), np.arange(len(curves))
    step = (gaps > 0).argmax(axis=1)
    share = (gaps[each, step] / (gaps[each, step] - gaps[each, step - 1]))[:, None]
    return step, share * curves[each, step - 1] + (1 - share) * curves[each, step]


def _labels(routes: dict[Pair, np.ndarray], points: np.ndarray, sizes: np.ndarray, size: Size) -> dict[Pair, Box]:
    """Each label on its own line, near the middle, where it covers least: boxes above all, then other lines."""
    labels, lines = {}, np.vstack([np.empty((0, 2)), *(route[::2] for route in routes.values())])
    for edge, route in routes.items():
        places = route[np.round(LABEL_PLACES * (len(route) - 1)).astype(int), None]
        covered = (-_outside(places, points, (sizes + size) / 2)).clip(0).sum(axis=1)
        crossed, own = ((_outside(places, line, np.array(size) / 2) < 0).sum(axis=1) for line in (lines, route[::2]))
        place = places[(10 * covered + (crossed > own) + np.arange(len(places)) / 20).argmin(), 0]
        labels[edge] = Box(*size, *place)
        points, sizes = np.vstack([points, place]), np.vstack([sizes, size])
    return labels
