"""The default DAG search: exact where that is cheap, and otherwise a search over orders from greedy's result.

Scoring is dear and moving is cheap. So the search scores what turning each arrow round would need, and moves among the
families scored so far. It ends when no arrow has a better rival, and those rivals then tell how firm the arrows are.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from causallearn_kernels.graph.marks import ancestors
from causallearn_kernels.graph.orientation import cpdag
from causallearn_kernels.search.score import budgets
from causallearn_kernels.search.score.equivalence import Arc, MarkovClass
from causallearn_kernels.search.score.exhaustive import best_of_scored, enumeration_effort
from causallearn_kernels.search.score.families import TIE, Families, Family, members, parent_sets, to_dag
from causallearn_kernels.search.score.greedy import greedy_search, redirected
from causallearn_kernels.search.score.orders import Order
from causallearn_kernels.search.score.parent_sets import score_contenders

# The exact search's tables double with each node, and at this size take a tenth of a second.
EXACT_NODES = 18

Rival = list[Family]  # a DAG, by the families in which it differs from the best


class Champion(NamedTuple):
    """A DAG, and for each arc the best DAGs that turn it round. An arc that could not be challenged has no entry."""

    dag: np.ndarray
    rivals: dict[Arc, list[Rival]]


def cheap_exact_search(families: Families) -> np.ndarray | None:
    """The best DAG, or None if proving it would take long."""
    limit = budgets.EXACT_WORTH_TRYING if families.score.nested else budgets.EXACT_WITHOUT_BOUNDS
    worth_trying = families.width <= EXACT_NODES and enumeration_effort(families) <= limit
    return best_of_scored(families) if worth_trying and score_contenders(families, budgets.EXACT) else None


def first_guess(families: Families, start: np.ndarray) -> np.ndarray:
    """Where a search sets out: at the best DAG of the score's sketch, if it has one.

    The sketch is searched a second time from the opposite order. In dense, linear graphs that mends the rare wrong
    optimum, which would otherwise have many firm arrows.
    """
    sketch = families.sketch
    if sketch is families:
        return start
    first = order_search(sketch, greedy_search(sketch, start)).dag
    opposite = redirected(sketch, first, ancestors(first).sum(axis=1), np.random.default_rng(0))
    return min(first, order_search(sketch, greedy_search(sketch, opposite)).dag, key=families.total)


def order_search(families: Families, start: np.ndarray) -> Champion:
    """A DAG that costs no more than `start`, with its rivals."""
    families.explore([*enumerate(families.required), *enumerate(parent_sets(start))])
    order, thinned = Order(families, start), set[Family]()
    room = budgets.EXPLORING if families.sketch is families else budgets.EXPLORING_CONTENDERS
    limit = room + (1 + budgets.EXPLORING_SHARE) * families.spent
    while families.spent < limit:
        order.improve()
        parents, cost = order.parents, order.cost
        families.explore(enumerate(parents))
        if order.improve():
            continue
        arcs = [(i, j) for j, own in enumerate(parents) for i in members(own)]
        reversals = {arc: list(_reversals(families, parents, *arc)) for arc in arcs}
        families.evaluate((j, parents[j] ^ 1 << i) for i, j in arcs)
        _score_with_fewer(families, [family for own in reversals.values() for family in own], thinned, limit)
        order.improve()
        swapped = {arc: order.swapped(*arc) for arc in arcs}
        if order.cost < cost - TIE:
            continue
        dag = to_dag(parents)
        alike = MarkovClass(families, marks := cpdag(dag))
        if families.total(best := alike.best_dag(dag)) < cost - TIE:
            order = Order(families, best)
        elif not order.improve():
            equivalent = alike.rivals(dag)
            weighed = [arc for arc in arcs if arc in equivalent or marks[arc] != marks[arc[::-1]]]
            challenged = [arc for arc in weighed if thinned.issuperset(reversals[arc])]
            return Champion(dag, {arc: [*filter(None, [equivalent.get(arc)]), *swapped[arc]] for arc in challenged})
    order.improve()
    return Champion(to_dag(order.parents), {})


def _reversals(families: Families, parents: list[int], i: int, j: int) -> Iterator[Family]:
    """The families after turning i -> j round, alone and with the edges that keep every dependence (Shachter, 1986)."""
    shared = parents[i] | parents[j] ^ 1 << i
    for child, own in ((i, parents[i] | 1 << j), (j, shared), (i, shared | 1 << j)):
        yield child, own & families.allowed[child]


def _score_with_fewer(families: Families, wanted: list[Family], done: set[Family], limit: float) -> None:
    """Score what is left of these families after dropping parents one by one while that pays in the sketch."""
    sketch, ends = families.sketch, []
    while wanted := [family for family in dict.fromkeys(wanted) if family not in done]:
        options = [[(c, parents), *((c, parents ^ 1 << k) for k in members(parents))] for c, parents in wanted]
        affordable = np.searchsorted(np.cumsum(list(map(sketch.effort, options))), limit - families.spent, "right")
        wanted, options = wanted[:affordable], options[:affordable]
        done.update(wanted)
        sketch.evaluate(family for own in options for family in own)
        wanted = [min(own, key=lambda family: sketch.cost(*family)) for own in options]
        ends += [best for best, own in zip(wanted, options, strict=True) if best == own[0]]
    families.evaluate(ends)
