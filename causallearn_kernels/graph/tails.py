"""Zhang's (2008) rules 8 to 10, which turn `o->` into `-->` once a partial ancestral graph has all its arrowheads."""

from itertools import combinations

import numpy as np

from causallearn_kernels.graph.marks import ARROW, CIRCLE, TAIL, compose, directed, skeleton


def place_tails(marks: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """Apply each rule once to every `a o-> c`. `apart` holds the pairs that are known not to be adjacent."""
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
