"""The rivals of each arrow: the best DAGs, of any Markov class, that turn it round.

Seeking them is a search in itself, since a rival may be the better DAG. It ends when none is.
"""

from collections.abc import Iterator
from itertools import chain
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
# The sketch has only to come near, so each of its searches ends after so many sweeps over the arcs.
SKETCH_SWEEPS = 2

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

    def descend(dag: np.ndarray) -> np.ndarray:
        order, thinned = Order(sketch, greedy_search(sketch, dag)), set[Family]()
        for _ in range(SKETCH_SWEEPS):
            if _sweep(sketch, order, thinned) is not None:
                break
        return to_dag(order.parents)

    first, rng = descend(start), np.random.default_rng(0)
    ranks = [ancestors(first).sum(axis=1), *rng.random((2 * (sketch.spent < budgets.SKETCH_RESTARTS), len(start)))]
    return min(first, *(descend(redirected(sketch, first, rank, rng)) for rank in ranks), key=families.total)


def challenge(families: Families, start: np.ndarray) -> Champion:
    """A DAG that costs no more than `start`, with its rivals. If the budget runs out first, it has none."""
    families.explore([*enumerate(families.required), *enumerate(parent_sets(start))])
    order, thinned, limit = Order(families, start), set[Family](), families.spent + budgets.RIVALS
    while families.spent < limit and order.places_tried < MAX_PLACES_PER_NODE * families.width:
        if (swapped := _sweep(families, order, thinned)) is None:
            continue
        dag = to_dag(order.parents)
        alike = MarkovClass(families, marks := cpdag(dag))
        if families.total(best := alike.best_dag(dag)) < order.cost - TIE:
            order = Order(families, best)
        elif not order.improve():
            equivalent = alike.rivals(dag)
            weighed = [arc for arc in swapped if arc in equivalent or marks[arc] != marks[arc[::-1]]]
            return Champion(dag, {arc: [*filter(None, [equivalent.get(arc)]), *swapped[arc]] for arc in weighed})
    return Champion(to_dag(order.parents), {})


def _sweep(families: Families, order: Order, thinned: set[Family]) -> dict[Arc, list[Rival]] | None:
    """Swap the ends of each arc in turn. Gives the rivals, or None if the order has moved on to a better DAG."""
    order.improve()
    families.explore(enumerate(order.parents))
    while order.improve():
        families.explore(enumerate(order.parents))
    parents, cost = order.parents, order.cost
    reversals = {
        (i, j): list(_reversals(families, parents, i, j)) for j, own in enumerate(parents) for i in members(own)
    }
    removed = [(j, parents[j] ^ 1 << i) for i, j in reversals]
    # A parent that acts only with another escapes the sketch, which would drop it from the rivals.
    families.sketch.evaluate([*enumerate(parents), *removed])
    blind = {family[0] for family in removed if families.sketch.rise(parents, [family]) < 0}
    whole = [family for arc, own in reversals.items() if blind.intersection(arc) for family in own]
    families.evaluate([*removed, *whole, *_thin(families.sketch, list(chain(*reversals.values())), thinned)])
    order.improve()
    swapped = {arc: order.swapped(*arc) for arc in reversals}
    return swapped if order.cost > cost - TIE else None


def _reversals(families: Families, parents: list[int], i: int, j: int) -> Iterator[Family]:
    """The families after turning i -> j round, alone and with the edges that keep every dependence (Shachter, 1986)."""
    shared = parents[i] | parents[j] ^ 1 << i
    for child, own in ((i, parents[i] | 1 << j), (j, shared), (i, shared | 1 << j)):
        yield child, own & families.allowed[child]


def _thin(sketch: Families, wanted: list[Family], done: set[Family]) -> Iterator[Family]:
    """What is left of these families, unless they are `done`, after dropping parents one by one while that pays."""
    while wanted := [family for family in dict.fromkeys(wanted) if family not in done]:
        done.update(wanted)
        options = [[(c, parents), *((c, parents ^ 1 << k) for k in members(parents))] for c, parents in wanted]
        sketch.evaluate(chain(*options))
        wanted = [min(own, key=lambda family: sketch.cost(*family)) for own in options]
        yield from (best for best, own in zip(wanted, options, strict=True) if best == own[0])
