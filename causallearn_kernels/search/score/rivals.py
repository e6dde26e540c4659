"""The rivals of each arrow: the best DAGs, of any Markov class, that turn it round.

Seeking them is a search in itself, since a rival may be the better DAG. It ends when none is.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from causallearn_kernels.graph.marks import ancestors
from causallearn_kernels.graph.orientation import cpdag
from causallearn_kernels.search.score import budgets
from causallearn_kernels.search.score.equivalence import Arc, MarkovClass
from causallearn_kernels.search.score.families import TIE, Families, Family, members, parent_sets, to_dag
from causallearn_kernels.search.score.greedy import greedy_search, redirected
from causallearn_kernels.search.score.orders import Order

# Only a dense graph tries so many places in the order. None of its arrows is then taken for firm.
MAX_PLACES_PER_NODE = 100_000

Rival = list[Family]  # a DAG, by the families in which it differs from the best


class Champion(NamedTuple):
    """A DAG, and for each arc the best DAGs that turn it round. An arc that could not be challenged has no entry."""

    dag: np.ndarray
    rivals: dict[Arc, list[Rival]]


def first_guess(families: Families, start: np.ndarray) -> np.ndarray:
    """Where a search sets out: at the best DAG of the score's sketch, if it has one.

    The sketch is searched again from the opposite order, and from two random ones if that is cheap. In dense, linear
    graphs this mends the rare wrong optimum, which would otherwise have many firm arrows.
    """
    sketch = families.sketch
    if sketch is families:
        return start
    first = challenge(sketch, greedy_search(sketch, start)).dag
    rng, optima = np.random.default_rng(0), [first]
    for rank in (ancestors(first).sum(axis=1), *rng.random((2 * (sketch.spent < budgets.SKETCH_RESTARTS), len(start)))):
        optima.append(challenge(sketch, greedy_search(sketch, redirected(sketch, first, rank, rng))).dag)
    return min(optima, key=families.total)


def challenge(families: Families, start: np.ndarray) -> Champion:
    """A DAG that costs no more than `start`, with its rivals."""
    families.explore([*enumerate(families.required), *enumerate(parent_sets(start))])
    order, thinned = Order(families, start), set[Family]()
    limit = families.spent + budgets.RIVALS
    while families.spent < limit and order.places_tried < MAX_PLACES_PER_NODE * families.width:
        order.improve()
        parents, cost = order.parents, order.cost
        families.explore(enumerate(parents))
        if order.improve():
            continue
        arcs = [(i, j) for j, own in enumerate(parents) for i in members(own)]
        reversals = {arc: list(_reversals(families, parents, *arc)) for arc in arcs}
        removed = [(j, parents[j] ^ 1 << i) for i, j in arcs]
        families.evaluate(removed)
        # A parent that acts only with another escapes the sketch, which would drop it from the rivals.
        families.sketch.evaluate([*enumerate(parents), *removed])
        blind = {family[0] for family in removed if families.sketch.rise(parents, [family]) < 0}
        families.evaluate(family for arc in arcs if blind.intersection(arc) for family in reversals[arc])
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
