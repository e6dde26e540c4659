"""When colliders at both ends of an edge point to a hidden common cause: a --> b <-> c <-- d.

An edge a --> c that the tests have missed gives the same two votes, and is far more common than a hidden cause.
So `<->` needs more than the votes.
"""

from collections import defaultdict

import numpy as np

from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.kcl.votes import SURE, Vote


def hidden_causes(
    adjacent: np.ndarray, votes: list[Vote], test: TestCache, alpha: float, max_k: int | None
) -> np.ndarray:
    """The symmetric matrix of the edges to mark `<->`."""
    # For the edge from b to c: the far ends of colliders at b, and of triples that deny a collider at b.
    colliding, denied = defaultdict(list), defaultdict(list)
    for (x, middle, y, p_with, p_without), weight in votes:
        for far, near in ((x, y), (y, x)):
            if p_without > p_with:
                colliding[middle, near].append(far)
            elif weight < 0:
                denied[middle, near].append(far)
    sure_arcs = {arc for vote in votes if vote.weight >= SURE for arc in vote.arcs}

    def stays_apart(a: int, c: int, d: int) -> bool:
        """No second path can have cancelled a dependence, and none shows once d takes away some of c's noise."""
        if np.count_nonzero(adjacent[a] & adjacent[c]) > 1:
            return False
        given = {*test.best_set(a, c), d} - {a}
        return (max_k is not None and len(given) > max_k) or test(a, c, given) > alpha

    def supported(b: int, c: int) -> bool:
        # Every arrow into b must collide with the one from c.
        agreed = not any((far, b) in sure_arcs for far in denied[b, c])
        return agreed and all(stays_apart(a, c, d) for a in colliding[b, c] for d in colliding[c, b])

    hidden = np.zeros(adjacent.shape, dtype=bool)
    for b, c in colliding:
        if b < c and (c, b) in colliding:
            hidden[b, c] = hidden[c, b] = supported(b, c) and supported(c, b)
    return hidden
