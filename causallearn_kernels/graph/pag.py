"""Zhang's (2008) rules for a partial ancestral graph. Rules 5 to 7 concern selection bias alone, and are left out."""

from collections.abc import Callable, Collection
from itertools import combinations

import numpy as np

from causallearn_kernels.graph.marks import ARROW, CIRCLE, TAIL, arrowheads, compose, directed, skeleton

SeparatingSet = Callable[[int, int], Collection[int]]


def apply_rules(marks: np.ndarray, apart: np.ndarray, separating_set: SeparatingSet, longest: int) -> np.ndarray:
    """Replace circles until no rule applies. `apart` holds the pairs that are known not to be adjacent."""
    while True:
        before, marks = marks, _place_arrowheads(marks, apart)
        if (marks == before).all():
            marks = _discriminate(marks, apart, separating_set, longest)
        if (marks == before).all():
            marks = _place_tails(marks, apart)
        if (marks == before).all():
            return marks


def _place_arrowheads(marks: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """Rules 1 to 3, once. Where tests that err ask for both a tail and an arrowhead, the arrowhead claims less."""
    heads, arcs, circles = arrowheads(marks), directed(marks), marks == CIRCLE
    away = circles & compose(heads.T, apart)  # Rule 1: a *-> b o-* c, with a and c apart.
    into = away | compose(arcs, heads) | compose(heads, arcs)  # Rule 2: a --> b *-> c or a *-> b --> c.
    for d, b in np.argwhere(circles.T & ~into):  # Rule 3: a *-> b <-* c and a *-o d o-* c, with a and c apart.
        between = heads[:, b] & circles[d]
        into[d, b] = apart[between][:, between].any()
    return np.select([circles & into.T, away], [ARROW, TAIL], marks)


def _discriminate(marks: np.ndarray, apart: np.ndarray, separating_set: SeparatingSet, longest: int) -> np.ndarray:
    """Rule 4, at one b o-* c: a path *-> ... <-> a <-* b through at most `longest` colliders, all parents of c, that
    starts apart from c. Then b is a cause of c if it helps to separate the start from c, and otherwise a collider."""
    heads, arcs, marks = arrowheads(marks), directed(marks), marks.copy()
    for b, c in np.argwhere(marks == CIRCLE).tolist():
        for a in np.flatnonzero(heads[b] & arcs[:, c]).tolist():
            reached = np.arange(len(marks)) == a
            for _ in range(arcs[:, c].sum() if longest < 0 else longest):
                for start in np.flatnonzero(heads[:, reached].any(axis=1) & apart[c]).tolist():
                    if b in separating_set(start, c):
                        decided = {(b, c): TAIL, (c, b): ARROW}
                    else:
                        decided = dict.fromkeys([(b, a), (b, c), (c, b)], ARROW)
                    for end, mark in decided.items():
                        marks[end] = mark if marks[end] == CIRCLE else marks[end]
                    return marks
                reached |= (heads & heads.T)[reached].any(axis=0) & arcs[:, c]
    return marks


def _place_tails(marks: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """Rules 8 to 10, once for every `a o-> c`."""
    arcs = directed(marks)
    possible_arcs = skeleton(marks) & (marks != ARROW)
    open_tails = (marks == CIRCLE) & (marks.T == ARROW)
    settled = compose(arcs, arcs)  # Rule 8: a --> b --> c.
    for a in np.flatnonzero(open_tails.any(axis=1)).tolist():
        reach = {b: _uncovered_reach(possible_arcs, apart, a, b) for b in np.flatnonzero(possible_arcs[a]).tolist()}
        for b in reach:  # Rule 9: such a path leads to c through a first step that is apart from c.
            settled[a] |= reach[b] & apart[b]
        for b, d in combinations(reach, 2):  # Rule 10: two paths, with first steps apart, lead to parents of c.
            if apart[b, d]:
                settled[a] |= arcs[reach[b]].any(axis=0) & arcs[reach[d]].any(axis=0)
    return np.where(open_tails & settled, TAIL, marks)


def _uncovered_reach(possible_arcs: np.ndarray, apart: np.ndarray, start: int, first: int) -> np.ndarray:
    """The nodes on possibly directed paths `start`, `first`, ... on which nodes two steps from each other are apart."""
    walked = np.zeros_like(possible_arcs)
    walked[start, first] = True
    steps = [(start, first)]
    while steps:
        a, b = steps.pop()
        onward = possible_arcs[b] & apart[a] & ~walked[b]
        onward[start] = False
        walked[b] |= onward
        steps += [(b, c) for c in np.flatnonzero(onward).tolist()]
    return np.logical_or.reduce(walked)
