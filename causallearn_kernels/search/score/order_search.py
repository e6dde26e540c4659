"""The default DAG search: exact where that is cheap, and otherwise a search over orders from greedy's result.

Scoring is dear and moving is cheap. So the search moves among the families scored so far, scores the neighbours of
those that came close to winning, and repeats.
"""

from collections.abc import Iterator
from random import Random

import numpy as np

from causallearn_kernels.search.score import budgets
from causallearn_kernels.search.score.exhaustive import best_of_scored, enumeration_effort
from causallearn_kernels.search.score.families import Families, Family, members, to_dag
from causallearn_kernels.search.score.greedy import greedy_search, restarted_search
from causallearn_kernels.search.score.orders import Order, Trial
from causallearn_kernels.search.score.parent_sets import score_contenders

# The exact search's tables double with each node, and at this size take a tenth of a second.
EXACT_NODES = 18
# A DAG came close if it costs at most this many typical edges more than the best. More finds better optima, slower.
CLOSE_EDGES = 3.0
# The typical penalty for an edge, for a score whose roots pay none.
EDGE_PENALTY = 20.0
# Each round scrambles this many nodes around every node, this many times. In a dense graph it ends sooner, once
# it has tried this many places per node.
SHAKE_SIZE = 8
SHAKES = 2
PLACES_PER_NODE = 1000
# The search ends after this many rounds without a gain of this much. Only overfitted graphs use up all rounds.
PATIENCE = 3
GAIN = 0.01
MAX_ROUNDS = 12
MAX_RESTARTS = 5


def cheap_exact_search(families: Families) -> np.ndarray | None:
    """The best DAG, or None if proving it would take long."""
    limit = budgets.EXACT_WORTH_TRYING if families.score.nested else budgets.EXACT_WITHOUT_BOUNDS
    worth_trying = families.width <= EXACT_NODES and enumeration_effort(families) <= limit
    return best_of_scored(families) if worth_trying and score_contenders(families, budgets.EXACT) else None


def order_search(families: Families, start: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A DAG that costs no more than `start`, which is the result of a greedy search."""
    families.explore(enumerate(families.required))  # Greedy skips these if it was given a start graph.
    greedy_effort = families.spent
    start = restarted_search(families, start, min(MAX_RESTARTS, int(budgets.RESTARTS / greedy_effort)), rng)

    order = Order(families, start)
    random = Random(int(rng.integers(2**32)))
    slack = CLOSE_EDGES * (np.mean([families.score.penalty((k, ())) for k in range(families.width)]) or EDGE_PENALTY)
    limit, idle = families.spent + budgets.EXPLORING + greedy_effort, 0
    for _ in range(MAX_ROUNDS):
        cost = order.cost
        order.descend(order.nodes)
        close = sorted(trial for trial in (*_shakes(order, random), *order.neighbours()) if trial[0] < slack)
        wanted = [*enumerate(order.parents), *(family for _, changed in close for family in changed)]
        _explore(families, wanted, (limit - families.spent) / 2)
        order.refresh()
        idle = idle + 1 if order.cost > cost - GAIN else 0
        if idle == PATIENCE or families.spent > limit:
            break
    return greedy_search(families, to_dag(order.parents))


def _shakes(order: Order, random: Random) -> Iterator[Trial]:
    limit = order.places_tried + PLACES_PER_NODE * len(order.nodes)
    for node in random.sample(order.nodes * SHAKES, SHAKES * len(order.nodes)):
        if order.places_tried < limit:
            yield order.shake(node, SHAKE_SIZE, random)


def _explore(families: Families, wanted: list[Family], budget: float) -> None:
    """Explore the first of the wanted families, as many as `budget` allows."""
    chosen, spent = [], 0.0
    for child, parents in dict.fromkeys(wanted):
        if (child, parents) not in families.explored and spent < budget:
            chosen.append((child, parents))
            # Each parent is dropped in turn, and about as many candidates are added.
            spent += 2 * parents.bit_count() * families.score.effort((child, members(parents)))
    families.explore(chosen)
