"""Where nodes go when layers do not suit: by tiers, gathered in groups or clusters, or where the user says."""

from itertools import combinations

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

# Between neighbours in a row or cloud, and between tiers. An edge needs room for two marks.
NODE_GAP, TIER_GAP = 34.0, 44.0
# Above and below a row, for each further edge that may have to arch over it.
ARC_ROOM = 6.0
# No two boxes of a cloud come closer than this.
CLEARANCE = 24.0
# A tier that would need a wider row becomes a cloud.
MAX_ROW_WIDTH, MAX_ROW_NODES = 760.0, 9
# In units of the distance between neighbours: how much longer the weakest edge is, and the gap between clusters.
WEAK_EDGE, CLUSTER_GAP = 1.0, 1.1
STRESS_STEPS, STRESS_TRIES, PUSH_STEPS = 150, 6, 200


def as_given(positions: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The user's positions, with y upward, scaled so that no boxes touch and most have room for an edge."""

    def scales(gap: float) -> np.ndarray:
        with np.errstate(divide="ignore"):
            needed = (_centre_distances(sizes, gap) / np.abs(positions[:, None] - positions)).min(axis=2)
        return needed.max(axis=1, where=~np.eye(len(sizes), dtype=bool), initial=0)

    return positions * [1, -1] * max(scales(CLEARANCE / 2).max(), float(np.median(scales(NODE_GAP))))


def in_cloud(weights: np.ndarray, sizes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Strongly joined nodes near each other. `groups` numbers those to gather, with -1 for a node in none."""
    if (groups < 0).all():
        groups = _clusters(weights)
    lengths = np.where(weights > 0, 1 + WEAK_EDGE * (1 - weights / (weights.max() or 1)), 0)
    distances = shortest_path(lengths, directed=False)
    distances = np.minimum(distances, distances[np.isfinite(distances)].max() + 1)
    together = (groups[:, None] == groups) & (groups >= 0)
    distances = np.where(together, np.minimum(distances, 0.75 * together.sum(axis=1) ** 0.5), distances + CLUSTER_GAP)
    points = _least_stress(distances)
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # The long side lies flat.
    return _pushed_apart(points * (sizes.mean(axis=0) + NODE_GAP), sizes)


def in_tiers(
    weights: np.ndarray, sizes: np.ndarray, groups: np.ndarray, tiers: np.ndarray, arrows: np.ndarray
) -> tuple[np.ndarray, list[tuple[float, float]]]:
    """A row or a cloud per tier, and its top and bottom. A node of no tier (NaN) stands between the bands."""
    tiers = _with_free_nodes(tiers, arrows)
    points, rows, bands, top = np.zeros((len(sizes), 2)), [], [], 0.0
    for tier in np.unique(tiers):
        members = np.flatnonzero(tiers == tier)
        inner, arcs = weights[np.ix_(members, members)], 0.0
        if len(members) <= MAX_ROW_NODES and (sizes[members, 0] + NODE_GAP).sum() <= MAX_ROW_WIDTH:
            rows.append(members)
            arcs = ARC_ROOM * float(np.clip(np.count_nonzero(inner) // 2 - 2, 0, len(members) / 2))
        else:
            points[members] = in_cloud(inner, sizes[members], groups[members])
            points[members, 0] -= (points[members, 0].max() + points[members, 0].min()) / 2
        y, half = points[members, 1], sizes[members, 1] / 2 + arcs
        points[members, 1] += top - (y - half).min()
        bottom = float((points[members, 1] + half).max())
        bands += [] if tier % 1 else [(top, bottom)]
        top = bottom + TIER_GAP
    _order_rows(points, rows, weights, sizes[:, 0] + NODE_GAP, groups)
    return points, bands


def _with_free_nodes(tiers: np.ndarray, arrows: np.ndarray) -> np.ndarray:
    """Half a tier above a free node's first child, or else below its last parent, so that arrows point down."""
    first_child = np.fmin.reduce(np.where(arrows, tiers, np.nan), axis=1)
    last_parent = np.fmax.reduce(np.where(arrows.T, tiers, np.nan), axis=1)
    for fallback in (first_child - 0.5, last_parent + 0.5, np.nanmax(tiers) + 0.5):
        tiers = np.where(np.isnan(tiers), fallback, tiers)
    return tiers


def _order_rows(
    points: np.ndarray, rows: list[np.ndarray], weights: np.ndarray, widths: np.ndarray, groups: np.ndarray
) -> None:
    """Set x within the rows, by swapping nodes for as long as that shortens the edges and gathers the groups."""
    level = points[:, 1, None] == points[:, 1]
    pull = (
        np.where(weights > 0, 1 + weights, 0) * (1 + level) + 20 * ((groups[:, None] == groups) & (groups >= 0)) * level
    )
    first, second = np.nonzero(np.triu(pull, 1))

    def length(x: np.ndarray, orders: list[np.ndarray]) -> float:
        for order in orders:
            x[order] = np.cumsum(widths[order]) - widths[order] / 2 - widths[order].sum() / 2
        return float(pull[first, second] @ np.abs(x[first] - x[second]))

    rng, tries = np.random.default_rng(0), []
    for attempt in range(STRESS_TRIES):
        x, orders = points[:, 0].copy(), [rng.permutation(row) if attempt else row.copy() for row in rows]
        best, before = length(x, orders), np.inf
        while best < before:
            before = best
            for order, (i, j) in ((row, pair) for row in orders for pair in combinations(range(len(row)), 2)):
                order[[i, j]] = order[[j, i]]
                if (swapped := length(x, [order])) < best - 1e-6:
                    best = swapped
                else:
                    order[[i, j]] = order[[j, i]]
                    length(x, [order])
        tries.append((round(best, 3), attempt, x))
    points[:, 0] = min(tries)[2]


def _clusters(weights: np.ndarray) -> np.ndarray:
    """Communities of the variance that the edges explain."""
    clusters = np.arange(len(weights))
    if weights.any():
        for members in nx.community.louvain_communities(nx.from_numpy_array(weights**2), seed=0):
            clusters[list(members)] = min(members)
    return clusters


def _least_stress(distances: np.ndarray) -> np.ndarray:
    """Centred points at about these distances, the short ones above all (Gansner et al., 2004)."""
    count = len(distances)
    pull = (1 - np.eye(count)) / np.maximum(distances, 1e-9) ** 2
    solve = np.linalg.pinv(np.diag(pull.sum(axis=1)) - pull, hermitian=True)
    rng, tries = np.random.default_rng(0), []
    for attempt in range(STRESS_TRIES if count < 100 else 1):
        points = rng.normal(size=(count, 4))
        for step in range(STRESS_STEPS):
            points[:, 2:] *= 0.85 if step > STRESS_STEPS / 3 else 1  # Two spare dimensions let nodes pass each other.
            apart = np.maximum(cdist(points, points), 1e-9)
            push = pull * distances / apart
            points = solve @ (push.sum(axis=1)[:, None] * points - push @ points)
            if step == STRESS_STEPS // 3:
                points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
            elif step == 2 * STRESS_STEPS // 3:
                points = points[:, :2]
        tries.append(((pull * (apart - distances) ** 2).sum(), attempt, points))
    return min(tries)[2]


def _pushed_apart(points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Boxes that are too close repel each other. Where they jam, the whole cloud grows."""
    clear = _centre_distances(sizes, CLEARANCE)
    for _ in range(PUSH_STEPS):
        closeness = np.maximum(*(np.abs(points[:, k, None] - points[:, k]) / clear[..., k] for k in (0, 1)))
        np.fill_diagonal(closeness, np.inf)
        if closeness.min() >= 1:
            return points
        push = np.clip(1.05 / np.maximum(closeness, 1e-9) - 1, 0, None) / 3
        points = (
            (1 + 0.05 * np.mean(closeness.min(axis=1) < 0.8)) * points
            + push.sum(axis=1)[:, None] * points
            - push @ points
        )
    return as_given(points * [1, -1], sizes)


def _centre_distances(sizes: np.ndarray, gap: float) -> np.ndarray:
    """For each pair, how far apart the centres must be to leave this gap, across or else down."""
    return (sizes[:, None] + sizes) / 2 + gap
