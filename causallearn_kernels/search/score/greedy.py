"""Ni and Mallick's greedy search: add, delete or reverse the edge that lowers the cost most, until none does."""

from collections.abc import Iterator

import numpy as np

from causallearn_kernels.graph.marks import ancestors
from causallearn_kernels.search.score import budgets
from causallearn_kernels.search.score.families import TIE, Families, Family, members, parent_sets, to_dag


def greedy_search(families: Families, start: np.ndarray) -> np.ndarray:
    """The local optimum that is reached from the permitted DAG `start`."""
    dag, parents, reach = start.copy(), parent_sets(start), ancestors(start)
    # change[i, j] is the change in j's cost if i joins or leaves its parents. An addition that cannot pay is left
    # infinite: a reversal that needs it is worse than the deletion alone.
    change = np.full(dag.shape, np.inf)
    changed = list(range(families.width))
    while True:
        if needed := [(c, parents[c]) for c in changed if (c, parents[c]) not in families.explored]:
            change[:, changed] = np.inf
            families.explore([*needed, *_likely_next(families, parents, np.where(reach.T, np.inf, change))])
        for child in changed:
            own = parents[child]
            toggled = list(families.explored[child, own])
            change[:, child] = np.inf
            change[toggled, child] = [families.cost(child, own ^ 1 << k) - families.cost(child, own) for k in toggled]

        toggles = np.where(reach.T, np.inf, change)
        sources, targets = np.nonzero(dag)
        detour = (dag[sources] & reach.T[targets]).any(axis=1)
        reversals = np.where(detour, np.inf, change[sources, targets] + change[targets, sources])
        best = min(toggles.min(), reversals.min(initial=np.inf))
        if best > -TIE:
            return dag

        if toggles.min() <= best + TIE / 2:
            flips = [divmod(int(np.argmax(toggles <= best + TIE / 2)), families.width)]
        else:
            edge = reversals.argmin()
            flips = [(int(sources[edge]), int(targets[edge])), (int(targets[edge]), int(sources[edge]))]
        for i, j in flips:
            _toggle(dag, reach, i, j)
            parents[j] ^= 1 << i
        changed = [j for _, j in flips]


def _toggle(dag: np.ndarray, reach: np.ndarray, i: int, j: int) -> None:
    """Add or delete i -> j, and update what i and its ancestors reach."""
    dag[i, j] ^= True
    above = np.append(np.flatnonzero(reach[:, i]), i)
    if dag[i, j]:
        reach[above] |= reach[j] | dag[i]
        return
    for node in above[np.argsort(reach[above].sum(axis=1))]:  # Children reach less, so they come first.
        reach[node] = dag[node] | reach[dag[node]].any(axis=0)


def _likely_next(families: Families, parents: list[int], toggles: np.ndarray) -> Iterator[Family]:
    """The families that the next best moves would make, while exploring them is cheap."""
    budget, gains = float(budgets.LOOK_AHEAD), toggles.min(axis=0)
    for child in np.argsort(gains, kind="stable")[: np.count_nonzero(gains < 0)].tolist():
        own = parents[child] ^ 1 << int(toggles[:, child].argmin())
        budget -= families.width * families.score.effort((child, members(own)))
        if budget < 0:
            return
        yield child, own


def restarted_search(families: Families, start: np.ndarray, restarts: int, rng: np.random.Generator) -> np.ndarray:
    """The best of the greedy searches from `start` and from `restarts` random DAGs."""
    best = greedy_search(families, start)
    for _ in range(restarts):
        found = greedy_search(families, redirected(families, best, rng.random(families.width), rng))
        if families.total(found) < families.total(best) - TIE:
            best = found
    return best


def redirected(families: Families, dag: np.ndarray, rank: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The edges of `dag`, directed by rising `rank`, without those that the constraints then rule out."""
    required = to_dag(families.required)
    precedes = ancestors(required)
    # A node waits for its required ancestors.
    order = np.lexsort((precedes.sum(axis=0), np.maximum(rank, (precedes * rank[:, None]).max(axis=0))))
    position = np.argsort(order)
    parents = list(families.required)
    for i, j in rng.permutation(np.argwhere((dag | dag.T) & (position[:, None] < position))).tolist():
        if families.permits(j, parents[j] | 1 << i):
            parents[j] |= 1 << i
    return to_dag(parents)
