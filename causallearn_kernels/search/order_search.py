"""The default DAG search: exact where that is cheap, and otherwise a search over orders from greedy's result.

Scoring is dear and moving is cheap. So the search moves among the families scored so far, scores the neighbours of
those that came close to winning, and repeats.
"""

from random import Random

import numpy as np

from causallearn_kernels.graph.marks import ancestors
from causallearn_kernels.search.exhaustive import best_of_scored, enumeration_effort
from causallearn_kernels.search.families import Families, members, to_dag
from causallearn_kernels.search.greedy import greedy_search, restarted_search
from causallearn_kernels.search.orders import Order
from causallearn_kernels.search.parent_sets import score_contenders

# The exact search is tried if scoring every family would take at most the first effort, and given up at the second.
EXACT_WORTH_TRYING = 1.4e7
EXACT_BUDGET = 2.5e6
EXACT_NODES = 18
# A DAG came close if it costs at most this many typical edges more than the best. More finds better optima, slower.
CLOSE_EDGES = 3.0
# The typical charge for an edge, for a score that does not state its charges.
EDGE_CHARGE = 20.0
# Each round scrambles this many nodes around every node, this many times.
SHAKE_SIZE = 8
SHAKES = 2
# The search ends after this many rounds without a gain of this much.
PATIENCE = 3
GAIN = 0.01
# Greedy restarts score families far from the first optimum. They run while they add at most about this effort.
RESTARTS = 5
RESTART_EFFORT = 1.5e6


def cheap_exact_search(families: Families) -> np.ndarray | None:
    """The best DAG, or None if proving it would take long."""
    worth_trying = families.width <= EXACT_NODES and enumeration_effort(families) <= EXACT_WORTH_TRYING
    return best_of_scored(families) if worth_trying and score_contenders(families, EXACT_BUDGET) else None


def order_search(families: Families, start: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A DAG that costs no more than `start`, which is the result of a greedy search."""
    spent = sum(
        families.score.effort((c, members(parents))) for c, own in enumerate(families.scored) for parents in own
    )
    start = restarted_search(families, start, min(RESTARTS, int(RESTART_EFFORT / spent)), rng)
    random = Random(int(rng.integers(2**32)))
    order = Order(families, np.argsort(ancestors(start).sum(axis=0), kind="stable").tolist())
    slack = CLOSE_EDGES * (float(families.score.charges.mean()) or EDGE_CHARGE)
    idle = 0
    while idle < PATIENCE:
        cost = order.cost
        order.descend(order.nodes)
        wanted = []
        for node in random.sample(order.nodes * SHAKES, SHAKES * families.width):
            change, reached = order.shake(node, SHAKE_SIZE, random)
            if change < slack:
                wanted += reached
        families.explore([*wanted, *order.within_reach(slack)])
        order.refresh()
        idle = idle + 1 if order.cost > cost - GAIN else 0
    return greedy_search(families, to_dag(order.parents))
