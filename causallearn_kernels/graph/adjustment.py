"""What to adjust for, to estimate the total effect of one node on another.

Without hidden causes, the cause's parents always do. So, as in IDA (Maathuis et al., 2009), there is one set for each
reading of the open edges at the cause. With hidden causes, a set must block every path that may be a back door.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from causallearn_kernels.graph.marks import (
    ARROW,
    CIRCLE,
    TAIL,
    ancestors,
    compose,
    directed,
    edge_kind,
    skeleton,
    undirected,
)

# Each open edge at the cause doubles the readings.
MAX_OPEN_EDGES = 16
SETTLE = (
    "If you know more, search again with background_knowledge=ck.knowledge(tiers=..., required=..., forbidden=...)."
)


def adjustment_sets(
    marks: np.ndarray, cause: int, outcome: int, names: Sequence[str], *, shows_colliders: bool, is_pag: bool
) -> list[frozenset[int] | None]:
    """A set for each reading, or None where there is no effect to estimate. It is an error if a reading has no set.

    If the graph `shows_colliders`, no reading may add one. If it `is_pag`, an arrow may have a hidden cause beside it.
    """
    found: list[frozenset[int] | None] = []
    for reading in [marks] if is_pag else _readings(marks, cause, names, shows_colliders):
        parents = frozenset(np.flatnonzero(reading[cause] == ARROW).tolist())
        if outcome in parents and reading[outcome, cause] == TAIL:
            found.append(None)
        elif is_pag or (reading[list(parents), cause] == ARROW).any():
            found.append(_despite_hidden_causes(reading, cause, outcome, names, is_pag))
        else:
            found.append(parents)
    return list(dict.fromkeys(found))


def _readings(marks: np.ndarray, cause: int, names: Sequence[str], shows_colliders: bool) -> Iterator[np.ndarray]:
    """The graph with the open edges at the cause directed, in each way that some DAG which fits the graph has."""
    around = np.flatnonzero(undirected(marks)[cause]).tolist()
    if len(around) > MAX_OPEN_EDGES:
        raise ValueError(f"{names[cause]!r} has {len(around)} open edges, and the limit is {MAX_OPEN_EDGES}. {SETTLE}")
    precedes = ancestors(directed(marks))
    if precedes.diagonal().any():
        raise ValueError(f"The graph's arrows form a cycle, so no DAG fits it. {SETTLE}")
    # Tests that contradict each other can leave a graph in which every DAG has a further collider.
    shows_colliders = shows_colliders and _extends(marks)
    for parents in (list(chosen) for size in range(len(around) + 1) for chosen in combinations(around, size)):
        children = [k for k in around if k not in parents]
        closes_cycle = precedes[[cause, *children]][:, [cause, *parents]].any()
        if closes_cycle or (shows_colliders and not all(marks[pair] for pair in combinations(parents, 2))):
            continue
        reading = marks.copy()
        reading[cause, parents] = reading[children, cause] = ARROW
        if not shows_colliders or (_colliders(reading) == _colliders(marks) and _extends(reading)):
            yield reading


def _colliders(marks: np.ndarray) -> int:
    """Twice the number of unshielded colliders."""
    arcs = directed(marks).astype(np.float32)
    return int((arcs @ arcs.T)[~skeleton(marks)].sum() - arcs.sum())


def _extends(marks: np.ndarray) -> bool:
    """Whether the open edges can be directed without a cycle or a new collider (Dor and Tarsi, 1992)."""
    while len(marks):
        adjacent = skeleton(marks)
        apart = ~adjacent & ~np.eye(len(marks), dtype=bool)
        may_be_last = ~directed(marks).any(axis=1) & ~(undirected(marks) & compose(adjacent, apart)).any(axis=1)
        if not may_be_last.any():
            return False
        marks = marks[~may_be_last][:, ~may_be_last]
    return True


def _despite_hidden_causes(
    marks: np.ndarray, cause: int, outcome: int, names: Sequence[str], is_pag: bool
) -> frozenset[int] | None:
    """The generalised back-door criterion (Maathuis and Colombo, 2015), with every doubt counted against the set."""
    marks = np.where(undirected(marks), CIRCLE, marks)
    may_cause = skeleton(marks) & (marks != ARROW)
    may_precede = ancestors(may_cause) | np.eye(len(marks), dtype=bool)
    first_steps = np.flatnonzero(may_cause[cause] & may_precede[:, outcome]).tolist()
    doors = [k for k in first_steps if is_pag and not _is_visible(marks, cause, k)]
    if not doors:
        candidates = (may_precede[:, cause] | may_precede[:, outcome]) & ~may_precede[cause]
        chosen = set(np.flatnonzero(candidates).tolist()) - {outcome}
        if not (doors := _back_doors(marks, cause, outcome, chosen, is_pag)):
            for k in sorted(chosen, key=lambda k: (marks[cause, k] == ARROW, names[k])):
                if not _back_doors(marks, cause, outcome, chosen - {k}, is_pag):
                    chosen.remove(k)
            return frozenset(chosen)
    if not may_precede[cause, outcome]:
        return None
    edges = ", ".join(f"{names[cause]} {edge_kind(marks, cause, k)} {names[k]}" for k in doors)
    raise ValueError(
        f"No set of columns is sure to give the effect of {names[cause]!r} on {names[outcome]!r}, since a hidden cause "
        f"may lie behind {edges}. Measure that cause, or use a design that does without it, such as an instrument."
    )


def _is_visible(marks: np.ndarray, cause: int, child: int) -> bool:
    """Whether a PAG's arrow is free of hidden causes: a path into the cause shows that one would leave an edge."""
    seen, ends = set(), [cause] if directed(marks)[cause, child] else []
    while ends:
        seen.add(end := ends.pop())
        for k in np.flatnonzero(marks[end] == ARROW).tolist():
            if not marks[k, child] and k != child:
                return True
            if marks[k, end] == ARROW and (marks[k, child], marks[child, k]) == (TAIL, ARROW) and k not in seen:
                ends.append(k)
    return False


def _back_doors(marks: np.ndarray, cause: int, outcome: int, given: set[int], is_pag: bool) -> list[int]:
    """The cause's neighbours through which a path that points into it may reach the outcome, given these nodes."""

    def passes(before: int, node: int, after: int) -> bool:
        ends = {marks[node, before], marks[node, after]}
        if node not in given:
            return ends != {ARROW}
        # A PAG shows each of its unshielded colliders.
        return ends == {ARROW} or (TAIL not in ends and (not is_pag or before == after or marks[before, after] != 0))

    def leads_there(door: int) -> bool:
        seen, steps = {(cause, door)}, [(cause, door)]
        while steps:
            before, node = steps.pop()
            if node == outcome:
                return True
            onward = [(node, k) for k in np.flatnonzero(marks[node]).tolist() if k != cause and passes(before, node, k)]
            steps += [step for step in onward if step not in seen]
            seen.update(onward)
        return False

    return [door for door in np.flatnonzero(np.isin(marks[cause], (ARROW, CIRCLE))).tolist() if leads_there(door)]
