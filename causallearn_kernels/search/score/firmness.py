"""Which arrows of a DAG the data really decide.

When an effect is smooth and monotone both directions fit, and the penalty for parameters alone picks the variable with
fewer levels as the cause. So a direction has to win on the deviance as well as on the cost.
"""

from collections.abc import Callable, Collection
from math import inf
from typing import Any, NamedTuple

import numpy as np

from causallearn_kernels.graph.marks import ancestors, directed, from_dag, from_skeleton
from causallearn_kernels.graph.orientation import cpdag
from causallearn_kernels.search.score.equivalence import MarkovClass
from causallearn_kernels.search.score.families import Families, Family, members, parent_sets

# A smaller margin directs more edges, and more of them wrongly. 6 is "strong" evidence on the scale of BIC.
FIRM_MARGIN = 6.0
# A two-sided test at 5%.
CLEAR_STANDARD_ERRORS = 1.96


class Verdict(NamedTuple):
    """The marks, with arrows only where they are firm, and symmetric matrices that describe each edge."""

    marks: np.ndarray
    removal_cost: np.ndarray
    reversal_cost: np.ndarray
    decided_by: np.ndarray


def is_firm(cost_margin: float, deviance_margin: float) -> bool:
    """Whether a direction that beats the other by these margins is firm."""
    return min(cost_margin, deviance_margin) >= FIRM_MARGIN


def is_clear(deviance_margin: float, row_margins: np.ndarray) -> bool:
    """The further condition for columns that were cut into bins: Vuong's (1989) test.

    Cutting leaves both directions a little wrong, so their chance difference grows with the bins and the rows.
    """
    return deviance_margin >= CLEAR_STANDARD_ERRORS * row_margins.std() * len(row_margins) ** 0.5


def judge_arrows(families: Families, dag: np.ndarray, cut: Collection[int] = ()) -> Verdict:
    """An arrow is firm if the Markov class or knowledge compels it, or the best equivalent DAG without it is worse.

    The cost of reversal is that of this rival, and for a compelled arrow that of reversing it alone.
    `cut` holds the nodes that were cut into bins.
    """
    marks, parents, reach = cpdag(dag), parent_sets(dag), ancestors(dag)
    compelled, equivalent = directed(marks), MarkovClass(families, marks).rivals(dag)
    arcs = [(i, j) for i, j in np.argwhere(dag).tolist()]
    removed = {(i, j): [(j, parents[j] ^ 1 << i)] for i, j in arcs}
    flipped = {(i, j): [*removed[i, j], (i, parents[i] | 1 << j)] for i, j in arcs if not (dag[i] & reach[:, j]).any()}
    rivals = flipped | equivalent
    families.evaluate(family for changes in (*removed.values(), *rivals.values()) for family in changes)

    def rise(measure: Callable[[int, int], Any], changes: list[Family]) -> Any:
        return sum(measure(child, new) - measure(child, parents[child]) for child, new in changes) if changes else inf

    def fits_better_than(changes: list[Family]) -> bool:
        margin = rise(families.deviance, changes)
        if not is_firm(rise(families.cost, changes), margin):
            return False
        if not any(child in cut for child, _ in changes):
            return True
        return is_clear(
            margin, rise(lambda child, nodes: families.score.row_deviances((child, members(nodes))), changes)
        )

    removal, reversal = np.zeros((2, *dag.shape))
    decided_by = np.full(dag.shape, "", dtype=object)
    for arc in arcs:
        removal[arc], reversal[arc] = rise(families.cost, removed[arc]), rise(families.cost, rivals.get(arc, []))
        if not families.allowed[arc[0]] >> arc[1] & 1 or equivalent.get(arc) == []:
            decided_by[arc] = "knowledge"
        elif compelled[arc]:
            decided_by[arc] = "collider"
        elif arc in equivalent and fits_better_than(equivalent[arc]):
            decided_by[arc] = "fit"
    firm = decided_by != ""
    marks = from_dag(firm) + from_skeleton(dag & ~firm)
    return Verdict(marks, *(np.where(dag, matrix, matrix.T) for matrix in (removal, reversal, decided_by)))
